/*
 * What the subcommands of `sched` share: reading a recording into a timeline. The command owns the
 * reading, which must not move once opened, and uses it on the main thread.
 */
#pragma once

#include "analysis/sched/timeline.h"
#include "cmd/common/input.h"

struct sched_reading {
	struct pipeline_options input;
	struct pipeline *pipeline;
	struct sched_timeline timeline;
};

/* For a field of that type. */
extern const struct option sched_reading_options[];
extern const char sched_reading_not_built[];

/* If the file has losses, this finds them in a pass of its own. Then set the timeline's `step`. */
MUST_USE struct error *sched_reading_open(struct sched_reading *reading,
					  struct invocation *invocation);
/* The same without that pass, for a command that prints nothing before the end. */
MUST_USE struct error *sched_reading_open_hopefully(struct sched_reading *reading,
						    struct invocation *invocation);
/* After a run: starts again, knowing of the losses. */
MUST_USE struct error *sched_reading_reopen(struct sched_reading *reading,
					    struct invocation *invocation);
/* After the last run. */
void sched_reading_explain(const struct sched_reading *reading, struct notes *notes);
void sched_reading_release(struct sched_reading *reading);

extern const struct command command_sched_record, command_sched_latency, command_sched_timehist,
	command_sched_map;
