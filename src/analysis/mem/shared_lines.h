/*
 * The cache lines that CPUs take from each other, with who touched which bytes of them. A line is
 * of the kernel, of one process, or of memory that processes share. The result owns its lines and
 * borrows the pipeline, on whose thread it is made; after that, any thread may read it.
 */
#pragma once

#include "analysis/mem/access_profile.h"
#include "analysis/mem/shared_memory.h"
#include "perfdata/numa.h"
#include "resolve/data_types.h"

struct sharing_query {
	struct access_query accesses;
	uint64_t contended; /* the counters that lines are chosen and ordered by */
	unsigned line_size;
	bool show_all;
};

/* Why a contended load had to fetch its line, as far as the sampled writes tell. */
enum sharing {
	SHARING_UNKNOWN, /* no write of another thread was sampled */
	SHARING_FALSE, /* others wrote only other data of the line */
	SHARING_TRUE, /* another wrote this very data */
	SHARING_KINDS
};

enum load_kind { LOAD_REMOTE, LOAD_LOCAL, LOAD_UNCONTENDED, LOAD_KINDS };

/* Of a line, or of one of its rows. */
struct line_figures {
	struct coherence_counts counts;
	uint64_t sharing[SHARING_KINDS]; /* of the loads that the query counts as contended */
	uint64_t loads[LOAD_KINDS], cycles[LOAD_KINDS];
	uint64_t physical_lines;
	const char *memory_nodes; /* "0-1", or NULL */
};

struct node_use {
	int32_t node;
	struct cpus cpus;
	uint64_t contended, stores;
};

struct row_graph {
	const struct report_table *table;
	const struct report_row *row;
};

struct line_row {
	struct line_figures figures;
	uint64_t offset, ip, contended, cpu_count;
	struct task_id task;
	const char *comm;
	const struct cell *symbol, *dso, *source; /* NULL unless the query has them */
	struct data_place data;
	VEC(struct node_use) nodes; /* rising */
	VEC(struct row_graph) graphs; /* one for each event that has any */
};

struct shared_line {
	struct line_figures figures;
	uint64_t index, address, contended; /* the address is that of its first owner */
	int32_t owner;
	bool between_processes;
	const char *variables; /* "a, b", or else the types, or the mapping; NULL if unknown */
	VEC(struct line_row) rows; /* by offset */
};

struct shared_lines {
	const struct sharing_query *query;
	const struct recording *recording;
	struct coherence_counts all, shared; /* the second are of lines with any contended load */
	uint64_t shared_count;
	VEC(struct shared_line) shown; /* the most contended first */

	struct access_profile profile;
	struct shared_memory memory;
	struct numa_nodes nodes;
	struct data_types types;
	struct arena arena;
};

/* Runs the pipeline. The zeroed *out must not move, and is released even after an error. */
MUST_USE struct error *shared_lines_find(struct pipeline *pipeline,
					 const struct sharing_query *query, struct notes *notes,
					 struct shared_lines *out);
void shared_lines_release(struct shared_lines *lines);

/* "false", "true", "both" or "unknown"; NULL without contended loads. */
const char *sharing_verdict(const struct line_figures *figures);
