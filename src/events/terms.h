/*
 * Encodes what stands between an event's slashes, as in "cpu/event=0x3c,period=1000/", into the
 * event. Texts that the event gains belong to the list, and the functions run on its thread.
 */
#pragma once

#include "events/events.h"
#include "events/syntax.h"

/*
 * Applies the terms, which are part of `text`. With a `pmu` they may name its aliases and formats.
 * For a term that does not exist, the error's system_code is ENOENT.
 */
MUST_USE struct error *terms_apply(struct event_list *list, const char *text,
				   struct term_list terms, struct pmu *pmu, struct event *event);
/* Makes a generic hardware or cache event one of that kind of core alone. */
MUST_USE struct error *terms_aim_at_core(struct event_list *list, struct pmu *pmu,
					 struct event *event);
