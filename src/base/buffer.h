/*
 * A buffer gathers bytes on their way out: text for people, or parts of a file. It owns them until
 * buffer_release, and a zeroed one is empty. Without memory it sets `failed` and drops what it is
 * given, so check once at the end, or let buffer_write do so. One thread at a time may use it.
 */
#pragma once

#include <string.h>

#include "base/error.h"

#define BUFFER_FULL (128 * KIB)

struct buffer {
	char *data;
	size_t size, capacity;
	bool failed;
};

MUST_USE bool buffer_grow(struct buffer *out, size_t more);
void buffer_release(struct buffer *out);

/* Where the next `size` bytes go, or NULL. The caller adds what it used to out->size. */
static inline char *buffer_room(struct buffer *out, size_t size)
{
	if (UNLIKELY(out->capacity - out->size <= size) && !buffer_grow(out, size))
		return NULL;
	return out->data + out->size;
}

static inline void buffer_add(struct buffer *out, const void *bytes, size_t size)
{
	char *room = buffer_room(out, size);

	if (LIKELY(room && size)) {
		assert(bytes);
		memcpy(room, bytes, size);
		out->size += size;
	}
}

static inline void buffer_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text));
}

static inline void buffer_char(struct buffer *out, char character)
{
	buffer_add(out, &character, 1);
}

/* Binary, in this machine's byte order. */
static inline void buffer_u16(struct buffer *out, uint16_t value)
{
	buffer_add(out, &value, sizeof(value));
}

static inline void buffer_u32(struct buffer *out, uint32_t value)
{
	buffer_add(out, &value, sizeof(value));
}

static inline void buffer_u64(struct buffer *out, uint64_t value)
{
	buffer_add(out, &value, sizeof(value));
}

/* With its NUL. */
static inline void buffer_terminated_text(struct buffer *out, const char *text)
{
	buffer_add(out, text, strlen(text) + 1);
}

/* Unsigned LEB128: seven bits to a byte, the lowest first. */
static inline void buffer_varint(struct buffer *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		buffer_char(out, (char)(value | 0x80));
	buffer_char(out, (char)value);
}

void buffer_repeat(struct buffer *out, char character, size_t count);
/* Numbers as text, filled on the left up to `width` with spaces, or with `fill`. */
void buffer_decimal(struct buffer *out, uint64_t value, unsigned width, char fill);
void buffer_signed(struct buffer *out, int64_t value, unsigned width);
void buffer_hex(struct buffer *out, uint64_t value, unsigned width, char fill);
/* Slow: not for work done per sample. */
void buffer_printf(struct buffer *out, const char *format, ...) PRINTF_LIKE(2, 3);
/* Untrusted text, with control characters and broken UTF-8 spelled as \xNN. */
void buffer_printable(struct buffer *out, const char *text, size_t length);

static inline void buffer_printable_text(struct buffer *out, const char *text)
{
	buffer_printable(out, text, strlen(text));
}

/* The contents as NUL-terminated text, valid until the next change; "" if the buffer failed. */
const char *buffer_as_text(struct buffer *out);
/* Writes everything and empties the buffer. `name` says where to, in an error. */
MUST_USE struct error *buffer_write(struct buffer *out, int fd, const char *name);
/* The same, but only once a write is worth its cost. For output too long to be held whole. */
MUST_USE struct error *buffer_write_if_full(struct buffer *out, int fd, const char *name);
MUST_USE struct error *write_all(int fd, const void *bytes, size_t size, const char *name);
