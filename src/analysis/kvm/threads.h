/* The threads that KVM's events tell of, and where each one's time has gone. */
#pragma once

#include "analysis/kvm/events.h"

enum kvm_use {
	/* All of a vCPU's time is in one of these. */
	USE_GUEST,
	USE_KERNEL,
	USE_VMM,
	USE_HALTED,
	USE_UNKNOWN,
	USE_PARTS,
	USE_PREEMPTED = USE_PARTS, /* a part of the kernel's and the VMM's */
	USE_CPU,
	USE_KINDS,
};

struct kvm_times {
	uint64_t of[USE_KINDS];
};

enum scheduling { SCHEDULING_UNSEEN, SCHEDULING_ON, SCHEDULING_ASLEEP, SCHEDULING_PREEMPTED };

struct open_exit {
	bool is_open, is_halt, woken, went_to_user;
	uint32_t reason;
	uint64_t start, halted;
};

struct open_access {
	bool is_open, writes;
	uint64_t address;
	uint64_t start; /* while none is open: from when a read would count, or 0 */
};

struct kvm_thread {
	struct task_id task;
	char name[16];
	const char *name_source; /* only compared */
	bool is_vcpu, is_vhost, ended;
	bool is_numbered; /* by an event, not by its name */
	uint64_t vcpu; /* its number, or VCPU_UNKNOWN */
	uint64_t count; /* of threads: ended ones that are alike become one */
	struct kvm_times times, times_before; /* in all, and before the current interval */

	uint64_t last_time; /* of its last event */
	uint32_t last_cpu;
	enum scheduling scheduling;
	uint64_t scheduled_since;
	enum kvm_use place; /* of a vCPU */
	uint64_t placed_since;
	uint64_t presumed; /* the kernel's time up to there that no event has ended yet */
	struct open_exit exit;
	struct open_access access;
};

/* A zeroed one is empty. */
struct kvm_threads {
	VEC(struct kvm_thread) all;
	struct keyset tids;
	VEC(uint32_t) newest; /* beside the tids */
};

/* These two return NULL without memory. Threads move when one is added. */
struct kvm_thread *kvm_thread_of(struct kvm_threads *threads, struct task_id task);
/* For a thread that begins now. Its tid may have been another's. */
struct kvm_thread *kvm_thread_begin(struct kvm_threads *threads, struct task_id task);
void kvm_thread_rename(struct kvm_thread *thread, struct bytes name);
/* The process whose guest the thread serves, if it serves one. */
int32_t kvm_thread_owner(const struct kvm_threads *threads, const struct kvm_thread *thread);
/* Adds the pids of the processes that have a vCPU. */
MUST_USE bool kvm_threads_find_machines(const struct kvm_threads *threads, struct keyset *pids);
/* Drops or merges the threads that ended before `time`, so that a live count stays small. */
MUST_USE struct error *kvm_threads_shrink(struct kvm_threads *threads, uint64_t time);
void kvm_threads_release(struct kvm_threads *threads);
