/*
 * What this machine says about KVM, its guests, and the vhost workers that do their I/O. The
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "os/process.h"

bool kvm_is_loaded(const struct system *system);

enum guest_sighting {
	GUEST_ABSENT,
	GUEST_RUNNING,
	GUEST_HIDDEN /* from this user, if there is one */
};

/* Whether any of the threads' processes has a vCPU. */
enum guest_sighting kvm_look_for_guest(const struct system *system,
				       const struct thread_list *threads);

/* The thread that a worker named "vhost-TID" serves; 0 for any other name. */
int32_t vhost_owner(const char *name);
/* Whether a kernel of this release, or NULL, runs vhost workers as threads of the VMM's process. */
bool vhost_works_in_owner(const char *release);
/* Appends the workers that serve any of `owners`, and are processes of their own. */
MUST_USE struct error *vhost_list_workers(const struct system *system,
					  const struct thread_list *owners,
					  struct thread_list *out);
