/*
 * A stack set in the formats that other programs read. These keep no state, but look up the model's
 * DSOs, so they are for the thread that runs its pipeline.
 */
#pragma once

#include "view/export/model.h"

struct folded_style {
	bool count_samples; /* and not their periods */
	bool no_comm, pid, tid; /* what a line begins with */
	bool marks_kernel, tidies_java;
};

struct gecko_colors {
	const char *user, *kernel;
};

/* For DETAIL_NAMES and one event. Writes as it goes; `name` says where to, in an error. */
MUST_USE struct error *export_folded(const struct stack_set *set, struct folded_style style, int fd,
				     const char *name);
/* For DETAIL_ADDRESSES. Not yet compressed. */
MUST_USE struct error *export_pprof(const struct export_model *model, struct buffer *out);
/* For DETAIL_ADDRESSES, one event, and times. */
MUST_USE struct error *export_firefox(const struct export_model *model, struct buffer *out);
/* For DETAIL_NAMES, times, and stream.logs_threads. It may add a note. */
MUST_USE struct error *export_trace_event(const struct export_model *model, struct buffer *out);
/* For DETAIL_FUNCTIONS, one event, and times. It may add a note. */
MUST_USE struct error *export_gecko(const struct export_model *model, struct gecko_colors colors,
				    struct buffer *out);
