#include "base/arena.h"

#include "base/cleanup.h"
#include "base/pages.h"
#include "base/text.h"

enum { SMALLEST_BLOCK = 1024, LARGEST_BLOCK = 256 * 1024 };

struct arena_block {
	struct arena_block *older;
	uint64_t bytes[];
};

static void *add_block(struct arena *arena, size_t size)
{
	struct arena_block *block = calloc(1, sizeof(*block) + size);

	if (!block)
		return NULL;
	block->older = arena->newest;
	arena->newest = block;
	return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size)
{
	if (size > SIZE_MAX / 2)
		return NULL;
	size = align_up(MAX(size, 1), 8);
	if (UNLIKELY(size > arena->left)) {
		size_t block_size = MAX(arena->next_size, SMALLEST_BLOCK);

		arena->next_size = MIN(block_size * 2, LARGEST_BLOCK);
		if (size > block_size / 2)
			return add_block(arena, size);
		arena->at = add_block(arena, block_size);
		arena->left = arena->at ? block_size : 0;
		pages_prepare(arena->at, arena->left);
		if (!arena->at)
			return NULL;
	}
	void *memory = arena->at;
	arena->at += size;
	arena->left -= size;
	return memory;
}

void *arena_array(struct arena *arena, size_t count, size_t item_size)
{
	size_t size;

	return __builtin_mul_overflow(count, item_size, &size) ? NULL : arena_alloc(arena, size);
}

void *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
	void *copy = size < SIZE_MAX ? arena_alloc(arena, size + 1) : NULL;

	return copy && size ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(struct arena *arena, const char *text)
{
	return arena_copy(arena, text, strlen(text));
}

char *arena_format(struct arena *arena, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FROM_ARGUMENTS(format);

	return text ? arena_text(arena, text) : NULL;
}

void arena_release(struct arena *arena)
{
	while (arena->newest) {
		struct arena_block *block = arena->newest;

		arena->newest = block->older;
		free(block);
	}
	*arena = (struct arena){ 0 };
}
