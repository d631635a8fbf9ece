/* Names an event by its attribute, for recordings that store no name. Any thread may call it. */
#pragma once

#include "abi/attr.h"
#include "base/buffer.h"

/*
 * Appends perf's name for the attribute, such as "cycles:u" or "raw 0x1a8". A tracepoint's name is
 * not in its attribute: it is "unknown tracepoint".
 */
void attr_name(const struct event_attr *attr, struct buffer *out);
