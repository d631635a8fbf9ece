/* Follows the rounds' mmap, comm and fork records into a timeline, in time order. */
#pragma once

#include "record/session/rounds.h"
#include "record/session/session.h"
#include "resolve/dso/tracker.h"

struct waiting_record {
	uint64_t time, arrival;
	struct record record;
};

struct ledger {
	const struct session *session;
	struct tracker tracker;
	struct name_sources sources;
	bool tracks; /* nothing needs the timeline if no names are kept and nothing is unwound */
	bool keeps_history;
	/* With keeps_history: what was applied from earlier rounds, and from the newest. */
	struct buffer history, early;
	size_t settled_history; /* so many of its bytes are older than any sample to come */
	struct buffer applied; /* the same records, in order, for whoever empties it */
	VEC(struct waiting_record) waiting;
	uint64_t arrivals, next_poll;
	uint64_t newest; /* the latest time in any round so far */
};

struct error *ledger_init(struct ledger *ledger, const struct session *session);
void ledger_release(struct ledger *ledger);

/* Whether it tells of a mapping, a name or a task. */
bool ledger_follows(const struct record *record);
/* Applies made-up records at once. */
struct error *ledger_take_existing(struct ledger *ledger, const struct buffer *records);
/* Follows another ledger. */
struct error *ledger_take_applied(struct ledger *ledger, const struct buffer *records);
/* Gets hold of the maps that JITs write, if that is due or `at_once`. Returns whether it did. */
bool ledger_poll(struct ledger *ledger, bool at_once);
/*
 * Rings are drained in turn, so a round may lack records older than some that it has. The next
 * round has those. So this applies everything up to the newest time of the round before `round`,
 * whose samples can then be resolved. `round` must last until the next call. NULL ends the series.
 */
struct error *ledger_take_round(struct ledger *ledger, const struct round *round);
