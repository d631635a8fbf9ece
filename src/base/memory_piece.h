/* Bytes that were copied from another process. A piece borrows them, and is a plain value. */
#pragma once

#include "base/cursor.h"
#include "base/sort.h"

struct memory_piece {
	uint64_t address;
	struct bytes bytes;
};

/* From `address` to the end of its piece; empty if none has it. The pieces are sorted by address.
 */
static inline struct cursor memory_pieces_at(const struct memory_piece *pieces, size_t count,
					     uint64_t address)
{
	size_t below = count_up_to(pieces, count, sizeof(*pieces), address);

	if (!below)
		return cursor_over(NULL, 0, false);

	const struct memory_piece *piece = &pieces[below - 1];
	uint64_t offset = MIN(address - piece->address, piece->bytes.size);
	return cursor_from(piece->bytes, offset, false);
}
