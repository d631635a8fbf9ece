/*
 * When events outnumber the counters that can serve them, the kernel lets them take turns, and
 * each misses the others' time. This only reads a session, from any thread, while it is open.
 */
#pragma once

#include "record/session/session.h"

/* Adds a note on the events that lacked a counter for a good part of the time. */
void multiplexing_explain(const struct session *session, struct notes *notes);
