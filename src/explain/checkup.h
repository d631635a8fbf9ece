/*
 * Tries each thing that a profiler may want from this machine, for `doctor`. A new check is one row
 * of the table in checkup.c. The result is a plain value with nothing to free. The trials run on
 * the calling thread.
 */
#pragma once

#include "explain/cause.h"

enum { MOST_FINDINGS = 24 };

struct checkup_finding {
	const char *name; /* stable, for programs */
	const char *title, *use;
	bool works;
	struct cause cause; /* if it does not */
};

struct checkup {
	char kernel[128];
	struct machine_facts facts;
	struct checkup_finding findings[MOST_FINDINGS];
	size_t count;
};

void checkup_run(const struct system *system, struct checkup *out);
/* No PMU samples loads and stores. */
struct cause cause_of_no_memory_events(const struct system *system);
