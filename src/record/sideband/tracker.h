/* Follows the rounds' mmap, comm and fork records into a map history, in time order. */
#pragma once

#include "record/session/rounds.h"
#include "record/session/session.h"
#include "resolve/dso/tracker.h"

struct waiting_record {
	uint64_t time, arrival;
	struct record record;
};

struct sideband_tracker {
	const struct session *session;
	struct tracker tracker;
	struct symbol_sources sources;
	bool tracks; /* nothing needs the map history if no names are kept and nothing is unwound */
	bool keeps_history;
	/* With keeps_history: what was applied from earlier rounds, and from the newest. */
	struct buffer history, early;
	size_t settled_history; /* so many of its bytes are older than any sample to come */
	struct buffer applied; /* the same records, in order, for whoever empties it */
	VEC(struct waiting_record) waiting;
	uint64_t arrivals, next_poll;
	uint64_t newest; /* the latest time in any round so far */
};

MUST_USE struct error *sideband_tracker_init(struct sideband_tracker *sideband,
					     const struct session *session);
void sideband_tracker_release(struct sideband_tracker *sideband);

/* Whether it tells of a mapping, a name or a task. */
bool sideband_tracker_follows(const struct record *record);
/* Applies made-up records at once. */
MUST_USE struct error *sideband_tracker_take_existing(struct sideband_tracker *sideband,
						      const struct buffer *records);
/* Follows another sideband tracker. */
MUST_USE struct error *sideband_tracker_take_applied(struct sideband_tracker *sideband,
						     const struct buffer *records);
/* Gets hold of the maps that JITs write, if that is due or `at_once`. Returns whether it did. */
bool sideband_tracker_poll(struct sideband_tracker *sideband, bool at_once);
/*
 * Rings are drained in turn, so a round may lack records older than some that it has. The next
 * round has those. So this applies everything up to the newest time of the round before `round`,
 * whose samples can then be resolved. `round` must last until the next call. NULL ends the series.
 */
MUST_USE struct error *sideband_tracker_take_round(struct sideband_tracker *sideband,
						   const struct round *round);
