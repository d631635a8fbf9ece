/* The cause of a failure and its cure, each a sentence or two. */
#pragma once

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

/* For the diagnoses in this folder. */
bool diagnose_refusal(const struct system *system, const struct facts *facts,
		      const struct failed_open *failure, struct cause *out);
void cure_paranoia(const struct facts *facts, int level, struct cause *out);
