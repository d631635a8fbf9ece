/*
 * FEATURE_CPU_USE: what was watched, for how long, and what its CPUs did meanwhile. A cpu_use owns
 * its lists until cpu_use_release, and points into no recording. Any thread may read or write one
 * of its own.
 */
#pragma once

#include "os/cpu_ticks.h"
#include "perfdata/describe.h"
#include "perfdata/recording.h"

enum recorded_scope { SCOPE_THREADS, SCOPE_CPUS, SCOPE_CGROUPS, SCOPE_UNKNOWN };

struct cpu_use {
	enum recorded_scope scope;
	uint32_t ticks_per_second;
	uint64_t nanoseconds; /* for which the events were on */
	VEC(struct cpu_ticks) cpus; /* the ticks in that time; rising by CPU */
	int32_t recorder; /* its process */
	VEC(int32_t) commands; /* the processes that the recorder started */
	struct cpus missed; /* they came online too late to have events */
};

void describe_cpu_use(const struct cpu_use *use, struct payloads *payloads);
/* A section that is absent, damaged or too new gives SCOPE_UNKNOWN, and nothing else. */
MUST_USE struct error *cpu_use_read(const struct recording *recording, struct cpu_use *out);
void cpu_use_release(struct cpu_use *use);
