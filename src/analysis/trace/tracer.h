/*
 * Follows each thread through its system calls, page faults and other events, in time order. It
 * sums them, and tells a listener of those that the query selects.
 *
 * The holder releases the tracer; the query and the pipeline outlive it. One thread at a time uses
 * it, and the listener runs on the worker whose turn it is.
 */
#pragma once

#include "analysis/pipeline/ordered_events.h"
#include "analysis/trace/call_texts.h"
#include "syscalls/selection.h"
#include "timing/spans.h"

enum tracer_faults { FAULTS_MAJOR = 1, FAULTS_MINOR = 2 };
enum tracer_summary { SUMMARY_BY_THREAD, SUMMARY_IN_TOTAL, SUMMARY_BY_FILE, SUMMARY_BY_CGROUP };

struct tracer_query {
	struct syscall_selection syscalls;
	struct ranges hidden_pids;
	bool sums;
	enum tracer_summary summary;
	/* These choose what the listener is told, and leave the sums alone. */
	bool only_failures;
	uint64_t longer_than, least_frames;
	uint64_t most_entries; /* after these, everything is passed over; 0 for no limit */
	VEC(uint64_t) most_of_event; /* by event, as far as it goes: the term nr, or 0 */
	/* A call that is under way is told of before anything that another thread does. */
	bool announces;
};

struct calling_thread {
	struct tracked_thread base;
	char name[16];
	const char *name_source;
	const struct addr_space *space; /* which `abi` was told by */
	enum syscall_abi abi;
	struct syscall_call call; /* the newest */
	bool is_announced;
	bool is_dropped; /* its call will not be seen to return, and that is still to be told */
	struct call_texts *texts; /* NULL until the first */
	uint64_t events, major_faults, minor_faults, runtime;
};

enum tracer_entry_kind {
	ENTRY_CALL,
	ENTRY_CALL_BEGUN,
	ENTRY_CALL_CONTINUED, /* it was announced, or its beginning was not seen */
	ENTRY_CALL_UNFINISHED,
	ENTRY_MAJOR_FAULT,
	ENTRY_MINOR_FAULT,
	ENTRY_EVENT,
};

/* Its pointers last until the listener returns. */
struct tracer_entry {
	enum tracer_entry_kind kind;
	const struct calling_thread *thread;
	const struct ordered_event *event; /* NULL for a call that has not returned */
	uint64_t time, duration; /* a call's are known if it has its arguments, and its result */
};

static inline uint32_t tracer_entry_cpu(const struct tracer_entry *entry)
{
	return entry->event ? entry->event->thread.cpu : entry->thread->base.last_cpu;
}

struct traced_file {
	uint64_t bytes_read, bytes_written;
};

/* The user sets `query`, and `context` and `listen` unless only sums are wanted. */
struct tracer {
	const struct tracer_query *query;
	void *context;
	MUST_USE struct error *(*listen)(void *context, const struct tracer_entry *entry);

	struct ordered_events reader;
	struct span_tracker tracker;
	const struct recording *recording;
	struct syscall_index index;
	enum syscall_abi abi; /* of the kernel */
	struct calling_thread *current; /* the last event's, if its next needs no checks; or NULL */
	uint8_t *roles; /* by event */
	uint64_t *told_of_event;
	size_t quiet; /* the place, plus one, of the thread whose call has not been announced; or 0
		       */
	uint64_t first_time, events, entries, unread, lost_calls;
	bool has_texts, has_faults, has_stacks, has_runtime, is_done;
	bool is_off; /* by --switch-off: calls are followed, but neither told nor counted */

	/* By the thread's place (0 in total) or the cgroup's number, and the call; or by the file's
	 * number and 0. */
	struct span_sums sums;
	MAP(uint64_t) errors; /* by the same and the error's number */
	struct textset file_names, cgroups;
	VEC(struct traced_file) files; /* beside their names */
	uint64_t unsized_calls; /* on those files, which moved bytes that are not counted */
};

/* The second word of a sum's key: a row of the table, or this bit and a number that it lacks. */
#define UNKNOWN_SYSCALL BIT(32)

/* The first two actions of the reader's table. */
enum { TRACER_ENTERS = 1, TRACER_RETURNS };

static inline bool tracer_has_syscalls(const struct tracer *tracer)
{
	return tracer->reader.actions & BIT(TRACER_ENTERS) &&
	       tracer->reader.actions & BIT(TRACER_RETURNS);
}

MUST_USE struct error *tracer_begin(struct tracer *tracer, const struct pipeline *pipeline);
/* Runs the pipeline. Afterwards it holds none of its names and address spaces. */
MUST_USE struct error *tracer_read(struct tracer *tracer, struct pipeline *pipeline);
/* Tells of the newest call if it is still under way, and the query announces calls. */
MUST_USE struct error *tracer_announce(struct tracer *tracer);
/* Tells of the calls that have not returned. */
MUST_USE struct error *tracer_finish(struct tracer *tracer);
void tracer_explain(const struct tracer *tracer, struct notes *notes);
void tracer_release(struct tracer *tracer);
