/* mem:ADDRESS[/LENGTH][:ACCESS][:MODIFIERS] */
#pragma once

#include "abi/attr.h"
#include "events/syntax.h"

/* `head` is part of `text`. Its modifiers, if it has any, are left to the caller. */
MUST_USE struct error *breakpoint_parse(const char *text, struct event_token head,
					struct event_attr *attr, struct event_token *modifiers);
