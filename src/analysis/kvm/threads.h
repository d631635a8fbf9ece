/*
 * The threads that KVM's events tell of, and where each one's time has gone. They are entries of a
 * thread table, which owns them, and only one thread at a time may use it.
 */
#pragma once

#include "analysis/kvm/events.h"
#include "timing/thread_table.h"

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

/* What has happened since the vCPU left the guest. Zero while it is inside, or nothing is known. */
struct kvm_exit {
	bool is_halt, woken, went_to_user;
	uint64_t halted;
	uint64_t reading_since; /* from when a read that is told next would count */
};

struct kvm_thread {
	struct tracked_thread base; /* its span is an exit or an access, whichever is counted */
	char name[16];
	const char *name_source; /* only compared */
	bool is_vcpu, is_vhost;
	bool is_numbered; /* by an event, not by its name */
	uint64_t vcpu; /* its number, or VCPU_UNKNOWN */
	uint64_t count; /* of threads: ended ones that are alike become one */
	struct kvm_times times, times_before; /* in all, and before the current interval */

	enum kvm_use place; /* of a vCPU */
	uint64_t placed_since;
	uint64_t presumed; /* the kernel's time up to there that no event has ended yet */
	struct kvm_exit exit;
};

void kvm_thread_rename(struct kvm_thread *thread, struct bytes name);
/* The process whose guest the thread serves, if it serves one. */
int32_t kvm_thread_owner(const struct thread_table *threads, const struct kvm_thread *thread);
/* Drops or merges the threads that ended before `time`, so that a live count stays small. */
MUST_USE struct error *kvm_threads_shrink(struct thread_table *threads, uint64_t time);
