/*
 * A cursor is the only way to read untrusted bytes. A read past the end yields zero and sets
 * `overrun`, so check once per structure, not per field. It borrows its bytes, as does all that is
 * read from it. It is a plain value: each thread takes a copy of its own.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

struct bytes {
	const uint8_t *data;
	size_t size;
};

struct cursor {
	const uint8_t *at, *end;
	bool swapped, overrun;
};

static inline struct cursor cursor_over(const void *data, size_t size, bool swapped)
{
	const uint8_t *at = data ? data : "";

	return (struct cursor){ .at = at, .end = at + (data ? size : 0), .swapped = swapped };
}

static inline size_t cursor_left(const struct cursor *in)
{
	return (size_t)(in->end - in->at);
}

static inline struct bytes cursor_rest(const struct cursor *in)
{
	return (struct bytes){ in->at, cursor_left(in) };
}

static inline void cursor_fail(struct cursor *in)
{
	in->at = in->end;
	in->overrun = true;
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *in, uint64_t size)
{
	const uint8_t *start = in->at;

	if (UNLIKELY(size > cursor_left(in))) {
		cursor_fail(in);
		return NULL;
	}
	assert(start);
	in->at += size;
	return start;
}

static inline void cursor_skip(struct cursor *in, uint64_t size)
{
	cursor_take(in, size);
}

/* From `offset` to the end of `bytes`. */
static inline struct cursor cursor_from(struct bytes bytes, uint64_t offset, bool swapped)
{
	struct cursor in = cursor_over(bytes.data, bytes.size, swapped);

	cursor_skip(&in, offset);
	return in;
}

/* A cursor over the next `size` bytes. If they are not there, both cursors overrun. */
static inline struct cursor cursor_split(struct cursor *in, uint64_t size)
{
	const uint8_t *start = cursor_take(in, size);
	struct cursor part = cursor_over(start, size, in->swapped);

	part.overrun = !start;
	return part;
}

/* The same for an array, whose count is untrusted too. */
static inline struct cursor cursor_split_array(struct cursor *in, uint64_t count, size_t item_size)
{
	uint64_t size;

	return cursor_split(in,
			    __builtin_mul_overflow(count, item_size, &size) ? UINT64_MAX : size);
}

static inline uint8_t cursor_u8(struct cursor *in)
{
	const uint8_t *at = cursor_take(in, 1);

	return at ? *at : 0;
}

/* load_uN reads bytes whose presence a cursor has already established. */
#define DEFINE_READERS(bits)                                                     \
	static inline uint##bits##_t load_u##bits(const void *at, bool swapped)  \
	{                                                                        \
		uint##bits##_t value;                                            \
		assert(at);                                                      \
		memcpy(&value, at, sizeof(value));                               \
		return UNLIKELY(swapped) ? __builtin_bswap##bits(value) : value; \
	}                                                                        \
	static inline uint##bits##_t cursor_u##bits(struct cursor *in)           \
	{                                                                        \
		if (UNLIKELY(cursor_left(in) < (bits) / 8)) {                    \
			cursor_fail(in);                                         \
			return 0;                                                \
		}                                                                \
		in->at += (bits) / 8;                                            \
		return load_u##bits(in->at - (bits) / 8, in->swapped);           \
	}
DEFINE_READERS(16)
DEFINE_READERS(32)
DEFINE_READERS(64)
#undef DEFINE_READERS

/* Text up to a NUL, which is consumed. Without one: "" and an overrun. */
static inline const char *cursor_text(struct cursor *in)
{
	const uint8_t *start = in->at, *nul = memchr(start, 0, cursor_left(in));

	if (!nul) {
		cursor_fail(in);
		return "";
	}
	in->at = nul + 1;
	return (const char *)start;
}
