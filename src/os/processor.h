/*
 * Which processor this is, and the facts about it that vendors' formulas use. The functions keep no
 * state, so any thread may call them.
 */
#pragma once

#include "os/system.h"

/* As the vendors' tables have it: "GenuineIntel-6-8F-8", or Arm's "0x00000000410fd0c0". */
struct processor_id {
	char text[96]; /* "" if it is not known */
};

/* $PERF_CPUID if that is set. Arm's cores may differ, so `cpu` says which is meant. */
struct processor_id processor_id(const struct system *system, int cpu);
/* The ticks of x86's time-stamp counter in a second, or 0. */
double processor_tsc_frequency(const struct system *system);

/* Only the first CPU's part of /proc/cpuinfo: the kernel takes its time over each. */
struct cpuinfo {
	char text[KIB];
};

void cpuinfo_read(const struct system *system, struct cpuinfo *out);

struct proc_value {
	char text[128];
};

/* The value on the first line of the form "LABEL : value", or "". */
struct proc_value proc_field(const char *text, const char *label);
