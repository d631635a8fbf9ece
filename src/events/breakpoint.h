/*
 * Parses a hardware breakpoint, mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS]. It keeps no state, and
 * `modifiers` comes to point into `head`.
 */
#pragma once

#include "abi/attr.h"
#include "events/syntax.h"

/* `head` is part of `text`. Its modifiers, if it has any, are left to the caller. */
MUST_USE struct error *breakpoint_parse(const char *text, struct event_token head,
					struct event_attr *attr, struct event_token *modifiers);
