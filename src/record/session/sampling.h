/*
 * One event's rate, fields and call graph, from its own terms and the options. It keeps no state.
 */
#pragma once

#include "record/session/plan.h"

/* Sets *unwound_frames if the recorder is to unwind the event's stack copies. */
MUST_USE struct error *sampling_apply(const struct plan_input *in, size_t index,
				      uint32_t *unwound_frames);
/* Whether the user has said how much of the stack the event is to copy. */
bool sampling_names_copy_size(const struct plan_input *in, const struct event *event);
