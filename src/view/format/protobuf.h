/* These write protocol buffers. They keep no state, so any thread may call them. */
#pragma once

#include "base/buffer.h"

/* Zero is what a reader takes for a field that is left out. */
static inline void protobuf_number(struct buffer *out, unsigned field, uint64_t value)
{
	if (!value)
		return;
	buffer_varint(out, field << 3);
	buffer_varint(out, value);
}

static inline void protobuf_bytes(struct buffer *out, unsigned field, const void *bytes,
				  size_t size)
{
	enum { WITH_LENGTH = 2 };

	buffer_varint(out, field << 3 | WITH_LENGTH);
	buffer_varint(out, size);
	buffer_add(out, bytes, size);
}

/* Moves `inner`, a message or packed numbers, into `out`. */
static inline void protobuf_nest(struct buffer *out, unsigned field, struct buffer *inner)
{
	protobuf_bytes(out, field, inner->data, inner->size);
	out->failed |= inner->failed;
	inner->size = 0;
}
