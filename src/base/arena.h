/*
 * An arena holds many small allocations, and arena_release frees them all at once. A zeroed arena
 * is empty. One thread at a time may use it.
 */
#pragma once

#include "base/macros.h"

struct arena {
	struct arena_block *newest;
	char *at;
	size_t left, next_size;
};

/* Zeroed memory aligned to 8 bytes. All of these return NULL without memory. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_array(struct arena *arena, size_t count, size_t item_size);
/* The copy is followed by a NUL. */
void *arena_copy(struct arena *arena, const void *bytes, size_t size);
char *arena_text(struct arena *arena, const char *text);
char *arena_format(struct arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
void arena_release(struct arena *arena);

#define arena_new(arena, type) ((type *)arena_alloc(arena, sizeof(type)))
