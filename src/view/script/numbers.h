/*
 * The numbers that every line has, spelled without printf. They keep no state but the caller's
 * steady_number, so any thread may call them.
 */
#pragma once

#include "base/buffer.h"
#include "view/format/digits.h"

/* The text of a number that is mostly the same as on the line before. Zeroed, it has none. */
struct steady_number {
	uint64_t value;
	size_t size;
	char text[24];
};

/* Adds the number, padded to `width`, and then `after`. */
static inline void spell_steady(struct steady_number *number, uint64_t value, unsigned width,
				char after, struct buffer *out)
{
	char *room = buffer_room(out, sizeof(number->text));
	size_t start = out->size;

	if (LIKELY(room && number->value == value && number->size)) {
		memcpy(room, number->text, sizeof(number->text));
		out->size += number->size;
		return;
	}
	buffer_decimal(out, value, width, ' ');
	buffer_char(out, after);
	if (out->failed)
		return;
	number->value = value;
	number->size = out->size - start;
	memcpy(number->text, out->data + start, sizeof(number->text));
}

/* " 3534.911789: " */
static inline void spell_time(struct steady_number *seconds, uint64_t time, bool nanoseconds,
			      struct buffer *out)
{
	enum { SECONDS_WIDTH = 5, FRACTION_ROOM = 24 };
	uint32_t fraction = (uint32_t)(time % NS_PER_SECOND);

	spell_steady(seconds, time / NS_PER_SECOND, SECONDS_WIDTH, '.', out);

	char *room = buffer_room(out, FRACTION_ROOM);
	if (UNLIKELY(!room))
		return;

	char *end = put_decimal(room, fraction / NS_PER_US, 6);
	if (nanoseconds)
		end = put_decimal(end, fraction % NS_PER_US, 3);
	*end++ = ':';
	*end++ = ' ';
	out->size += (size_t)(end - room);
}

/* "[003] " */
static inline void spell_cpu(uint32_t cpu, struct buffer *out)
{
	enum { FOUR_DIGITS = 1000, ROOM = 24 };
	char *room = buffer_room(out, ROOM);

	if (UNLIKELY(cpu >= FOUR_DIGITS || !room)) {
		buffer_printf(out, "[%03d] ", (int32_t)cpu);
		return;
	}
	*room = '[';

	char *end = put_decimal(room + 1, cpu, 3);
	*end++ = ']';
	*end++ = ' ';
	out->size += (size_t)(end - room);
}
