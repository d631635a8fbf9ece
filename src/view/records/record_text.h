/*
 * These describe records other than samples, in perf's words. They keep no state, so any thread may
 * call them.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/record.h"

/* Adds "PERF_RECORD_COMM exec: sh:7/7" and the like, with a newline. Some take several lines. */
void record_text(const struct record *record, struct buffer *out);
/* Adds only "PERF_RECORD_COMM". */
void record_text_name(const struct record *record, struct buffer *out);
