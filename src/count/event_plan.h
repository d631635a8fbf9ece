/*
 * Arranges the events of vendors' metrics in groups that fit the counters. The events of one metric
 * stay together where they can, so that they cover the same time, and metrics share groups, so that
 * there are few to take turns. An event may therefore be a member of several groups.
 *
 * The caller starts a plan zeroed and releases it. It is used with one event list, on its thread.
 */
#pragma once

#include "count/counter_fit.h"

#define NO_UNIT UINT32_MAX

/* A core's PMU, or some boxes of one kind. */
struct plan_unit {
	const struct pmu *pmu; /* the first */
	size_t boxes;
	struct pmu_capacity capacity;
	bool has_slots; /* its top-down events must be led by `slots` */
};

struct plan_event {
	const char *text; /* as -e takes it */
	struct event first; /* of those that it stands for */
	size_t count;
	uint32_t unit; /* NO_UNIT if it is always counted alone */
	struct counter_need need;
};

struct plan_member {
	uint32_t event, group;
};

struct plan_group {
	uint32_t unit; /* NO_UNIT for one that takes no further member */
	uint32_t members[MOST_IN_GROUP];
	size_t count;
};

/* What a name came to, so that none is looked up twice. */
struct plan_name {
	const char *name;
	const struct pmu *core;
	uint32_t event; /* KEY_NONE if there is none */
};

struct event_plan {
	VEC(struct plan_unit) units;
	VEC(struct plan_name) names;
	VEC(struct plan_event) events;
	VEC(struct plan_member) members;
	VEC(struct plan_group) groups;
};

/*
 * The event of that name, or KEY_NONE if this machine has none. If the name stands for several
 * kinds of core, `core` chooses one; it may be NULL.
 */
MUST_USE struct error *event_plan_find(struct event_plan *plan, struct event_list *list,
				       const char *name, const struct pmu *core, uint32_t *out);

struct placing {
	bool grouped; /* if not, only events that need a leader are in a group */
	size_t first_group; /* earlier ones are not shared */
};

/* Replaces each of one metric's events by the member that counts it. KEY_NONE stays. */
MUST_USE struct error *event_plan_place(struct event_plan *plan, struct event_list *list,
					struct placing placing, uint32_t *events, size_t count);
/* Appends the group's events to the list. Each has its member's number plus one as `member`. */
MUST_USE struct error *event_plan_add_group(const struct event_plan *plan, size_t group,
					    struct event_list *list);
void event_plan_release(struct event_plan *plan);
