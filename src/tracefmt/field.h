/*
 * One field of a tracepoint, and its value in a sample's raw bytes, which are untrusted. A field
 * belongs to its format and never changes, so any thread may read with it. Bytes that are returned
 * point into the sample.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

enum trace_storage {
	TRACE_INLINE,
	TRACE_TO_END, /* an array of no declared length, which takes the rest of the sample */
	TRACE_DATA_LOC, /* the field holds a length, and an offset from the sample's start */
	TRACE_REL_LOC, /* the same, but the offset counts from the field's end */
};

struct trace_field {
	const char *name, *type;
	uint32_t offset, size;
	uint8_t item_size; /* of an array's items */
	enum trace_storage storage;
	bool is_common, is_signed, is_array, is_text;
	bool is_address; /* a pointer or a long: shown in hexadecimal */
	bool swapped;
};

/* What the field holds, wherever that lies. Empty if the sample is too short. */
struct bytes trace_field_bytes(const struct trace_field *field, struct bytes raw);
/* The same up to the first NUL. The text is not terminated, and not safe for a terminal. */
struct bytes trace_field_text(const struct trace_field *field, struct bytes raw);
/* The slow path of trace_field_number. */
uint64_t trace_field_any_number(const struct trace_field *field, struct bytes raw);
/* Adds the value as its type alone suggests, safe for a terminal. */
void trace_field_print(const struct trace_field *field, struct bytes raw, struct buffer *out);

/* The unsigned number of 1, 2, 4 or 8 bytes at `offset`; zero if there is no such thing. */
static inline uint64_t trace_load(struct bytes from, uint64_t offset, unsigned size, bool swapped)
{
	struct cursor in = cursor_from(from, offset, swapped);

	if (size == 8)
		return cursor_u64(&in);
	if (size == 4)
		return cursor_u32(&in);
	if (size == 2)
		return cursor_u16(&in);
	return size == 1 ? cursor_u8(&in) : 0;
}

/* Sign-extended if the field is signed. Zero if it is not a number, or the sample is too short. */
static inline uint64_t trace_field_number(const struct trace_field *field, struct bytes raw)
{
	if (LIKELY(!field->is_array && (uint64_t)field->offset + field->size <= raw.size)) {
		if (field->size == sizeof(int32_t) && field->is_signed)
			return (uint64_t)(int32_t)load_u32(raw.data + field->offset,
							   field->swapped);
		if (field->size == sizeof(uint64_t))
			return load_u64(raw.data + field->offset, field->swapped);
	}
	return trace_field_any_number(field, raw);
}
