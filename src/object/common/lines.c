#include "object/common/lines.h"

#include <errno.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include "base/buffer.h"
#include "base/relay.h"

enum { LONGEST_LINE = 1024 * 1024 };

static MUST_USE struct error *offer(struct cursor line, line_reader *reader, void *context)
{
	if (cursor_left(&line) >= 3 && memcmp(line.at, "\xef\xbb\xbf", 3) == 0)
		line.at += 3;
	line_skip_blanks(&line);
	while (cursor_left(&line) && is_blank(line.end[-1]))
		line.end--;
	return cursor_left(&line) ? reader(context, line) : NULL;
}

/* Leaves in `text` what follows its last whole line. */
static MUST_USE struct error *offer_whole_lines(struct buffer *text, line_reader *reader,
						void *context)
{
	char *at = text->data, *end = at + text->size;

	for (char *stop = at; (stop = memchr(stop, '\r', (size_t)(end - stop)));)
		*stop = '\n';
	for (char *stop; (stop = memchr(at, '\n', (size_t)(end - at))); at = stop + 1)
		TRY(offer(cursor_over(at, (size_t)(stop - at), false), reader, context));
	text->size = (size_t)(end - at);
	memmove(text->data, at, text->size);
	return NULL;
}

/* The kernel prints a file in /proc as it is read, so a relay thread can do that in parallel. */
static bool is_made_on_reading(int fd)
{
	struct statfs file_system;

	return fstatfs(fd, &file_system) == 0 && file_system.f_type == PROC_SUPER_MAGIC;
}

struct error *lines_read(int fd, const char *path, line_reader *reader, void *context)
{
	AUTO(relay) *relay = is_made_on_reading(fd) ? relay_new(fd) : NULL;
	SCOPED(buffer) text = { 0 };

	for (bool first = true;; first = false) {
		char *room = buffer_room(&text, RELAY_CHUNK);

		TRY_ALLOC(room);

		ssize_t got = relay ? relay_read(relay, room)
				    : TEMP_FAILURE_RETRY(read(fd, room, RELAY_CHUNK));
		if (got < 0)
			return error_system(errno, "%s", path);
		if (!got)
			return offer(cursor_over(text.data, text.size, false), reader, context);
		if (first && memchr(room, 0, MIN((size_t)got, 16)))
			return error_new(ERROR_DAMAGED, "%s is not ASCII or UTF-8 text", path);
		text.size += (size_t)got;
		TRY(offer_whole_lines(&text, reader, context));
		if (text.size > LONGEST_LINE)
			return error_new(ERROR_LIMIT, "%s has a line of more than 1 MiB", path);
	}
}

/* Eight lower-case digits at once: kallsyms has two million of them. */
static bool take_eight_digits(const uint8_t *at, uint64_t *value)
{
	const uint64_t ones = UINT64_MAX / 0xff;
	uint64_t text = load_u64(at, !HOST_IS_BIG_ENDIAN);
	uint64_t digits = ((text & 15 * ones) + 9 * (text >> 6 & ones)) & 15 * ones;
	uint64_t letters = (digits + 6 * ones) >> 4 & ones;

	/* Spelling the digits again gives the same text only if they were digits. */
	if (digits + '0' * ones + ('a' - '0' - 10) * letters != text)
		return false;
	digits = (digits | digits >> 4) & UINT64_C(0x00ff00ff00ff00ff);
	digits = (digits | digits >> 8) & UINT64_C(0x0000ffff0000ffff);
	*value = *value << 32 | (uint32_t)(digits | digits >> 16);
	return true;
}

bool line_take_hex(struct cursor *line, uint64_t *out)
{
	const uint8_t *at = line->at;
	uint64_t value = 0;

	if (cursor_left(line) > 2 && at[0] == '0' && (at[1] | 0x20) == 'x')
		at += 2;

	const uint8_t *first = at;
	while (line->end - at >= 8 && !(value >> 32) && take_eight_digits(at, &value))
		at += 8;
	for (; at < line->end && !is_blank(*at); at++) {
		unsigned digit = *at - (unsigned)'0', letter = (*at | 0x20U) - 'a';

		if (((digit > 9) & (letter > 5)) || value >> 60)
			return false;
		value = value << 4 | ((*at & 15U) + 9U * (*at >> 6));
	}
	if (at == first || at == line->end)
		return false;
	line->at = at;
	line_skip_blanks(line);
	*out = value;
	return true;
}
