/*
 * Turns stack copies into call chains before the records go into a live feed: no sample could hold
 * what the BPF program sends, for the pipeline to unwind. It follows the mappings by itself, as
 * the recorder does. The caller owns the struct, which must not move, and a zeroed one is not in
 * use. The session outlives it. One thread makes the calls.
 */
#pragma once

#include "record/sideband/tracker.h"
#include "record/unwind/probe_steps.h"
#include "record/unwind/round_unwinder.h"

struct live_unwinding {
	struct sideband_tracker sideband;
	struct probe_steps steps;
	struct round_unwinder unwinder;
};

MUST_USE struct error *live_unwinding_init(struct live_unwinding *live,
					   const struct session *session);
void live_unwinding_release(struct live_unwinding *live);

/* Rewrites two rounds, drained one just after the other. `synthesized` comes before both. */
MUST_USE struct error *live_unwinding_run(struct live_unwinding *live,
					  const struct buffer *synthesized, struct buffer *first,
					  struct buffer *second);
