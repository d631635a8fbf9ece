/* The events of a recording, as `perf evlist` lists them. */
#pragma once

#include "base/buffer.h"
#include "perfdata/recording.h"

struct event_details {
	bool attributes, rate, trace_fields;
	bool groups; /* goes with none of the others */
	bool colored;
};

struct error *event_listing(const struct recording *recording, struct event_details details,
			    struct buffer *out);

/* The name that the recording gives the PMU of this attr.type, or NULL. It is untrusted text. */
const char *recording_pmu_name(const struct recording *recording, uint32_t type);
