#include "stream/copies.h"

enum { BLOCK_SIZE = 256 * 1024 };

const uint8_t *copies_keep(struct copies *copies, const uint8_t *record, size_t size, uint64_t time)
{
	if (!copies->blocks.count || vec_last(&copies->blocks).used + size > BLOCK_SIZE) {
		uint8_t *bytes = vec_reserve(&copies->blocks, 1) ? malloc(BLOCK_SIZE) : NULL;

		if (!bytes)
			return NULL;
		copies->blocks.items[copies->blocks.count++] =
			(struct copy_block){ .bytes = bytes };
	}

	struct copy_block *block = &vec_last(&copies->blocks);
	uint8_t *copy = memcpy(block->bytes + block->used, record, size);
	block->used += size;
	block->newest_time = MAX(block->newest_time, time);
	block->last_window = 0;
	return copy;
}

void copies_pass(struct copies *copies, uint64_t window, uint64_t time)
{
	vec_for_each(block, &copies->blocks)
		if (!block->last_window && block->newest_time <= time)
			block->last_window = window;
}

void copies_drop_before(struct copies *copies, uint64_t window)
{
	size_t kept = 0;

	vec_for_each(block, &copies->blocks) {
		if (block->last_window && block->last_window < window)
			free(block->bytes);
		else
			copies->blocks.items[kept++] = *block;
	}
	copies->blocks.count = kept;
}

size_t copies_bytes(const struct copies *copies)
{
	return copies->blocks.count * BLOCK_SIZE;
}

void copies_release(struct copies *copies)
{
	vec_for_each(block, &copies->blocks)
		free(block->bytes);
	vec_release(&copies->blocks);
}
