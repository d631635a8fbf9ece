/* Names for the events that a recording left unnamed. */
#pragma once

#include "perfdata/recording.h"

struct error *name_unnamed_events(struct recording *recording);
