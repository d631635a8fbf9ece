/*
 * The latency of each memory level: percentiles and a histogram. These only read `accesses` and
 * append to their output, on any thread.
 */
#pragma once

#include "analysis/mem/accesses.h"
#include "view/format/json.h"

/* Comment lines, for all events. */
void view_latencies(const struct accesses *accesses, const struct recording *recording,
		    struct buffer *out);
/* The array "levels", for one event. */
void view_latencies_json(const struct accesses *accesses, uint32_t event, struct json *json);
