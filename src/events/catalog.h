/*
 * Every event that has a name on this machine, for `list` and for suggestions. A zeroed catalog is
 * empty. Its texts belong to the event_list that filled it, and it is filled on that list's thread.
 */
#pragma once

#include "events/events.h"

enum catalog_kind {
	CATALOG_HARDWARE,
	CATALOG_SOFTWARE,
	CATALOG_TOOL,
	CATALOG_CACHE,
	CATALOG_PMU,
	CATALOG_VENDOR,
	CATALOG_TRACEPOINT,
	CATALOG_KINDS,
};

/* Texts are in the list's arena. Only `name` is never NULL. */
struct catalog_entry {
	enum catalog_kind kind;
	const char *name, *alias;
	const char *pmu; /* numbered boxes have one entry, without the number */
	const char *description, *encoding;
	/* Only the vendors' tables give the rest. */
	const char *topic, *details, *scale, *threshold;
	const char *core; /* the kind that it is for, if there are several */
	const char *on_one_pmu; /* event text for the first box or the one kind of core */
	bool deprecated;
};

struct catalog {
	VEC(struct catalog_entry) entries;
};

MUST_USE struct error *catalog_add(struct catalog *catalog, struct event_list *list,
				   enum catalog_kind kind);
DEFINE_RELEASE(catalog, vec, entries)
