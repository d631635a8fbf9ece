/* The table of `sched latency`, as text or JSON. It keeps no state, so any thread may call it. */
#pragma once

#include "analysis/sched/latency.h"

/* JSON holds the notes. */
void view_sched_latency(const struct sched_latency *latency, const struct sched_timeline *timeline,
			bool as_json, const struct notes *notes, struct buffer *out);
