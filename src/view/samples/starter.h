/*
 * A Python script to start from, with a handler for each event of a recording. These keep no state,
 * but read the recording's formats, so they are for the thread that owns it.
 */
#pragma once

#include "perfdata/recording.h"

/* Such as "sched__sched_switch". */
void spell_handler_name(const struct trace_format *format, struct buffer *out);
void view_starter_script(const struct recording *recording, struct buffer *out);
