/*
 * `report --stats`: how many records there are of each type. These keep no state, but one runs a
 * pipeline, and so is for that pipeline's thread.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/buffer.h"

/* `of_type` has RECORD_TYPE_LIMIT entries. */
void view_record_types(const uint64_t *of_type, uint64_t total, bool show_empty,
		       struct buffer *out);
/* Runs the pipeline. */
MUST_USE struct error *view_record_counts(struct pipeline *pipeline, bool show_empty,
					  struct buffer *out);
