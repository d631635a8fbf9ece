/*
 * The names that Arm's PMUs have in sysfs for the kernel's generic events. They come from a
 * constant table, so any thread may ask.
 */
#pragma once

#include "events/events.h"

struct arm_event {
	const char *generic, *alias;
};

/*
 * The next row after `after`, or the first if that is NULL, for the generic event `attr`; or NULL.
 */
const struct arm_event *arm_event_next(const struct event_attr *attr,
				       const struct arm_event *after);
/* "cycles" or "instructions" for Arm's aliases of those two, and otherwise NULL. */
const char *arm_generic_name(const char *alias);
