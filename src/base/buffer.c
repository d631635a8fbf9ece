#include "base/buffer.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>

#include "base/printable.h"
#include "base/vec.h"

bool buffer_grow(struct buffer *out, size_t more)
{
	/* One byte is always spare, for buffer_as_text. */
	if (more < SIZE_MAX &&
	    vec_grow(&out->data, &out->capacity, out->size, MAX(more + 1, 64), 1))
		return true;
	out->failed = true;
	return false;
}

void buffer_release(struct buffer *out)
{
	free(out->data);
	*out = (struct buffer){ 0 };
}

void buffer_repeat(struct buffer *out, char character, size_t count)
{
	char *room = buffer_room(out, count);

	if (room) {
		memset(room, character, count);
		out->size += count;
	}
}

/* Adds a filled field wide enough for `digits`, and returns its end. */
static inline char *add_field(struct buffer *out, unsigned digits, unsigned width, char fill)
{
	enum { USUAL_WIDTH = 32 };
	size_t size = MAX(digits, width);
	char *room = buffer_room(out, size + USUAL_WIDTH);

	if (UNLIKELY(!room))
		return NULL;
	if (LIKELY(size <= USUAL_WIDTH))
		memset(room, fill, USUAL_WIDTH); /* a constant size needs no call */
	else
		memset(room, fill, size);
	out->size += size;
	return room + size;
}

static inline unsigned decimal_digits(uint64_t value)
{
	static const uint64_t powers[] = {
		0,
		10,
		100,
		1000,
		10000,
		100000,
		1000000,
		10000000,
		100000000,
		1000000000,
		10000000000,
		100000000000,
		1000000000000,
		10000000000000,
		100000000000000,
		1000000000000000,
		10000000000000000,
		100000000000000000,
		1000000000000000000,
		10000000000000000000U,
	};
	/* 1233 / 4096 is just under log10(2). */
	unsigned guess = (unsigned)(64 - __builtin_clzll(value | 1)) * 1233 >> 12;

	return guess + (value >= powers[guess]);
}

static inline void put_decimal_before(char *end, uint64_t value)
{
	static const char pairs[] = "00010203040506070809101112131415161718192021222324"
				    "25262728293031323334353637383940414243444546474849"
				    "50515253545556575859606162636465666768697071727374"
				    "75767778798081828384858687888990919293949596979899";

	for (; value >= 100; value /= 100) {
		end -= 2;
		memcpy(end, pairs + value % 100 * 2, 2);
	}
	if (value >= 10)
		memcpy(end - 2, pairs + value * 2, 2);
	else
		end[-1] = (char)('0' + value);
}

void buffer_decimal(struct buffer *out, uint64_t value, unsigned width, char fill)
{
	char *end = add_field(out, decimal_digits(value), width, fill);

	if (end)
		put_decimal_before(end, value);
}

void buffer_signed(struct buffer *out, int64_t value, unsigned width)
{
	uint64_t magnitude = value < 0 ? -(uint64_t)value : (uint64_t)value;
	unsigned length = decimal_digits(magnitude) + (value < 0);
	char *end = add_field(out, length, width, ' ');

	if (!end)
		return;
	*(end - length) = '-';
	put_decimal_before(end, magnitude);
}

void buffer_hex(struct buffer *out, uint64_t value, unsigned width, char fill)
{
	unsigned digits = (unsigned)(67 - __builtin_clzll(value | 1)) / 4;
	char *end = add_field(out, digits, width, fill);

	for (; end && digits; digits--, value >>= 4)
		*--end = "0123456789abcdef"[value & 15];
}

void buffer_printf(struct buffer *out, const char *format, ...)
{
	for (size_t wanted = 128;;) {
		char *room = buffer_room(out, wanted);
		va_list arguments;

		if (!room)
			return;
		va_start(arguments, format);
		int length = vsnprintf(room, wanted + 1, format, arguments);
		va_end(arguments);
		if (length < 0) {
			out->failed = true;
			return;
		}
		if ((size_t)length <= wanted) {
			out->size += (size_t)length;
			return;
		}
		wanted = (size_t)length;
	}
}

/* Whether all bytes are from ' ' to '~'. Any other sets its top bit in one of three terms. */
static bool is_plain(const char *text, size_t length)
{
	const uint64_t ones = UINT64_MAX / 255;
	uint64_t word, odd = 0;

	for (; length >= sizeof(word); text += sizeof(word), length -= sizeof(word)) {
		memcpy(&word, text, sizeof(word));
		odd |= word | (word - ' ' * ones) | (word + ones);
	}
	for (; length; text++, length--)
		odd |= *text < ' ' || *text > '~' ? UINT64_MAX : 0;
	return !(odd & 0x80 * ones);
}

void buffer_printable(struct buffer *out, const char *text, size_t length)
{
	size_t copied = 0;

	if (LIKELY(is_plain(text, length))) {
		buffer_add(out, text, length);
		return;
	}
	for (size_t at = 0; at < length;) {
		size_t step = printable_length(text + at, length - at);

		at += step;
		if (step)
			continue;
		buffer_add(out, text + copied, at - copied);
		buffer_text(out, "\\x");
		buffer_hex(out, (unsigned char)text[at], 2, '0');
		copied = ++at;
	}
	buffer_add(out, text + copied, length - copied);
}

const char *buffer_as_text(struct buffer *out)
{
	char *end = buffer_room(out, 0);

	if (!end || out->failed)
		return "";
	*end = '\0';
	return out->data;
}

struct error *write_all(int fd, const void *bytes, size_t size, const char *name)
{
	const char *at = bytes;

	while (size) {
		ssize_t written = write(fd, at, size);

		if (written >= 0) {
			at += written;
			size -= (size_t)written;
		} else if (errno == EAGAIN) {
			poll(&(struct pollfd){ .fd = fd, .events = POLLOUT }, 1, -1);
		} else if (errno != EINTR) {
			return error_system(errno, "cannot write %s", name);
		}
	}
	return NULL;
}

struct error *buffer_write(struct buffer *out, int fd, const char *name)
{
	size_t size = out->size;

	TRY_ALLOC(!out->failed);
	out->size = 0;
	return write_all(fd, out->data, size, name);
}

struct error *buffer_write_if_full(struct buffer *out, int fd, const char *name)
{
	return out->size >= BUFFER_FULL ? buffer_write(out, fd, name) : NULL;
}
