/*
 * From the name of one event to the events that it stands for, by trying each kind of name in turn.
 * The events go into the list, which owns them, on the list's thread.
 */
#pragma once

#include "events/events.h"
#include "events/syntax.h"

/* Appends at least one event to the list. `phrase` is part of `text`. */
MUST_USE struct error *lookup_phrase(struct event_list *list, const char *text,
				     const struct event_phrase *phrase);
