/*
 * Reads a file of `stat record` into a struct counts, round by round. The caller owns and releases
 * the replay, and the reader must outlive it. One thread uses it at a time.
 */
#pragma once

#include "base/map.h"
#include "count/metrics.h"
#include "perfdata/reader.h"

/* One event on one CPU or thread. */
struct replay_cell {
	struct counter_reading shown, latest;
	uint32_t event, aggregate;
	bool on_task;
};

/* Initialise `reader`, `rules` and `grouping_chosen` by name; the others start as zero. */
struct replay {
	struct reader *reader;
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

/* *found is false at the end of the file. */
MUST_USE struct error *replay_next_round(struct replay *replay, bool *found);
void replay_release(struct replay *replay);
