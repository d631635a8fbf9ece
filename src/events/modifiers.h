/*
 * The letters after an event or a group, as in "cycles:upp". The functions change only the event
 * that they are given, so any thread may call them.
 */
#pragma once

#include "events/events.h"
#include "events/syntax.h"

bool modifiers_are_valid(const char *letters);
/* Adds to what the event has. `text` is all that `letters` is part of, for an error. */
MUST_USE struct error *modifiers_apply(const char *text, struct event_token letters,
				       struct event *event);
/* Which of u, k and G the attribute's exclude bits amount to. */
unsigned modifiers_of(const struct event_attr *attr);
