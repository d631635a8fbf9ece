/* Spells an event's attribute in perf's words. It keeps no state, so any thread may call it. */
#pragma once

#include "abi/attr.h"
#include "base/buffer.h"

/* Names that only the recording knows. Either may be NULL. */
struct attr_labels {
	const char *pmu, *tracepoint;
};

/*
 * Adds "type: 1 (PERF_TYPE_SOFTWARE), size: 128, ..." with `equals` in the place of ": ". Fields
 * that are zero are left out, but for the type and the config.
 */
void attr_text(const struct event_attr *attr, struct attr_labels labels, const char *equals,
	       struct buffer *out);
/* Adds the name of the lowest of these SAMPLE_* bits, such as "ADDR". */
void attr_text_of_field(uint64_t fields, struct buffer *out);
