/*
 * Pairs the hits of probes into calls, on a span tracker that follows the threads and the losses.
 *
 * A function has the same stack pointer where it is entered and where it returns, also at the end
 * of a chain of tail calls. So a return finds its own entry whatever was skipped meanwhile, by an
 * exception, a longjmp or a change of stacks. Go moves its stacks, and a pair of markers may lie in
 * two functions: there a return takes the newest entry of its goroutine or thread that fits.
 *
 * The holder of a pairer releases it, and must not move it. One thread at a time gives it the
 * events, in time order, and the callback runs on that thread.
 */
#pragma once

#include "timing/call_probes.h"
#include "timing/spans.h"

enum call_part { CALL_RUNNING, CALL_RUNNABLE, CALL_BLOCKED, CALL_PARTS };

enum call_outcome {
	CALL_TIMED,
	CALL_UNRETURNED,
	CALL_UNENTERED, /* only its return was seen */
	CALL_LOST, /* records were lost meanwhile, so the return may be another call's */
	CALL_OUTCOMES,
};

struct timed_call {
	uint64_t start, duration;
	uint64_t parts[CALL_PARTS]; /* of the duration, if `is_split` */
	uint64_t goroutine; /* 0 outside Go */
	uint64_t hits; /* of probes, after its entry */
	struct task_id task; /* where it began */
	uint32_t target;
	uint32_t comm; /* for the callback to set */
	bool is_split;
	bool has_moved; /* it ended on another thread */
	bool is_cut; /* it ends at a tail call, and lacks the callee's time */
};

struct call_pairer {
	void *context;
	/* Unless it is timed, a call has only its target, its task and one of its times. */
	MUST_USE struct error *(*call_ended)(void *context, struct timed_call *call,
					     enum call_outcome outcome);
	bool saw_run_delay; /* so the wait for a CPU after a sleep is told from the sleep */

	struct span_tracker tracker;
	MAP(struct open_calls) open;
	size_t open_count;
};

/* The user has set `context` and `call_ended`. It may then lend the tracker its losses. */
void call_pairer_init(struct call_pairer *pairer);
/* For every record but a hit. `reading` is a switch's, as in abi/off_cpu.h, or 0. */
MUST_USE struct error *call_pairer_take(struct call_pairer *pairer,
					const struct thread_event *event, uint64_t reading);
MUST_USE struct error *call_pairer_take_hit(struct call_pairer *pairer,
					    const struct thread_event *event,
					    const struct call_hit *hit);
/* After the last event: gives up the calls that are still open. */
MUST_USE struct error *call_pairer_finish(struct call_pairer *pairer);
void call_pairer_release(struct call_pairer *pairer);
