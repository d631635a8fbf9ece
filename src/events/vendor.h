/*
 * The processor makers' own names for events, where tables.h lacks them. They come from libpfm4,
 * which each list loads on first use, on its own thread. The library is never unloaded, and the
 * texts of its events last.
 */
#pragma once

#include "events/events.h"

bool vendor_available(struct event_list *list);
/* False also if the library is older than the processor. */
bool vendor_knows_processor(struct event_list *list);
/* For a name that was not found: adds to the error that the library is the likely cause, if so. */
RETURNS_ERROR struct error *vendor_explain_unknown(struct event_list *list, struct error *error);

#define VENDOR_TOO_OLD "The installed libpfm4 does not know this processor's own event names."
#define VENDOR_TOO_OLD_CURE \
	"Install a newer one, or give the event's code from the maker's manual, as rNNN."

/* What a name is to each of the kernel's PMUs that has it. A zeroed one is empty. */
struct vendor_encodings {
	VEC(struct event_attr) attrs; /* the type, the config words and the exclude bits */
};

DEFINE_RELEASE(vendor_encodings, vec, attrs)

/* "inst_retired.any_p" is "INST_RETIRED:ANY_P". Finds none without the library. */
MUST_USE struct error *vendor_encode(struct event_list *list, const char *name,
				     struct vendor_encodings *out);
/* NULL if that PMU lacks the event. */
const struct event_attr *vendor_encoding_for(const struct vendor_encodings *encodings,
					     uint32_t type);

struct vendor_event {
	const char *pmu, *name;
	const char *variant; /* what follows the dot, or NULL */
	const char *description;
};

typedef MUST_USE struct error *vendor_visitor(void *context, const struct vendor_event *event);

/* Visits this machine's events: none without the library. */
MUST_USE struct error *vendor_for_each(struct event_list *list, vendor_visitor *visit,
				       void *context);
