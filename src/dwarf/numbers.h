/*
 * DWARF's ways of writing numbers and lengths: LEB128, fixed sizes, and 32-bit or 64-bit offsets.
 * The functions change only the caller's cursor, which damage makes overrun.
 */
#pragma once

#include "base/cursor.h"

/* Ten bytes hold 64 bits, and some assemblers pad a little. */
enum { LEB_MAX_BITS = 7 * 16 };

static inline uint64_t read_leb(struct cursor *in, bool is_signed)
{
	uint64_t value = 0;

	for (unsigned shift = 0; shift < LEB_MAX_BITS;) {
		uint8_t byte = cursor_u8(in);

		if (shift < 64)
			value |= (uint64_t)(byte & 0x7f) << shift;
		shift += 7;
		if (byte & 0x80)
			continue;
		return is_signed && shift < 64 && byte & 0x40 ? value | UINT64_MAX << shift : value;
	}
	cursor_fail(in);
	return 0;
}

static inline uint64_t read_uleb(struct cursor *in)
{
	if (LIKELY(in->at < in->end && *in->at < 0x80))
		return *in->at++;
	return read_leb(in, false);
}

/* In two's complement, so that sums with hostile values wrap instead of overflowing. */
static inline uint64_t read_sleb(struct cursor *in)
{
	return read_leb(in, true);
}

static inline uint32_t read_u24(struct cursor *in)
{
	const uint8_t *at = cursor_take(in, 3);
	bool big_endian = in->swapped != HOST_IS_BIG_ENDIAN;

	return at ? (uint32_t)(at[big_endian ? 0 : 2] << 16 | at[1] << 8 | at[big_endian ? 2 : 0])
		  : 0;
}

static inline uint64_t read_unsigned(struct cursor *in, uint64_t size)
{
	switch (size) {
	case 1:
		return cursor_u8(in);
	case 2:
		return cursor_u16(in);
	case 3:
		return read_u24(in);
	case 4:
		return cursor_u32(in);
	case 8:
		return cursor_u64(in);
	default:
		cursor_fail(in);
		return 0;
	}
}

/* `size` is 1, 2, 4 or 8. */
static inline uint64_t sign_extend(uint64_t value, unsigned size)
{
	assert(size >= 1 && size <= 8);

	uint64_t sign = BIT(8 * size - 1);

	return (value ^ sign) - sign;
}

static inline uint64_t all_ones(unsigned size)
{
	return size < 8 ? BIT(8 * size) - 1 : UINT64_MAX;
}

/* What a leading length covers. The form of that length gives the size of offsets inside. */
static inline struct cursor read_with_length(struct cursor *in, uint8_t *offset_size)
{
	uint64_t length = cursor_u32(in);

	*offset_size = length == UINT32_MAX ? 8 : 4;
	return cursor_split(in, length == UINT32_MAX ? cursor_u64(in) : length);
}
