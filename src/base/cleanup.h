/*
 * Local variables that release what they own when they go out of scope, which lets TRY return from
 * anywhere. Always initialise them. TAKE moves ownership out of one.
 */
#pragma once

#include <stdlib.h>
#include <unistd.h>

/* Clang 14 takes a variable that exists only for its cleanup for unused. */
#define CLEANUP(function) __attribute__((cleanup(function), unused))

static inline void cleanup_memory(void *variable)
{
	free(*(void **)variable);
}

static inline void cleanup_descriptor(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}

#define AUTO_FREE CLEANUP(cleanup_memory)
#define AUTO_CLOSE CLEANUP(cleanup_descriptor)

/* After DEFINE_AUTO(thing), `AUTO(thing) *x = NULL;` is passed to thing_free at scope's end. */
#define DEFINE_AUTO(type)                                         \
	static inline void cleanup_##type(struct type **variable) \
	{                                                         \
		if (*variable)                                    \
			type##_free(*variable);                   \
	}
#define AUTO(type) CLEANUP(cleanup_##type) struct type

/* `SCOPED(thing) x = { 0 };` holds the struct itself, and ends with thing_release(&x). */
#define SCOPED(type) CLEANUP(type##_release) struct type

/* Lets SCOPED(type) release a struct that owns one thing: a `struct part`, in `field`. */
#define DEFINE_RELEASE(type, part, field)                     \
	static inline void type##_release(struct type *whole) \
	{                                                     \
		part##_release(&whole->field);                \
	}

/* Moves ownership out of a variable. */
#define TAKE(pointer)                           \
	({                                      \
		__auto_type taken_ = (pointer); \
		(pointer) = NULL;               \
		taken_;                         \
	})

static inline int take_descriptor(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}
