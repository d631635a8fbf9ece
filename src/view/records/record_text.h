/* Records other than samples, in perf's words. */
#pragma once

#include "base/buffer.h"
#include "perfdata/record.h"

/* Adds "PERF_RECORD_COMM exec: sh:7/7" and the like, with a newline. Some take several lines. */
void record_text(const struct record *record, struct buffer *out);
/* Adds only "PERF_RECORD_COMM". */
void record_text_name(const struct record *record, struct buffer *out);
