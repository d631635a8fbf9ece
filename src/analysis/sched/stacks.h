/*
 * The stack with which a thread leaves its CPU, as one line: "inner <- outer". All workers spell
 * them at once, each with texts of its own, which last until the holder releases them. A zeroed
 * struct may be released too.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"

struct sched_stacks {
	struct sched_speller *spellers; /* by worker */
	unsigned workers;
	uint64_t depth;
	bool demangles;
};

/* At most so many frames of the scheduler itself lie above those that are shown. */
enum { SCHED_OWN_FRAMES = 4 };

MUST_USE struct error *sched_stacks_open(struct sched_stacks *stacks,
					 const struct pipeline *pipeline, uint64_t depth);
/* Equal texts of one worker have one address. */
MUST_USE struct error *sched_stacks_spell(struct sched_stacks *stacks, const struct sample_ctx *ctx,
					  const char **out);
void sched_stacks_release(struct sched_stacks *stacks);
