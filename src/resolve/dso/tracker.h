/*
 * Follows mmap, comm, fork and ksymbol records, from a file or from live rings. It owns the map
 * history and the DSOs that they build. One thread applies records, and no other looks anything up
 * meanwhile.
 */
#pragma once

#include "maps/map_history.h"
#include "resolve/dso/dsos.h"

struct tracker {
	struct map_history *maps;
	struct dsos *dsos;
	uint64_t damaged; /* records that were too short for their fields */
	uint64_t forgot_at;
};

MUST_USE struct error *tracker_init(struct tracker *tracker, const struct symbol_options *symbols,
				    const struct recording_origin *origin);
void tracker_release(struct tracker *tracker);

/* Records come in time order. Those of other types are passed over. */
MUST_USE struct error *tracker_apply(struct tracker *tracker, const struct record *record,
				     uint64_t time);

/* For a live source, which must not grow for ever: whether it is time for tracker_forget_dead. */
bool tracker_should_forget(const struct tracker *tracker);
/*
 * Drops the past, and the DSOs that neither a mapping nor `keep` holds on to. That function may be
 * NULL, and calls dso_keep. Every snapshot from before is void afterwards.
 */
MUST_USE struct error *tracker_forget_dead(struct tracker *tracker, void (*keep)(void *context),
					   void *context);
