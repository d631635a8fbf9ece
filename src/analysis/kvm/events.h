/* What KVM's tracepoints, and the records around them, say about a thread. */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/textset.h"
#include "tracefmt/formats.h"

/* What is counted. */
enum kvm_subject { KVM_EXITS, KVM_MMIO, KVM_PORTS, KVM_MSRS, KVM_SUBJECTS };

static inline const char *kvm_subject_name(enum kvm_subject subject)
{
	return (const char *const[]){ "vmexit", "mmio", "ioport", "msr" }[subject];
}

enum kvm_step {
	STEP_IGNORED,
	STEP_RUNS, /* any other sample */
	STEP_SWITCH_IN,
	STEP_SWITCH_OUT,
	STEP_PREEMPTED,
	STEP_FORK,
	STEP_END,
	STEP_LOST,
	STEP_NAMES_CHILD, /* value: its tid */
	STEP_RUN_CALL, /* the VMM goes back into the kernel */
	STEP_TO_USER,
	/* Only a vCPU takes these. */
	STEP_ENTRY, /* value: the vCPU's number */
	STEP_EXIT, /* value: what tells reasons apart */
	STEP_WAKEUP, /* value: for how long it was halted */
	STEP_ACCESS, /* value: the address, port or register; it lasts until the next entry */
	STEP_ACCESS_DONE, /* the same; it has lasted since the exit */
	STEP_KINDS,
};

#define VCPU_UNKNOWN UINT64_MAX

/* Its pointers last as long as the visit's slice. */
struct kvm_event {
	uint64_t time, value;
	struct task_id task;
	uint32_t cpu, event;
	enum kvm_step step;
	bool flag; /* an access writes; a vCPU goes to user space in order to halt */
	const char *comm;
	struct bytes raw;
};

/* Which steps a recording holds, and what its exit reasons are called. */
struct kvm_events {
	struct kvm_decoder *decoders; /* by event */
	bool holds[STEP_KINDS];

	struct keyset codes;
	VEC(uint32_t) reason_of_code;
	struct textset reasons;
	VEC(bool) is_halt; /* by reason */
};

/* Fails if the recording cannot answer. */
MUST_USE struct error *kvm_events_open(struct kvm_events *events, const struct recording *recording,
				       enum kvm_subject subject);
void kvm_events_release(struct kvm_events *events);

/* Any thread may call this. */
void kvm_event_read(const struct kvm_events *events, const struct sample_ctx *ctx,
		    struct kvm_event *out);
/* The number of an exit's reason, or KEY_NONE without memory. */
uint32_t kvm_reason_of(struct kvm_events *events, const struct kvm_event *exit);
/* For STEP_NAMES_CHILD. */
struct bytes kvm_child_name(const struct kvm_events *events, const struct kvm_event *event);
