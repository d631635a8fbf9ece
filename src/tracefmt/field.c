#include "tracefmt/field.h"

#include "tracefmt/types.h"

struct bytes trace_field_bytes(const struct trace_field *field, struct bytes raw)
{
	uint64_t offset = field->offset, size = field->size;

	if (field->storage == TRACE_DATA_LOC || field->storage == TRACE_REL_LOC) {
		uint64_t location = trace_load(raw, offset, field->size, field->swapped);

		offset =
			(field->storage == TRACE_REL_LOC ? offset + size : 0) + (location & 0xffff);
		size = location >> 16;
	}

	struct cursor in = cursor_from(raw, offset, field->swapped);
	in = cursor_split(&in, field->storage == TRACE_TO_END ? cursor_left(&in) : size);
	return cursor_rest(&in);
}

struct bytes trace_field_text(const struct trace_field *field, struct bytes raw)
{
	struct bytes text = trace_field_bytes(field, raw);

	text.size = strnlen((const char *)text.data, text.size);
	return text;
}

uint64_t trace_field_any_number(const struct trace_field *field, struct bytes raw)
{
	if (field->is_array)
		return 0;
	return trace_int_fit((struct trace_int){ (uint8_t)field->size, field->is_signed },
			     trace_load(raw, field->offset, field->size, field->swapped));
}

static bool looks_like_text(struct bytes text)
{
	for (size_t i = 0; i < text.size; i++) {
		uint8_t c = text.data[i];

		if (c > '~' || (c < ' ' && (c < '\t' || c > '\r')))
			return false;
	}
	return true;
}

static void print_array(const struct trace_field *field, struct bytes raw, struct buffer *out)
{
	struct bytes all = trace_field_bytes(field, raw), text = trace_field_text(field, raw);

	if (field->is_text && looks_like_text(text)) {
		buffer_printable(out, (const char *)text.data, text.size);
		return;
	}
	buffer_text(out, "ARRAY[");
	for (size_t i = 0; i < all.size; i++) {
		if (i)
			buffer_text(out, ", ");
		buffer_hex(out, all.data[i], 2, '0');
	}
	buffer_char(out, ']');
}

void trace_field_print(const struct trace_field *field, struct bytes raw, struct buffer *out)
{
	uint64_t value = trace_field_number(field, raw);

	if (field->is_array) {
		print_array(field, raw, out);
	} else if (field->is_address) {
		buffer_text(out, "0x");
		buffer_hex(out, trace_load(raw, field->offset, field->size, field->swapped), 0,
			   '0');
	} else if (field->is_signed) {
		buffer_signed(out, (int64_t)value, field->size == 2 ? 2 : 0);
	} else {
		buffer_decimal(out, value, 0, ' ');
	}
}
