/*
 * A row's weight in each run that has any. Most rows are absent from most runs, so the list is
 * sparse. Its items live in the caller's arena. One thread adds to it, and then any may read it.
 */
#pragma once

#include "analysis/profile/profile.h"

struct run_span {
	size_t first, count;
};

struct run_cost {
	uint64_t run;
	struct weight weight;
};

/* In the order of the runs. A zeroed list is empty. */
struct run_costs {
	struct run_cost *items;
	size_t count;
};

/* `run` is the last that was added, or a later one. False without memory. */
MUST_USE bool run_costs_add(struct run_costs *costs, struct arena *arena, size_t run,
			    struct weight weight);
struct run_costs run_costs_within(struct run_costs costs, struct run_span span);
struct weight sum_of_runs(struct run_costs costs, struct run_span span);
