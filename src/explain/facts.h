/*
 * What decides whether an event may open here: settings, privileges, containers and hypervisors.
 * The facts are read anew at each call and need no freeing, so any thread may ask.
 */
#pragma once

#include "os/system.h"

enum { PARANOID_UNKNOWN = -99 };

struct hypervisor {
	const char *name;
	const char *counters_cure; /* how to be given a virtual PMU */
};

struct machine_facts {
	bool has_perf_events;
	int paranoid;
	bool privileged; /* CAP_PERFMON or CAP_SYS_ADMIN, outside any user namespace */
	bool seccomp; /* a filter is in force */
	bool in_container;
	bool nmi_watchdog;
	const struct hypervisor *hypervisor; /* NULL on bare metal */
};

struct machine_facts facts_gather(const struct system *system);
/* The number in /proc/sys/kernel/NAME, or else `fallback`. */
int64_t kernel_setting(const struct system *system, const char *name, int64_t fallback);
