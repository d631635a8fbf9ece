/*
 * What the subcommands of `sched` share: reading a recording into a timeline. The command owns the
 * reading, which must not move once opened, and uses it on the main thread.
 */
#pragma once

#include "analysis/sched/timeline.h"
#include "cmd/common/input.h"

struct sched_reading {
	struct pipeline_options input;
	struct filter *filter; /* if not NULL: one that the command applies itself */
	bool dump; /* the subcommand is to call input_dump, and nothing else */
	uint64_t stack_depth;
	struct pipeline *pipeline;
	struct sched_timeline timeline;
};

/* For a field of that type. */
extern const struct option sched_reading_options[];

/* Makes what follows the timeline ready, and forgets what an earlier call has gathered. */
typedef MUST_USE struct error *sched_follower(void *context, struct sched_timeline *timeline);

/* A file with losses is read twice. If `prints`, the steps come only in the last pass. */
MUST_USE struct error *sched_reading_run(struct sched_reading *reading,
					 struct invocation *invocation, bool prints,
					 sched_follower *follow, void *context);
void sched_reading_release(struct sched_reading *reading);

extern const struct command command_sched_record, command_sched_latency, command_sched_timehist,
	command_sched_map;
