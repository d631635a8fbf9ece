/*
 * A source of records that come from running events instead of a file, and so may run dry for a
 * while. Its maker owns it, and it outlives the reader, which calls it from one thread at a time.
 */
#pragma once

#include "perfdata/recording.h"

struct record_feed {
	/* Gives the recording its events and features. */
	MUST_USE struct error *(*describe)(struct record_feed *feed, struct recording *recording);
	/* Whole records, which last until the next call. None if there are no more for now. */
	struct bytes (*next)(struct record_feed *feed);
	bool closed; /* once it has run dry, nothing more will come */
};
