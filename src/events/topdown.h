/*
 * The encodings of Intel's top-down events, from Ice Lake on: `slots` leads a group, and the
 * metrics in it are shares of its count. These look at an attribute alone, on any thread.
 */
#pragma once

#include "abi/attr.h"

/* Before Ice Lake, this bit makes an event count both threads of a core. */
#define INTEL_ANY_THREAD BIT(21)

/* The two offcore response events have these codes on older cores, and on newer ones. */
static inline bool code_is_offcore(uint8_t code)
{
	return code == 0xb7 || code == 0xbb || code == 0x2a || code == 0x2b;
}

static inline bool attr_is_topdown_slots(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_RAW && attr->config == 0x400;
}

/* Event 0, with a mask from 0x80 to 0x87. */
static inline bool attr_is_topdown_metric(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_RAW && (attr->config & ~UINT64_C(0x700)) == 0x8000;
}
