/*
 * The cause of a failure and its cure, each a sentence or two. A cause is a plain value with
 * nothing to free. These functions keep no state, so any thread may call them; some open events of
 * their own for a moment, to tell one cause from another.
 */
#pragma once

#include <errno.h>

#include "explain/facts.h"
#include "explain/failure.h"

struct cause {
	const char *what; /* such as "not available here" */
	char why[320], cure[320];
};

/* Both return true, for a diagnosis to end with. */
bool cause_why(struct cause *cause, const char *format, ...) PRINTF_LIKE(2, 3);
bool cause_cure(struct cause *cause, const char *format, ...) PRINTF_LIKE(2, 3);

/* The error's first line is why, and its last the cure. */
struct cause cause_from_error(const struct error *error);
struct cause cause_of_open(const struct system *system, const struct failed_open *failure);
struct cause cause_of_map(const struct system *system, int code, size_t ring_size, size_t rings);
struct cause cause_of_hidden_kernel(const struct system *system);
/* The event opened and should have counted, but gave nothing or no branch records. */
struct cause cause_of_silence(const struct system *system, const struct event_attr *attr);
/* The event was enabled, but never got a hardware counter. */
struct cause cause_of_no_counter(const struct system *system, size_t group_size);

/* Whether permission, or the system call itself, is what was lacking. */
static inline bool failure_is_refusal(const struct failed_open *failure)
{
	return failure->code == EACCES || failure->code == EPERM || failure->code == ENOSYS;
}

/* For the diagnoses in this folder. */
bool diagnose_refusal(const struct system *system, const struct facts *facts,
		      const struct failed_open *failure, struct cause *out);
void cure_paranoia(const struct facts *facts, int level, struct cause *out);
