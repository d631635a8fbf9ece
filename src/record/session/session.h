/*
 * The events and rings that have been opened on a target, and what describes their records. The
 * recorder, the live driver and libtacho's sampler each own one. It must not move; the settings and
 * the event list outlive it. After session_open any thread may read it, and only the one that
 * drains changes `rings`.
 */
#pragma once

#include "base/clock.h"
#include "base/map.h"
#include "capture/rings.h"
#include "perfdata/compose.h"
#include "perfdata/describe.h"
#include "record/session/plan.h"

/* One descriptor, as records name it. */
struct record_source {
	uint32_t event;
	int cpu;
};

struct session {
	const struct record_settings *settings;
	struct event_list *list;
	struct target target;
	struct record_plan plan;
	struct opened_events opened;
	struct rings rings;
	struct stack_copier copier;
	size_t first_copied; /* if the copier is in use: the first event that it serves */
	struct copy_sizer *sizer; /* NULL if the size of stack copies is fixed */
	int64_t clock_offset; /* of this process's time namespace, which the kernel's records ignore
			       */
	bool has_late_threads; /* born during the attach, so they may have the events twice */

	/* By id: event by event, in the order of the descriptors. */
	MAP(struct record_source) sources;
	VEC(struct sample_layout) layouts; /* for each event, as the kernel writes its records */
	VEC(struct written_event) written; /* for each event, as the file has it */
};

/* Resolves the target. For a command, workload_prepare then completes it. */
MUST_USE struct error *session_init(struct session *session, const struct record_settings *settings,
				    struct event_list *events);
/* Opens the events and their rings. */
MUST_USE struct error *session_open(struct session *session, struct notes *notes);
/* Gives the events and rings back to the kernel. What describes them stays. */
void session_close(struct session *session);
void session_release(struct session *session);

/* Switches on whatever does not wait for an exec, a delay or a command. */
void session_start(const struct session *session);
/*
 * Call it once no task writes to the rings. It adds a note if the kernel has taken the events off.
 */
void session_explain_hangup(const struct session *session, struct notes *notes);
/* Switches the user's events. A dummy for the sideband is left as it is. */
void session_enable(const struct session *session, bool on);

/* Fits the size of stack copies to what has been unwound. Call it now and then while they run. */
void session_adapt(const struct session *session);

/* If so, the rings hold messages of the BPF program, which only a round_unwinder can take out. */
static inline bool session_copies_by_bpf(const struct session *session)
{
	return session->copier.outputs.count;
}

/* If so, a ring can fill within another thread's time slice, and the recorder must go first. */
static inline bool session_copies_at_switches(const struct session *session)
{
	return session->settings->sampling.off_cpu && session->plan.unwinds;
}

/* With --off-cpu or --calls: the time that the kernel would give a record now. */
static inline uint64_t session_now(const struct session *session)
{
	return clock_now(session->settings->sampling.clock) - (uint64_t)session->clock_offset;
}

/* The header features that a recording starts with: the machine, the clock, tracepoint formats. */
MUST_USE struct error *session_describe(const struct session *session, struct payloads *payloads);

/* The number of the source that a kernel record came from; 0 if it names none. */
uint32_t session_source_of(const struct session *session, const struct record *record);
/* The index of that source's event. */
static inline size_t session_event_of(const struct session *session, const struct record *record)
{
	return session->sources.items[session_source_of(session, record)].event;
}

/* For a record that the recorder makes up on behalf of an event. */
struct record_trailer session_trailer(const struct session *session, size_t event);
/* The records that the kernel has dropped for an event, by its own count (since Linux 6.0). */
uint64_t session_lost(const struct session *session, size_t event);
/* Appends a record for each event that has lost some, and returns the sum. */
uint64_t session_compose_losses(const struct session *session, struct buffer *out);
/* Whether any event samples all of these SAMPLE_* fields, in the file. */
bool session_samples(const struct session *session, uint64_t fields);
