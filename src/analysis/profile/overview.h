/*
 * What a reader needs in order to make sense of a profile's numbers: what was watched, for how
 * long, and how busy the CPUs were. view/report/overview.h shows it. It owns only its list of CPUs,
 * and is made on the pipeline's thread after the run.
 */
#pragma once

#include "analysis/profile/profile.h"
#include "perfdata/cpu_use.h"

/* In seconds, summed over CPUs. */
struct cpu_time {
	double in[CPU_DOMAINS]; /* CPU_DOMAIN_OTHER is what a hypervisor took away */
	double busy, all;
};

struct overview {
	const struct pipeline *pipeline;
	const struct recording *recording;
	const struct event_totals *totals; /* by event */
	enum recorded_scope scope;
	uint64_t recorded_ns; /* for how long the events were on; 0 if unknown */
	uint64_t sampled_ns; /* from the first sample to the last */
	struct cpus cpus; /* those that `time` is of; none if it is unknown */
	struct cpu_time time;
	bool too_short; /* for the kernel's ticks: `time` means nothing */
	bool is_part; /* the samples are from only a part of the recorded time */
};

/* Once the pipeline has run. It and `totals`, such as a named profile's, outlive the overview. */
MUST_USE struct error *overview_make(const struct pipeline *pipeline,
				     const struct event_totals *totals, struct overview *out);
void overview_release(struct overview *overview);

/* The event's total for each second that the CPUs were busy; 0 where that is unknown, or idle. */
double overview_busy_rate(const struct overview *overview, uint32_t event);
/* The period that the event was told to have, if the samples do add up to that; else 0. */
uint64_t overview_fixed_period(const struct overview *overview, uint32_t event);

/* All notes on a profile: those about its samples as a whole, then those of explain_caveats. */
void overview_explain(const struct overview *overview, struct notes *notes);
