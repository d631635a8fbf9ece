/*
 * The probes of `record --calls` are no part of a profile, so a stream hides them. It calls these
 * on the thread that reads its next window.
 */
#pragma once

#include "stream/stream.h"

/* Marks their events. If `hides`, these then look unused. Returns whether any were hidden. */
bool call_events_find(struct recording *recording, bool hides);
/* Takes their samples out. */
void call_events_drop(const struct recording *recording, struct record_refs *items);
