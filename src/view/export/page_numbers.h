/* Numbers as the page's NumberReader takes them. It keeps no state, so any thread may call it. */
#pragma once

#include "base/buffer.h"

/* Five bits to a character, lowest first, from '?' up. A sixth bit says that more follow. */
static inline void page_add_number(struct buffer *out, uint64_t value)
{
	enum { BITS = 5, MORE = 1 << BITS, LONGEST = 13 };
	char *start = buffer_room(out, LONGEST), *at = start;

	if (!start)
		return;
	for (; value >= MORE; value >>= BITS)
		*at++ = (char)('?' + MORE + value % MORE);
	*at++ = (char)('?' + value);
	out->size += (size_t)(at - start);
}
