/*
 * A system call's arguments as text, and the small parts that the rest of a line shares with them.
 * The functions change only the buffer or the printer that they are given.
 */
#pragma once

#include "view/format/digits.h"
#include "view/trace/trace.h"

/* "fd: 3</etc/hosts>, count: 4096" */
void trace_add_arguments(struct trace_printer *printer, const struct syscall_call *call);
/* The text may be untrusted. */
void trace_add_quoted(struct buffer *out, struct bytes text);

enum { LONGEST_NUMBER = 48 }; /* with what the functions of digits.h write past the end */

#define ADD(out, literal) buffer_add(out, literal, sizeof(literal) - 1)

enum { EIGHT_DIGITS = 100000000 };

static ALWAYS_INLINE void add_number(struct buffer *out, uint64_t value, bool is_signed)
{
	char *room = buffer_room(out, LONGEST_NUMBER);

	if (LIKELY(room && value < 10)) {
		*room = (char)('0' + value);
		out->size++;
	} else if (LIKELY(room && value < EIGHT_DIGITS)) {
		out->size += (size_t)(put_padded_decimal(room, (uint32_t)value, 0) - room);
	} else if (is_signed) {
		buffer_signed(out, (int64_t)value, 0);
	} else {
		buffer_decimal(out, value, 0, ' ');
	}
}

/* A copy of a fixed size is the quicker: all `size` bytes of `from` can be read. */
static ALWAYS_INLINE void add_from_array(struct buffer *out, const char *from, size_t size,
					 size_t length)
{
	char *room = buffer_room(out, size);

	if (LIKELY(room)) {
		memcpy(room, from, size);
		out->size += length;
	}
}

#define ADD_NAME(out, array) add_from_array(out, array, sizeof(array), strlen(array))

static ALWAYS_INLINE void add_pointer(struct buffer *out, uint64_t value)
{
	char *room = buffer_room(out, LONGEST_NUMBER);

	if (!room)
		return;
	room[0] = '0';
	room[1] = 'x';
	out->size += (size_t)(put_hex(room + 2, value) - room);
}

static ALWAYS_INLINE void add_descriptor(struct buffer *out, int64_t fd,
					 const struct call_text *file)
{
	add_number(out, (uint64_t)fd, true);
	if (!file)
		return;
	buffer_char(out, '<');
	buffer_printable(out, file->bytes.data, file->bytes.size);
	buffer_char(out, '>');
}
