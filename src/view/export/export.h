/*
 * A stack set in the formats that other programs read. These keep no state, but look up the model's
 * DSOs, so they are for the thread that runs its pipeline.
 */
#pragma once

#include "view/export/model.h"

/* For DETAIL_NAMES and one event. Writes as it goes; `name` says where to, in an error. */
MUST_USE struct error *export_folded(const struct stack_set *set, bool count_samples, int fd,
				     const char *name);
/* For DETAIL_ADDRESSES. Not yet compressed. */
MUST_USE struct error *export_pprof(const struct export_model *model, struct buffer *out);
/* For DETAIL_ADDRESSES, one event, and times. */
MUST_USE struct error *export_firefox(const struct export_model *model, struct buffer *out);
/* For DETAIL_NAMES, times, and stream.logs_threads. It may add a note. */
MUST_USE struct error *export_trace_event(const struct export_model *model, struct buffer *out);
