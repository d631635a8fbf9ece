/*
 * The shape of event text, before any name is looked up:
 *
 *   list     (event | group), ...
 *   group    [NAME]{event, ...}[:MODIFIERS]
 *   event    HEAD[/term, .../[MODIFIERS]]
 *   term     NAME[=VALUE]
 *
 * A head may hold colons. Only the lookup can tell "cycles:u" from "sched:sched_switch".
 * Tokens and terms lie in the scanner's arena; the caller releases a clause. A scanner belongs to
 * one thread.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

/* A copy of a part of the text. `text` is NULL for a part that is left out. */
struct event_token {
	const char *text;
	size_t at;
};

struct event_term {
	struct event_token name, value;
};

struct term_list {
	const struct event_term *items;
	size_t count;
};

struct event_phrase {
	struct event_token whole, head, modifiers;
	struct event_token inside; /* what stands between the slashes */
	struct term_list terms;
};

/* One event, or one group. */
struct event_clause {
	VEC(struct event_phrase) phrases;
	bool braced;
	struct event_token name, modifiers;
};

struct event_scanner {
	const char *text;
	size_t at;
	struct arena *arena; /* for the tokens */
};

/* Reads a clause and the comma after it. The text is over when scanner_done says so. */
MUST_USE struct error *scan_clause(struct event_scanner *scanner, struct event_clause *out);
/* Reads terms up to a slash or the end. */
MUST_USE struct error *scan_terms(struct event_scanner *scanner, struct term_list *out);
bool scanner_done(const struct event_scanner *scanner);
DEFINE_RELEASE(event_clause, vec, phrases)

/* A usage error that shows the text, with a mark under the byte at `at`. */
RETURNS_ERROR struct error *syntax_error(const char *text, size_t at, const char *format, ...)
	PRINTF_LIKE(3, 4);
