/*
 * The processor makers' own names for events. They come from libpfm4, which each list loads on
 * first use, on its own thread. The library is never unloaded, and the texts of its events last.
 */
#pragma once

#include "events/events.h"

bool vendor_available(struct event_list *list);
/* Fills the type and the config words. "inst_retired.any_p" is "INST_RETIRED:ANY_P". */
MUST_USE bool vendor_encode(struct event_list *list, const char *name, struct event_attr *out);

struct vendor_event {
	const char *pmu, *name;
	const char *variant; /* what follows the dot, or NULL */
	const char *description;
};

typedef MUST_USE struct error *vendor_visitor(void *context, const struct vendor_event *event);

/* Visits this machine's events: none without the library. */
MUST_USE struct error *vendor_for_each(struct event_list *list, vendor_visitor *visit,
				       void *context);
