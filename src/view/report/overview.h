/*
 * The lines that open a report: what was measured, for how long, and how busy the CPUs were. These
 * keep no state, so any thread may call them.
 */
#pragma once

#include "analysis/profile/overview.h"
#include "view/format/json.h"

/* Lines of "Label:   text", safe for a terminal. `margin`, such as "# ", starts each. */
void view_overview(const struct overview *overview, const char *margin, struct buffer *out);

/* Members for the object that is open: about the recording, and about one event. */
void view_overview_json(const struct overview *overview, struct json *json);
void view_event_overview_json(const struct overview *overview, uint32_t event, struct json *json);
