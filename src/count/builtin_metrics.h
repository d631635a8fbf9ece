/*
 * The metrics that tacho knows by name, such as instructions per cycle. A new one is one row of a
 * constant table, which any thread may read.
 */
#pragma once

#include "os/pmus.h"

/* Several may share a name: the first whose events exist here is used. */
struct metric_definition {
	const char *name, *alias;
	const char *group, *unit; /* a user's own metric has no group */
	const char *formula; /* it is shown beside its first event */
	const char *description;
	unsigned decimals;
	bool automatic; /* shown whenever its events happen to be counted */
	const char *leader; /* an event that must lead its events, if it exists */
	const char *parent; /* the top-down share that it is a part of, or NULL */
	bool planned; /* its events come from the event plan, as those of every vendor's metric do
		       */
	const struct pmu *core; /* the one kind of core that it is for, or NULL */
	const struct vendor_metric *vendor; /* or NULL */
};

/* Ends with a NULL name. */
extern const struct metric_definition builtin_metrics[];
