/*
 * Reads a file of `stat record` into a struct counts, round by round. The caller owns and releases
 * the replay, and the recording must outlive it. One thread uses it at a time.
 */
#pragma once

#include "base/map.h"
#include "count/metrics.h"
#include "perfdata/reader.h"

/* One event on one CPU or thread. */
struct replay_cell {
	struct counter_reading shown, latest;
	uint32_t event, aggregate;
	int32_t cpu, tid; /* -1 for any */
};

/* Initialise `recording`, `rules` and `grouping_chosen` by name; the others start as zero. */
struct replay {
	struct recording *recording;
	struct counts_rules rules;
	bool grouping_chosen; /* otherwise it is the file's */

	struct counts counts;
	struct metrics metrics;
	uint64_t time; /* of the round that `counts` holds */
	bool is_interval;

	bool prepared;
	struct event_list list;
	VEC(struct reading_origin) threads;
	MAP(struct replay_cell) readings; /* by event, CPU and thread */
};

/* Passes over all but the records of counts. After RECORD_STAT_ROUND, `counts` holds that round. */
MUST_USE struct error *replay_take(struct replay *replay, const struct record *record);
/* Reads on to the end of a round. *found is false at the end of the file. */
MUST_USE struct error *replay_next_round(struct replay *replay, struct reader *reader, bool *found);
void replay_release(struct replay *replay);
