/*
 * The terms that any event takes, such as period=N: they say how it is used, and not what it
 * counts. The table is constant, and a use borrows all that it points to, for one thread.
 */
#pragma once

#include "events/events.h"
#include "events/syntax.h"

struct setting_use {
	const char *text; /* that the term stands in, for errors */
	const struct event_term *term;
	struct event *event;
	struct arena *arena; /* of the event's list */
};

struct event_setting {
	const char *name;
	MUST_USE struct error *(*apply)(const struct setting_use *use);
	bool is_switch; /* it may go without a value */
	bool hides_pmu_terms; /* otherwise a PMU's own field or event of that name comes first */
};

/* It ends with an empty row. */
extern const struct event_setting event_settings[];

/* NULL if there is none. */
const struct event_setting *event_setting_named(const char *name);
MUST_USE struct error *event_setting_apply(const struct event_setting *setting,
					   const struct setting_use *use);

/* The value of any term. One without a value means 1. */
MUST_USE struct error *term_number(const char *text, const struct event_term *term, uint64_t least,
				   uint64_t most, uint64_t *out);
