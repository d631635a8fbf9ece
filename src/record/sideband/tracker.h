/*
 * Applies the sideband of live rings (mmap, comm, fork, exit and ksymbol records) to a map history,
 * in time order. That opens each mapped file while it is still there. The caller owns the struct,
 * which must not move; the session outlives it. One thread at a time uses it.
 */
#pragma once

#include "record/session/rounds.h"
#include "record/session/session.h"
#include "record/sideband/lives.h"
#include "resolve/dso/tracker.h"

struct waiting_record {
	uint64_t time, arrival;
	struct record record;
};

struct sideband_tracker {
	const struct session *session;
	struct tracker tracker;
	struct symbol_options symbols;
	struct lives lives; /* of the rounds' processes, unless whole CPUs are measured */
	bool builds_maps; /* nothing needs them if no symbols are embedded and nothing is unwound */
	bool keeps_history; /* for --switch-output: copy what is applied to the three buffers */
	struct buffer history; /* the records of earlier rounds, which a new file must repeat */
	size_t settled_history; /* so many of its bytes are older than any sample to come */
	struct buffer ahead; /* those of the newest round, which is not written yet */
	struct buffer applied; /* both kinds in order, until the embed thread takes them */
	VEC(struct waiting_record) waiting; /* for older ones that the next round may bring */
	uint64_t arrivals, next_poll;
	uint64_t newest; /* the latest time in any round so far */
};

MUST_USE struct error *sideband_tracker_init(struct sideband_tracker *sideband,
					     const struct session *session);
void sideband_tracker_release(struct sideband_tracker *sideband);

/* Whether it tells of a mapping, a name or a task. */
bool sideband_tracker_follows(const struct record *record);
/* Applies records that are in order already: synthesized ones, or another tracker's `applied`. */
MUST_USE struct error *sideband_tracker_apply(struct sideband_tracker *sideband,
					      const struct buffer *records);
/* Gets hold of the maps that JITs write, if that is due or `at_once`. Returns whether it did. */
bool sideband_tracker_poll(struct sideband_tracker *sideband, bool at_once);
/*
 * Rings are drained in turn, so a round may lack records older than some that it has. The next
 * round has those. So this applies everything up to the newest time of the round before this one,
 * whose samples can then be resolved. The chunks must last until the next call. A call without
 * chunks ends the series.
 */
MUST_USE struct error *sideband_tracker_take_round(struct sideband_tracker *sideband,
						   const struct buffer *chunks, size_t count);
