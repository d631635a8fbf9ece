/*
 * The kernel's PMUs, its sources of events, as sysfs describes them. `struct pmus` owns each PMU
 * and all its names. A PMU's aliases are read on first use, so the list belongs to one thread at a
 * time.
 */
#pragma once

#include "os/cpus.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"

/* On a hybrid processor, a hardware or cache event's config names its PMU from this bit up. */
enum { CONFIG_PMU_SHIFT = 32 };

struct pmu {
	const char *name;
	uint32_t type;
	bool core; /* it serves the generic hardware events */
	bool cpu_wide; /* it cannot follow a task */
	struct cpus cpus; /* empty if it opens on any */

	struct listing aliases; /* see pmu_read_aliases */
	bool aliases_read;
};

struct pmus {
	VEC(struct pmu) all;
	size_t cores; /* more than one on a hybrid processor */
	struct listing names;
};

/* Without sysfs there are none. Release *out in any case. */
MUST_USE struct error *pmus_read(const struct system *system, struct pmus *out);
void pmus_release(struct pmus *pmus);
/* These return NULL if there is none. */
struct pmu *pmus_find(const struct pmus *pmus, const char *name);
struct pmu *pmus_find_type(const struct pmus *pmus, uint32_t type);

/* Whether `typed` names the PMU: "imc", "uncore_imc" and "*imc*" all name "uncore_imc_0". */
bool pmu_matches(const struct pmu *pmu, const char *typed);
/* The length of the name without the number of an uncore box: that of "uncore_imc_0" less "_0". */
size_t pmu_stem_length(const struct pmu *pmu);

/* Whether both are cores, or boxes of one unit: only then do their counts add up. */
bool pmu_same_kind(const struct pmu *a, const struct pmu *b);
/* Whether it writes a trace to a buffer of its own, and takes no samples. */
bool pmu_writes_trace(const struct pmu *pmu);
/* Whether it accepts any precision and gives none, as Arm's cores do. */
bool pmu_ignores_precision(const struct pmu *pmu);
/* Whether it is one of AMD's two for Instruction-Based Sampling. */
bool pmu_is_ibs(const struct pmu *pmu);
/* The PMU that serves the event, or NULL. AMD's cores hand precise events on to IBS. */
const struct pmu *pmus_find_server(const struct pmus *pmus, const struct event_attr *attr);

/* Fills `aliases` with the names of the PMU's events. */
MUST_USE struct error *pmu_read_aliases(const struct system *system, struct pmu *pmu);
/* Sets *out to the alias as sysfs spells it, whatever the case of `typed`, or to NULL. */
MUST_USE struct error *pmu_find_alias(const struct system *system, struct pmu *pmu,
				      const char *typed, const char **out);

/* Where a term's value goes. */
struct pmu_format {
	unsigned word; /* 0 for config, 1 for config1... */
	uint64_t mask;
};

enum { CONFIG_WORDS = 5 };

/* False if the PMU has no such term. */
MUST_USE bool pmu_format(const struct system *system, const struct pmu *pmu, const char *term,
			 struct pmu_format *out);
