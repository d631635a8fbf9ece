/*
 * Reads the scheduler's tracepoints, by which a recording of `record --off-cpu` says why threads
 * waited. The fields belong to the recording, and any thread may read with them.
 */
#pragma once

#include "perfdata/recording.h"

/* Where the kernel was when it woke a thread. */
enum wakeup_context { WOKEN_BY_THREAD, WOKEN_BY_SOFT_INTERRUPT, WOKEN_BY_INTERRUPT };

/* A thread as a tracepoint names it. Its id is the kernel's, whatever the recorder's namespace. */
struct traced_thread {
	int32_t id;
	char name[16]; /* untrusted, and perhaps not terminated */
};

/* One thread leaves a CPU to another. */
struct handover {
	struct traced_thread from, to;
	bool sleeps, is_uninterruptible; /* the one that leaves */
};

struct wakeup {
	int32_t woken; /* the kernel's id */
	enum wakeup_context context;
};

struct wait_causes {
	uint32_t handovers, wakeups; /* events, or KEY_NONE */
	const struct trace_field *from_id, *from_name, *from_state, *to_id, *to_name;
	const struct trace_field *woken, *flags;
};

/* False if the recording lacks an event or a field. The events that it has are set even then. */
bool wait_causes_find(const struct recording *recording, struct wait_causes *out);

/* What abi/off_cpu.h calls so; 0 for a record that has none, or is no switch. */
uint64_t switch_reading(const struct sample_layout *layout, const struct record *record);

/* Both take a sample's raw bytes. */
struct handover handover_read(const struct wait_causes *causes, struct cursor raw);
struct wakeup wakeup_read(const struct wait_causes *causes, struct cursor raw);
