/*
 * When each CPU's ring was full. A LOST record is written once there is room again, so it tells
 * of a span that began at that CPU's record before.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct lost_span {
	uint64_t end, start;
};

struct cpu_losses {
	uint64_t last, before_last; /* the times of its records */
	VEC(struct lost_span) spans; /* rising */
};

/* A zeroed one knows of none. Records are told in time order. */
struct lost_spans {
	VEC(struct cpu_losses) cpus;
	bool any;
	bool complete; /* the same records are going by for a second time */
};

MUST_USE struct error *lost_spans_see(struct lost_spans *all, uint32_t cpu, uint64_t time,
				      bool is_lost);
/* After the last record. `at_end`: more was lost than LOST records tell of, on unknown CPUs. */
MUST_USE struct error *lost_spans_complete(struct lost_spans *all, bool at_end);
/* Whether records between the two times may be missing. */
bool lost_on_cpu(const struct lost_spans *all, uint32_t cpu, uint64_t from, uint64_t to);
bool lost_on_any_cpu(const struct lost_spans *all, uint64_t from, uint64_t to);
/* Keeps what is needed to judge times that reach up to now. */
void lost_spans_forget(struct lost_spans *all);
void lost_spans_release(struct lost_spans *all);
