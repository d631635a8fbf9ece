/*
 * A session's rings as a feed, which a pipeline reads in place of a file. record/live/driver.h
 * drives it. The session and the notes outlive the source, which must not move. One thread makes
 * the calls and reads the feed; the source's drainer thread empties the rings into `filling` when
 * they fill.
 */
#pragma once

#include <stdatomic.h>

#include "base/thread.h"
#include "perfdata/feed.h"
#include "record/live/unwinding.h"
#include "record/session/dedup.h"
#include "record/sideband/synthesize_lazy.h"

struct live_source {
	struct record_feed feed; /* first, so that its callbacks can find the rest */
	struct session *session;
	struct notes *notes;
	struct payloads payloads;
	struct lazy_synthesis synthesis;
	struct live_unwinding unwinding;
	struct dedup dedup;

	struct thread_handle drainer;
	int stop; /* an eventfd that ends the drainer */
	atomic_bool hung_up; /* no task that writes to the rings is left */
	pthread_mutex_t lock; /* for the rings' contents and `filling` */
	struct buffer *filling; /* one for each ring, allocated behind `parts` */

	/* What the feed hands out: synthesized records, then each round's chunks and its marker. */
	struct buffer *parts;
	size_t part_count, next_part;
};

/* Starts the events of an open session. Release the zeroed *source in any case. */
MUST_USE struct error *live_source_start(struct live_source *source, struct session *session,
					 struct notes *notes);
/* Puts all that has happened so far into the feed. Run the pipeline before the next call. */
MUST_USE struct error *live_source_gather(struct live_source *source);
/* The same for the last time: it stops the events and closes the feed. */
MUST_USE struct error *live_source_stop(struct live_source *source);
void live_source_release(struct live_source *source);
