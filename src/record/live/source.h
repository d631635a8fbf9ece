/*
 * Running events as a source for the pipeline, in place of a file:
 *
 *	live_open(settings, events, notes, &live);
 *	options.stream.feed = live_feed(live);
 *	pipeline_open(&options, notes, &pipeline);
 *	for (;;) { wait a little; live_gather(live); pipeline_run(pipeline, &visitor); }
 *
 * A thread empties the rings when they fill, so the caller may be busy for a while.
 */
#pragma once

#include "base/notes.h"
#include "events/events.h"
#include "perfdata/feed.h"
#include "record/session/settings.h"

struct live_source;

/* Opens the events and starts them. The arguments outlive it, and it outlives the pipeline. */
MUST_USE struct error *live_open(const struct record_settings *settings, struct event_list *events,
				 struct notes *notes, struct live_source **out);
void live_source_free(struct live_source *live);
DEFINE_AUTO(live_source)

struct feed *live_feed(struct live_source *live);
/* When the events started, in monotonic_now's time. */
uint64_t live_start_time(const struct live_source *live);
/* Puts all that has happened so far into the feed. Run the pipeline before the next call. */
MUST_USE struct error *live_gather(struct live_source *live);
/* The same for the last time: it stops the events, and nothing is held back any more. */
MUST_USE struct error *live_stop(struct live_source *live);
/* Whether the chosen processes and all their children have ended. */
bool live_target_has_ended(struct live_source *live);
