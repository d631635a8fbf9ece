/*
 * What `kvm stat` shows: the exits by kind, and an account of each virtual machine's time. The
 * caller releases a summary, whose texts belong to the struct kvm_stat and the pipeline. Make it
 * between two reads; then any thread may look at it.
 */
#pragma once

#include "analysis/kvm/stat.h"

struct duration_sum {
	uint64_t count, total, least, most, marked;
	uint64_t p99; /* within 1% */
};

/* Its texts are untrusted. */
struct kvm_row {
	const char *name;
	bool is_idle;
	struct duration_sum sum; /* marked: those that went to the VMM */
};

struct kvm_slow_row {
	const char *name;
	struct slow_exit exit;
};

/* A vCPU, or a machine's other threads of one name. */
struct kvm_worker {
	int32_t owner, tid;
	const char *name;
	bool is_vcpu, is_vhost;
	uint64_t vcpu, threads;
	struct kvm_times times;
};

struct kvm_machine {
	int32_t pid;
	const char *name;
	const struct kvm_worker *vcpus, *helpers;
	size_t vcpu_count, helper_count;
	struct kvm_times times; /* the sum of its vCPUs' */
	uint64_t other_cpu, vhost_cpu;
	bool knows_vhost;
};

struct kvm_summary {
	const struct kvm_query *query;
	bool is_interval;
	uint64_t duration;
	VEC(struct kvm_row) rows; /* the idle ones last */
	uint64_t count, overhead, idle; /* of all rows; the times of both sorts */
	uint64_t unfinished, broken;
	VEC(struct kvm_slow_row) slow;
	uint64_t slow_count;
	VEC(struct kvm_machine) machines;
	bool any_guest; /* even if the query selects none */
	bool knows_exits_to_vmm, knows_vmm, knows_halts, knows_spins, knows_cpu_time;

	VEC(struct kvm_worker) workers;
	struct arena arena;
};

/* It lasts until `stat` changes. */
MUST_USE struct error *kvm_summary_make(struct kvm_stat *stat, const struct pipeline *pipeline,
					bool of_interval, struct kvm_summary *out);
/* What the figures lack, and why. */
void kvm_summary_explain(const struct kvm_summary *summary, const struct kvm_stat *stat,
			 struct notes *notes);
void kvm_summary_release(struct kvm_summary *summary);

static inline uint64_t kvm_host_time(const struct kvm_times *times)
{
	return times->of[USE_KERNEL] + times->of[USE_VMM];
}

static inline uint64_t kvm_whole_time(const struct kvm_times *times)
{
	uint64_t sum = 0;

	for (size_t use = 0; use < USE_PARTS; use++)
		sum += times->of[use];
	return sum;
}
