/* Names for the events that a recording left unnamed. */
#pragma once

#include "perfdata/recording.h"

MUST_USE struct error *name_unnamed_events(struct recording *recording);
