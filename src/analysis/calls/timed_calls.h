/*
 * The calls that `record --calls` has timed. They are read in a pass of their own, before any other
 * work on the recording. The holder releases them; a zeroed set is empty. One thread reads them in,
 * and then any may look.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "timing/call_pairer.h"

/* A function or a pair of markers, as the user named it. */
struct call_target {
	const char *name; /* untrusted */
	uint64_t outcomes[CALL_OUTCOMES];
	VEC(uint64_t) durations; /* rising */
	uint64_t total, hits;
	uint64_t parts[CALL_PARTS], split_total; /* of the calls that are split */
	uint64_t cut, inlined_copies;
};

struct timed_calls {
	VEC(struct call_target) targets;
	VEC(struct timed_call) list; /* by rising start */
	uint64_t hit_cost; /* the nanoseconds that passing a probe took; 0 if unknown */
	uint64_t missing_records; /* lost or damaged; whole calls may have been among them */
	bool has_only_snapshots;
	bool tells_run_queue; /* otherwise a sleep includes the wait for a CPU after it */

	struct textset names, comms;
};

bool recording_times_calls(const struct recording *recording);

/*
 * Reads the file of a pipeline, which need not have run, once more. Only those calls count that its
 * filter takes by their process, thread, name and time. `asker` names the option, for the error if
 * it is a pipe or has no calls. Release *out in any case.
 */
MUST_USE struct error *timed_calls_read(const struct pipeline *pipeline, const char *asker,
					struct timed_calls *out);
void timed_calls_release(struct timed_calls *calls);

/* Drops the timed calls for which `keeps` is false, and sums up the others. */
MUST_USE struct error *timed_calls_narrow(struct timed_calls *calls,
					  bool (*keeps)(const void *context,
							const struct timed_call *call),
					  const void *context);
/* Notes on what is missing from the target's times, and on what the probes add to them. */
void timed_calls_explain(const struct timed_calls *calls, const struct call_target *target,
			 struct notes *notes);

/* Notes on how far its time is split. */
void timed_calls_explain_parts(const struct timed_calls *calls, const struct call_target *target,
			       struct notes *notes);

/* Untrusted; "" if it is unknown. */
const char *timed_call_comm(const struct timed_calls *calls, const struct timed_call *call);

enum { PERCENTILE_UNIT = 1000 };

/* The least duration that so many thousandths of a percent of the calls do not exceed; or 0. */
uint64_t call_target_percentile(const struct call_target *target, uint64_t share);
