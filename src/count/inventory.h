/*
 * The events and metrics that `list` shows, and whether each opens here. The caller releases the
 * inventory, whose texts last as long as the event list. Events are tried on the calling thread,
 * which must have the list to itself.
 */
#pragma once

#include "base/notes.h"
#include "events/catalog.h"

/* Beside the catalog's kinds. */
enum { ITEM_METRIC = CATALOG_KINDS, ITEM_METRIC_GROUP, ITEM_FORM, ITEM_KINDS };

enum availability { NOT_TRIED, OPENS, DOES_NOT_OPEN };

struct inventory_item {
	unsigned kind;
	struct catalog_entry
		entry; /* a metric's `pmu` has its groups, and `encoding` its formula */
	enum availability availability;
};

struct inventory_query {
	char **words; /* kinds, PMUs and patterns; ends with NULL. None means everything. */
	const char *pmu; /* only this one, or NULL */
	bool with_encodings, with_deprecated;
};

struct inventory {
	VEC(struct inventory_item) items; /* by kind */
};

/* Texts are in the list's arena. Release *out in any case. */
MUST_USE struct error *inventory_take(struct event_list *list, const struct inventory_query *query,
				      struct inventory *out, struct notes *notes);
DEFINE_RELEASE(inventory, vec, items)
/* Case does not matter. A word without wildcards may stand anywhere in the name, which may be NULL.
 */
bool name_matches_word(const char *name, const char *word);
