/*
 * --switch-on and --switch-off: a sample of one event lets the samples after it count, and a sample
 * of another ends that. The pipeline owns this state, and changes it only between windows.
 */
#pragma once

#include "analysis/pipeline/filter.h"
#include "stream/stream.h"

/* A zeroed one marks nothing. */
struct on_off {
	const struct recording *recording;
	VEC(uint8_t) roles; /* by event */
	bool is_off, shows_switch_events;
	bool was_on; /* at some time */
	VEC(bool) item_is_off; /* beside the window's items */
};

/* Fails if the recording has no event of a name that the filter gives. */
MUST_USE struct error *on_off_begin(struct on_off *on_off, const struct filter *filter,
				    const struct recording *recording);
/* Fills `item_is_off`. The items are in time order. */
MUST_USE struct error *on_off_mark(struct on_off *on_off, const struct window *window);
void on_off_release(struct on_off *on_off);
