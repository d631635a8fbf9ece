/*
 * The tracepoints that `kvm stat` reads, and the names of the exit reasons in them. A struct
 * kvm_stat owns these, and they are used by the thread whose turn it is to take events.
 */
#pragma once

#include "analysis/pipeline/ordered_events.h"
#include "base/map.h"
#include "base/textset.h"

/* What is counted. */
enum kvm_subject { KVM_EXITS, KVM_MMIO, KVM_PORTS, KVM_MSRS, KVM_SUBJECTS };

static inline const char *kvm_subject_name(enum kvm_subject subject)
{
	return (const char *const[]){ "vmexit", "mmio", "ioport", "msr" }[subject];
}

/* What a tracepoint tells, and its values. */
enum kvm_action {
	KVM_NAMES_CHILD = 1, /* its name */
	KVM_LOADS_FPU, /* whether the guest's, as the VMM goes back into the kernel */
	KVM_CALLS_IOCTL, /* the request */
	KVM_GOES_TO_USER, /* the reason, and errno */
	/* Only a vCPU does these. */
	KVM_ENTERS, /* the vCPU's number */
	KVM_LEAVES, /* two that tell reasons apart */
	KVM_WAKES, /* for how long it was halted */
	KVM_WAITS, /* on arm64: whether by WFE, as a guest does that spins on a lock */
	KVM_ACCESSES, /* the address, port or register, and whether it is written */
	KVM_EMULATES_MMIO, /* the address, and the type */
};

#define VCPU_UNKNOWN NO_TRACEPOINT_VALUE

struct kvm_events {
	struct ordered_events reader;
	MAP(uint32_t) reason_of_code;
	struct textset reasons;
	VEC(bool) is_halt; /* by reason */
};

/* Set the reader's `context` and `take`. Fails if the recording cannot answer. */
MUST_USE struct error *kvm_events_open(struct kvm_events *events, const struct pipeline *pipeline,
				       enum kvm_subject subject);
void kvm_events_release(struct kvm_events *events);

/* The number of an exit's reason, or KEY_NONE without memory. */
uint32_t kvm_reason_of(struct kvm_events *events, const struct ordered_event *exit);
/* The same for an exit that a later event shows to be a WFE. */
uint32_t kvm_reason_of_spin(struct kvm_events *events);

static inline bool kvm_holds(const struct kvm_events *events, enum kvm_action action)
{
	return events->reader.actions & BIT(action);
}
