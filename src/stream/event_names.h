/*
 * Names for the events that a recording left unnamed. The recording owns them. Call this before
 * other threads read its events.
 */
#pragma once

#include "perfdata/recording.h"

MUST_USE struct error *name_unnamed_events(struct recording *recording);
