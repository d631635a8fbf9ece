/*
 * Whether a PMU can count some events all at once. The kernel accepts a group that fits its idle
 * counters, and never runs it if the NMI watchdog holds one of them; so this is worked out ahead.
 * The functions keep no state, and run on the event list's thread.
 */
#pragma once

#include "events/events.h"

enum { MOST_IN_GROUP = 32 };

/* What one event occupies. */
struct counter_need {
	uint64_t counters; /* it takes any one of these; 0 if it takes none */
	/* Events of one kind share a few filter registers, if their values are equal. */
	uint32_t filter_kind, filter_registers;
	uint64_t filter;
};

struct pmu_capacity {
	uint64_t general; /* a mask of those counters */
	enum { FIXED_NONE, FIXED_OF_ARM, FIXED_OF_INTEL } fixed;
	bool core;
	struct counter_need watchdog;
};

/* A core's counters are found by trial, since a hypervisor may give fewer than the hardware has. */
struct pmu_capacity pmu_capacity_of(const struct event_list *list, const struct pmu *pmu);
struct counter_need counter_need_of(const struct pmu_capacity *capacity, const struct event *event);
bool counters_suffice(const struct pmu_capacity *capacity, const struct counter_need *needs,
		      size_t count);
