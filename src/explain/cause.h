/*
 * The cause of a failure and its cure, each a sentence or two. A cause is a plain value with
 * nothing to free. These functions keep no state, so any thread may call them; some open events of
 * their own for a moment, to tell one cause from another.
 */
#pragma once

#include <errno.h>

#include "explain/facts.h"
#include "explain/failure.h"

enum { CAUSE_BYTES = 320 };

struct cause {
	const char *what; /* such as "not available here" */
	char why[CAUSE_BYTES], cure[CAUSE_BYTES];
	bool silent; /* the event opened and had a counter, but gave nothing */
};

/*
 * These return true, so that a diagnosis can end with `return cause_why(...) && cause_cure(...)`.
 */
bool cause_write(char text[static CAUSE_BYTES], const char *format, ...) PRINTF_LIKE(2, 3);
#define cause_why(cause, ...) cause_write((cause)->why, __VA_ARGS__)
#define cause_cure(cause, ...) cause_write((cause)->cure, __VA_ARGS__)

/* The error's first line is why, and its last the cure. */
struct cause cause_from_error(const struct error *error);
struct cause cause_of_open(const struct system *system, const struct failed_open *failure);
struct cause cause_of_map(const struct system *system, int code, size_t ring_size, size_t rings);
struct cause cause_of_hidden_kernel(const struct system *system);
/* The event opened and should have counted, but gave nothing or no branch records. */
struct cause cause_of_silence(const struct system *system, const struct event_attr *attr);
/* The event's PMU is one of which pmu_ignores_precision holds. */
struct cause cause_of_ignored_precision(void);
/* The event was enabled, but never got a hardware counter. */
struct cause cause_of_no_counter(const struct system *system, size_t group_size);

/* Whether permission, or the system call itself, is what was lacking. */
static inline bool failure_is_refusal(const struct failed_open *failure)
{
	return failure->code == EACCES || failure->code == EPERM || failure->code == ENOSYS;
}

/* For the diagnoses in this folder. */
bool diagnose_refusal(const struct system *system, const struct machine_facts *facts,
		      const struct failed_open *failure, struct cause *out);
void cure_paranoia(const struct machine_facts *facts, int level, struct cause *out);
