/*
 * Typed growable arrays. A vector owns its array, but not what the items point to, and a zeroed one
 * is empty. Growing it moves the items. The macros take a pointer to the vector, and evaluate it
 * more than once; those that allocate yield false or NULL without memory. Many threads may read a
 * vector that none changes.
 */
#pragma once

#include <stdlib.h>
#include <string.h>

#include "base/cleanup.h"
#include "base/macros.h"

#define VEC(type)                        \
	struct {                         \
		__typeof__(type) *items; \
		size_t count, capacity;  \
	}

/* `items` is the address of the vector's pointer. */
MUST_USE bool vec_grow(void *items, size_t *capacity, size_t count, size_t more, size_t item_size);

/* Makes room for `more` items beyond the count. */
#define vec_reserve(vec, more)                                           \
	(LIKELY((vec)->capacity - (vec)->count >= (size_t)(more)) ||     \
	 vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count, (more), \
		  sizeof(__typeof__(*(vec)->items))))

#define vec_push(vec, ...)                                          \
	({                                                          \
		bool pushed_ = vec_reserve(vec, 1);                 \
		if (pushed_) {                                      \
			(vec)->items[(vec)->count] = (__VA_ARGS__); \
			(vec)->count++;                             \
		}                                                   \
		pushed_;                                            \
	})

/* Adds one zeroed item and yields its address. */
#define vec_add(vec)                                                                               \
	(vec_reserve(vec, 1) ? (__typeof__((vec)->items))memset(&(vec)->items[(vec)->count++], 0,  \
								sizeof(__typeof__(*(vec)->items))) \
			     : NULL)

#define vec_last(vec) ((vec)->items[(vec)->count - 1])

#define vec_for_each(item, vec)                                \
	for (__typeof__(*(vec)->items) *(item) = (vec)->items; \
	     (item) && (item) < (vec)->items + (vec)->count; (item)++)

#define vec_sort(vec, compare)                                                                   \
	((vec)->count                                                                            \
		 ? qsort((vec)->items, (vec)->count, sizeof(__typeof__(*(vec)->items)), compare) \
		 : (void)0)

#define vec_release(vec) \
	(free((vec)->items), (vec)->items = NULL, (void)((vec)->count = (vec)->capacity = 0))

/* A local vector that frees itself: `AUTO_VEC(int) numbers = { 0 };`. */
#define AUTO_VEC(type) CLEANUP(cleanup_memory) VEC(type)
