/*
 * --calls: the events that time calls, and the feature that says what those cost. The functions
 * keep no state, and are for the recorder's main thread.
 */
#pragma once

#include "record/session/session.h"

/* Adds each entry of a list with commas. */
MUST_USE struct error *call_names_add(struct textset *names, const char *list);
/* Call it once the events that sample are in the list, with their settings. */
MUST_USE struct error *plan_add_calls(struct record_plan *plan, const struct plan_input *in);
void describe_calls(const struct record_plan *plan, struct payloads *payloads);
/*
 * `records` are what has just been read of a ring that overwrites, and `last_read` is when it was
 * read before, or 0. If records in between are gone, an entry could be paired with a later call's
 * return. This then marks both ends of the gap, and returns the time of its end; otherwise 0.
 */
uint64_t calls_mark_gap(const struct session *session, const struct ring *ring, uint64_t last_read,
			struct buffer *records);
