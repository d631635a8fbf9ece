/*
 * Names for the events that a recording left unnamed. The recording owns them. Call this before
 * other threads read its events.
 */
#pragma once

#include "perfdata/recording.h"

MUST_USE struct error *name_unnamed_events(struct recording *recording);
/* Makes it look unused, for an event whose samples are taken out of the stream. */
void hide_event(struct recorded_event *event);
