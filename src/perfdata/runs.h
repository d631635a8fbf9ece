/*
 * FEATURE_RUNS: when each run of a repeated command began and ended, in the samples' own clock.
 * Runs that are read lie in the caller's arena, and any thread may search them.
 */
#pragma once

#include "base/sort.h"
#include "perfdata/describe.h"
#include "perfdata/recording.h"

struct command_run {
	uint64_t start, end; /* `end` is not part of it */
	uint32_t status; /* as a shell gives it */
};

/* In order of time. Only runs that came to their end are listed. */
struct command_runs {
	struct command_run *items;
	size_t count;
};

void describe_runs(struct command_runs runs, struct payloads *payloads);
/* There are none if the feature is absent, or if the recorder was killed. */
MUST_USE struct error *runs_read(const struct recording *recording, struct arena *arena,
				 struct command_runs *out);

/* The run's number from 1, or 0 outside all of them. */
static inline size_t run_at(struct command_runs runs, uint64_t time)
{
	size_t number = count_up_to(runs.items, runs.count, sizeof(*runs.items), time);

	return number && time < runs.items[number - 1].end ? number : 0;
}
