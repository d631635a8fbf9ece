/* Opening an event on a kernel that is older or stricter than its attribute supposes. */
#pragma once

#include "events/events.h"

/*
 * Returns a descriptor or minus errno, and leaves in *attr what opened, or what failed. What is
 * counted stays the same, except that a refused kernel side is left out if the user chose no side.
 */
int open_with_fallbacks(const struct system *system, const struct event *event,
			struct event_attr *attr, struct event_scope scope);
/* A plain open, but for raising the soft limit on open files when it is reached. */
int open_with_room(const struct system *system, struct event_attr *attr, struct event_scope scope);
/* Raises the soft limit to the hard one. False if it is there already, or is not ours to raise. */
bool raise_file_limit(const struct system *system);
