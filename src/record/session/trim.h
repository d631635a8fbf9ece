/*
 * A sample has all the room of a stack copy, however short the stack is. This leaves the unused
 * part in the ring, for the samples that are to be unwound. It keeps no state.
 */
#pragma once

#include "record/session/session.h"

/* Call it once the rings are open. */
void trim_when_draining(struct session *session);
