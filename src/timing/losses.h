/*
 * When each CPU's ring was full. A LOST record is written once there is room again, so it tells
 * of a loss that began at that CPU's record before. By then events on other CPUs have gone by: a
 * reader that can start again keeps the losses for its second pass.
 *
 * The holder releases them, and only one thread at a time may use them.
 */
#pragma once

#include "base/error.h"
#include "base/vec.h"

struct loss {
	uint64_t end, start;
};

struct cpu_losses {
	uint64_t last, before_last; /* the times of its records */
	VEC(struct loss) list; /* rising */
};

/* A zeroed one knows of none. Records are told in time order. */
struct losses {
	VEC(struct cpu_losses) cpus;
	bool any;
	bool complete; /* the same records are going by for a second time */
};

/* The slow path of losses_see. */
MUST_USE struct error *losses_see_any(struct losses *all, uint32_t cpu, uint64_t time,
				      bool is_lost);
/* After the last record. `at_end`: more was lost than LOST records tell of, on unknown CPUs. */
MUST_USE struct error *losses_complete(struct losses *all, bool at_end);
/* Whether records between the two times may be missing. */
bool lost_on_cpu(const struct losses *all, uint32_t cpu, uint64_t from, uint64_t to);
bool lost_on_any_cpu(const struct losses *all, uint64_t from, uint64_t to);
/* Keeps what is needed to judge times that reach up to now. */
void losses_forget(struct losses *all);
void losses_release(struct losses *all);

static inline MUST_USE struct error *losses_see(struct losses *all, uint32_t cpu, uint64_t time,
						bool is_lost)
{
	if (UNLIKELY(is_lost || cpu >= all->cpus.count))
		return losses_see_any(all, cpu, time, is_lost);
	all->cpus.items[cpu].before_last = all->cpus.items[cpu].last;
	all->cpus.items[cpu].last = time;
	return NULL;
}
