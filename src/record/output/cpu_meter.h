/*
 * Measures how busy the recorded CPUs are while the events are on. Cycles stop when a CPU idles, so
 * the samples alone cannot tell. It is part of the recorder's output. The main thread enables it
 * while the writer thread takes its readings, so it has a lock.
 */
#pragma once

#include "base/thread.h"
#include "perfdata/cpu_use.h"
#include "record/session/session.h"

struct cpu_meter {
	const struct session *session;
	pthread_mutex_t lock;
	struct cpu_use use; /* of the current file, up to `since` */
	VEC(struct cpu_ticks) former, latest;
	uint64_t since;
	bool on;
};

/* The meter starts off. Add the processes that the recorder starts to `use.commands`. */
MUST_USE struct error *cpu_meter_init(struct cpu_meter *meter, const struct session *session);

void cpu_meter_enable(struct cpu_meter *meter, bool on);
/* Describes the time since the last call, and lists in `use.missed` the CPUs without events. */
void cpu_meter_take(struct cpu_meter *meter, struct payloads *payloads);
void cpu_meter_release(struct cpu_meter *meter);
