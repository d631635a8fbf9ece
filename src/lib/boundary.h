/*
 * Where the library meets its caller: errors, options, notes and the rule about fork. Each handle
 * owns an opener. The other functions keep no state, so any thread may call them.
 */
#pragma once

#include <tacho.h>

#include "base/notes.h"
#include "capture/target.h"
#include "events/events.h"

/* The public type is only ever another name for the inner one. */
static inline struct tacho_error *published(struct error *error)
{
	return (struct tacho_error *)error;
}

/* TRY and TRY_ALLOC, for a function of tacho.h. */
#define TRY_PUBLIC(call)                            \
	do {                                        \
		struct error *failure_ = (call);    \
		if (UNLIKELY(failure_))             \
			return published(failure_); \
	} while (0)
#define TRY_PUBLIC_ALLOC(result) TRY_PUBLIC((result) ? NULL : error_no_memory())

/* The size that options had when `field` was their last. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies the options of an older or newer caller, or NULL, into the zeroed *out of `size` bytes. */
MUST_USE struct error *options_accept(const void *given, size_t oldest_size, void *out,
				      size_t size);

struct system embedded_system(void);
MUST_USE struct error *target_of_scope(const struct system *system, uint64_t scope,
				       struct target *out);
/* After opening: an event that could only give a false zero is an error. */
MUST_USE struct error *refuse_blinded(const struct event_list *list);

/* All the notes, with their further lines indented. `text` holds the result. */
const char *notes_as_text(const struct notes *notes, struct buffer *text);

/* Tells the process that opened a handle from its forked children, without a system call. */
struct opener {
	pid_t *pid; /* on a page that a child finds zeroed */
	bool wiped; /* else, before Linux 4.14, it has to be compared */
};

MUST_USE struct error *opener_init(struct opener *opener);
void opener_release(struct opener *opener);

static inline bool opener_is_here(const struct opener *opener)
{
	return LIKELY(opener->wiped) ? *opener->pid != 0 : opener->pid && *opener->pid == getpid();
}

RETURNS_ERROR struct error *error_in_child(void);
RETURNS_ERROR struct error *error_null(const char *parameter);

#define CHECK_GIVEN(pointer) (LIKELY(pointer) ? NULL : error_null(#pointer))
/* Every kind of handle has an `opener`. */
#define IS_USABLE(handle) LIKELY((handle) && opener_is_here(&(handle)->opener))
#define CHECK_HANDLE(handle) \
	(IS_USABLE(handle) ? NULL : (handle) ? error_in_child() : error_null(#handle))
