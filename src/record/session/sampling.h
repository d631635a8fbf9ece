/* One event's rate, fields and call graph, from its own terms and the options. */
#pragma once

#include "base/notes.h"
#include "events/events.h"
#include "record/session/settings.h"

/* Sets *unwound_frames if the recorder is to unwind the event's stack copies. */
MUST_USE struct error *sampling_apply(const struct record_settings *settings,
				      const struct target *target, struct event_list *list,
				      size_t index, uint32_t *unwound_frames, struct notes *notes);
