/*
 * Follows every vCPU through its exits, in time order. An exit lasts from kvm_exit to the same
 * thread's next kvm_entry, unless records between the two may have been lost.
 *
 * The caller holds and releases a struct kvm_stat, which must not move once begun, and calls from
 * one thread. The query and the pipeline outlive it.
 */
#pragma once

#include "analysis/kvm/threads.h"
#include "timing/spans.h"

enum { MOST_SLOW_EXITS = 100 };

enum kvm_order {
	ORDER_COUNT,
	ORDER_MEAN,
	ORDER_TOTAL,
	ORDER_LEAST,
	ORDER_MOST,
	ORDER_P99,
	ORDER_NAME
};

struct kvm_query {
	enum kvm_subject subject;
	enum kvm_order order;
	struct ranges pids; /* empty for all */
	uint64_t vcpu; /* VCPU_UNKNOWN for all */
	uint64_t slow_us; /* list the exits that take longer; 0 for none */
};

struct slow_exit {
	uint64_t time, duration, vcpu;
	int32_t pid;
	uint64_t key[SPAN_KEY_WORDS];
};

/*
 * Of the whole run, or of an interval. A key is a reason's number or an address, and whether it is
 * written.
 */
struct kvm_tally {
	uint64_t start; /* 0 until a guest has done something */
	struct span_sums sums; /* marked: it went to user space */
	uint64_t unfinished, broken; /* left out: its thread ended; records are missing */
	VEC(struct slow_exit) slow; /* the first MOST_SLOW_EXITS */
	uint64_t slow_count;
};

enum { TALLY_WHOLE, TALLY_INTERVAL, TALLIES };

struct kvm_stat {
	const struct kvm_query *query;
	bool has_intervals;
	struct kvm_events events;
	struct span_tracker tracker; /* of struct kvm_thread */
	struct kvm_tally tallies[TALLIES];
};

/*
 * The pipeline was opened with ordered_events_prepare. Set `query` and `has_intervals`, and perhaps
 * `tracker.losses` from an earlier pass.
 */
MUST_USE struct error *kvm_stat_begin(struct kvm_stat *stat, const struct pipeline *pipeline);
/* Takes in what the pipeline has, and brings all times up to its last record. */
MUST_USE struct error *kvm_stat_read(struct kvm_stat *stat, struct pipeline *pipeline);
MUST_USE struct error *kvm_stat_next_interval(struct kvm_stat *stat);
void kvm_stat_release(struct kvm_stat *stat);

/* In vcpus.c. The first connects the reader and the tracker to the threads' accounts. */
void kvm_follow_vcpus(struct kvm_stat *stat);
void kvm_catch_up(struct kvm_stat *stat, struct kvm_thread *thread);

static inline bool kvm_selects(const struct kvm_query *query, const struct kvm_thread *vcpu)
{
	return filter_takes_number(&query->pids, (uint32_t)vcpu->base.task.pid) &&
	       (query->vcpu == VCPU_UNKNOWN || query->vcpu == vcpu->vcpu);
}

/* Otherwise the kernel's time and the VMM's are known only as a sum. */
static inline bool kvm_knows_vmm(const struct kvm_events *events)
{
	return kvm_holds(events, KVM_GOES_TO_USER) &&
	       (kvm_holds(events, KVM_LOADS_FPU) || kvm_holds(events, KVM_CALLS_IOCTL));
}

/* Otherwise all of an exit for a halt counts as halted. */
static inline bool kvm_knows_halts(const struct kvm_events *events)
{
	return kvm_holds(events, KVM_GOES_TO_USER) && kvm_holds(events, KVM_WAKES);
}
