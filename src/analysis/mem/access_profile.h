/*
 * A profile that keeps apart all that tells memory accesses apart. Each is a sort key whose cells
 * hold the bare number, so names, filters and call graphs are those of any report. It owns the
 * profile and borrows the pipeline, on whose thread it is made.
 */
#pragma once

#include "analysis/mem/coherence.h"
#include "analysis/report/report.h"

/* What the rows of a cache line go by, beside the offset. */
enum { COALESCE_PID = 1, COALESCE_TID = 2, COALESCE_IADDR = 4, COALESCE_DSO = 8 };

struct access_query {
	unsigned coalesce;
	bool no_source;
	struct graph_query graph;
};

/* Samples that are alike. */
struct sampled_access {
	const struct named_tally *tally;
	uint64_t samples, counters, latency;
	uint64_t address, physical_address, ip;
	struct task_id task;
	int32_t owner; /* of the address: the process, or OWNER_KERNEL */
	uint32_t cpu;
	struct dso_offset data, code;
	uint64_t mapping_start; /* of the data */
};

enum { OWNER_KERNEL = -1 };

struct access_profile {
	struct query all, rows;
	struct named_profile named;
	struct report graphs; /* by the keys of `rows` */
};

/* Runs the pipeline. The zeroed *out must not move, and is released even after an error. */
MUST_USE struct error *access_profile_make(struct pipeline *pipeline,
					   const struct access_query *query, struct notes *notes,
					   struct access_profile *out);
struct sampled_access access_profile_read(const struct access_profile *profile,
					  const struct named_tally *tally);
/* For "symbol", "dso" or "srcline"; NULL if the query leaves it out. */
const struct cell *access_profile_cell(const struct access_profile *profile,
				       const struct named_tally *tally, const char *key);
/* Fills `graphs`. `context_of` is as for report_narrow. */
MUST_USE struct error *access_profile_narrow(struct access_profile *profile,
					     struct pipeline *pipeline, uint32_t *context_of);
void access_profile_release(struct access_profile *profile);
