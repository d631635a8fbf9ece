/*
 * `sched map`: a line for each switch, with a column for each CPU and a short name for each thread.
 * The holder releases the view. It is used by the thread whose turn it is.
 */
#pragma once

#include "analysis/sched/timeline.h"

struct sched_map_options {
	struct ranges cpus, color_cpus, color_tids;
	struct textset names; /* none: all threads */
	bool fuzzy, compact, colored;
};

/* The user sets the members above the blank line. */
struct sched_map {
	const struct sched_map_options *options;
	int fd;

	const struct sched_timeline *timeline;
	struct buffer out;
	VEC(struct sched_map_thread) threads; /* by number */
	VEC(struct sched_map_cpu) cpus;
	VEC(uint32_t) columns; /* their CPUs */
	uint32_t short_names; /* how many have been given out */
	uint64_t lines;
};

void sched_map_follow(struct sched_map *map, struct sched_timeline *timeline);
/* Writes what is left. */
MUST_USE struct error *sched_map_end(struct sched_map *map);
void sched_map_release(struct sched_map *map);
