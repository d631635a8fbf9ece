/*
 * Measures how busy the recorded CPUs are while the events are on. Cycles stop when a CPU idles, so
 * the samples alone cannot tell. A zeroed meter measures nothing.
 */
#pragma once

#include <pthread.h>

#include "perfdata/cpu_use.h"
#include "record/session/session.h"

struct cpu_meter {
	const struct session *session;
	pthread_mutex_t lock; /* one thread switches the events, another the files */
	struct cpu_use use; /* of the current file, up to `since` */
	VEC(struct cpu_ticks) former, latest;
	uint64_t since;
	bool on;
};

/* The meter starts off. */
MUST_USE struct error *cpu_meter_init(struct cpu_meter *meter, const struct session *session);
/* Before the first switch: a process that the recorder has started. */
MUST_USE struct error *cpu_meter_add_command(struct cpu_meter *meter, pid_t pid);
void cpu_meter_switch(struct cpu_meter *meter, bool on);
/* Describes the time since the last call. */
void cpu_meter_take(struct cpu_meter *meter, struct payloads *payloads);
void cpu_meter_release(struct cpu_meter *meter);
