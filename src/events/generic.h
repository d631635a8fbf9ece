/*
 * Hardware, software, cache and tool events: those with the same name on every machine. They come
 * from constant tables, for any thread.
 */
#pragma once

#include "events/events.h"

struct generic_event {
	const char *name, *alias; /* the alias may be NULL */
	const char *description;
};

/* Each is indexed by the config, or by the event_tool less one, and ends with a NULL name. */
extern const struct generic_event hardware_events[], software_events[], tool_events[];

/* Sets the type and config, or the tool. Case does not matter. */
MUST_USE bool generic_find(const char *name, struct event *event);
/* "r1a8" or "r0x1a8". */
MUST_USE bool raw_config(const char *name, uint64_t *out);

enum { CACHES = 7, CACHE_OPERATIONS = 3, CACHE_RESULTS = 2 };

static inline uint64_t cache_config(unsigned cache, unsigned operation, unsigned result)
{
	return cache | operation << 8 | result << 16;
}

/* These append nothing, and return false, if there is no such cache event. */
bool cache_name(uint64_t config, struct buffer *out);
bool cache_description(uint64_t config, struct buffer *out);
