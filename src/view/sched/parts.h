/*
 * What the views of `sched` share: times as perf spells them, threads' labels, and the two ends of
 * a JSON document. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "analysis/sched/timeline.h"
#include "view/format/table.h"

/* Seconds and whole microseconds, or milliseconds and the same; padded to `width`. */
void sched_add_seconds(struct buffer *out, uint64_t time, unsigned width);
void sched_add_milliseconds(struct buffer *out, uint64_t time, unsigned width);
/* "name[tid]", or "name[tid/pid]". */
void sched_add_label(struct buffer *out, const struct sched_thread *thread);

void sched_json_begin(struct json *json);
void sched_json_end(struct json *json, const struct sched_timeline *timeline,
		    const struct notes *notes);
