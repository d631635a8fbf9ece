/*
 * The shape of event text, before any name is looked up:
 *
 *   list     (event | group), ...
 *   group    [NAME]{event, ...}[:MODIFIERS]
 *   event    HEAD[/term, .../[MODIFIERS]]
 *   term     NAME[=VALUE]
 *
 * A head may hold colons. Only the lookup can tell "cycles:u" from "sched:sched_switch".
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

/* A copy of a part of the text. `text` is NULL for a part that is left out. */
struct token {
	const char *text;
	size_t at;
};

struct term {
	struct token name, value;
};

struct terms {
	const struct term *items;
	size_t count;
};

struct phrase {
	struct token whole, head, modifiers;
	struct token inside; /* what stands between the slashes */
	struct terms terms;
};

/* One event, or one group. */
struct clause {
	VEC(struct phrase) phrases;
	bool braced;
	struct token name, modifiers;
};

struct scanner {
	const char *text;
	size_t at;
	struct arena *arena; /* for the tokens */
};

/* Reads a clause and the comma after it. The text is over when scanner_done says so. */
struct error *scan_clause(struct scanner *scanner, struct clause *out);
/* Reads terms up to a slash or the end. */
struct error *scan_terms(struct scanner *scanner, struct terms *out);
bool scanner_done(const struct scanner *scanner);
void clause_release(struct clause *clause);

/* A usage error that shows the text, with a mark under the byte at `at`. */
RETURNS_ERROR struct error *syntax_error(const char *text, size_t at, const char *format, ...)
	PRINTF_LIKE(3, 4);
