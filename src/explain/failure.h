/*
 * Errors and notes about events that would not open or count, worded from cause.h. The caller frees
 * the errors. These functions keep no state, so any thread may call them.
 */
#pragma once

#include "base/notes.h"
#include "capture/opened_events.h"

struct failed_open {
	const char *name;
	const struct event_attr *attr; /* as last tried */
	struct event_scope scope;
	int code; /* errno, positive */
	size_t descriptors; /* how many the whole job needs, or 0 if unknown */
};

/* These may open events of their own, to tell one cause from another. */
RETURNS_ERROR struct error *explain_open(const struct system *system,
					 const struct failed_open *failure);
/* `ring_size` is the bytes of each of `rings` rings. */
RETURNS_ERROR struct error *explain_map(const struct system *system, int code, size_t ring_size,
					size_t rings);
/* The kernel refused the filter with the errno value `code`. */
RETURNS_ERROR struct error *explain_filter(const char *event_name, const char *filter, int code);

/*
 * For events of which all must open: the error of the first that did not, or else notes on what the
 * kernel changed. `verb` is "sampled" or "counted".
 */
MUST_USE struct error *explain_opened(const struct opened_events *events, const char *verb,
				      struct notes *notes);

/* Notes, for work that goes on. */

/* The events were kept to user space, because the kernel refused more. */
void explain_user_only(const struct system *system, struct notes *notes);
/* Kernel addresses are hidden from this user. */
void explain_hidden_kernel(const struct system *system, struct notes *notes);
/* The event opened, and a workload ran, yet it gave no counts or no branch records. */
void explain_silent(const struct system *system, const char *name, const struct event_attr *attr,
		    struct notes *notes);
