#include "perfdata/command_lines.h"

enum { COMMAND_LINES_VERSION = 1, LINE_IS_CUT = 1 };

struct buffer *describe_command_lines(struct payloads *payloads)
{
	struct buffer *out = payloads_set(payloads, FEATURE_COMMAND_LINES);

	buffer_u32(out, COMMAND_LINES_VERSION);
	return out;
}

void command_line_write(const struct command_line_entry *entry, struct buffer *payload)
{
	buffer_u64(payload, entry->time);
	buffer_u32(payload, (uint32_t)entry->pid);
	buffer_u32(payload, entry->is_cut ? LINE_IS_CUT : 0);
	buffer_u32(payload, (uint32_t)entry->words.size);
	buffer_add(payload, entry->words.data, entry->words.size);
}

struct cursor command_lines_of(const struct recording *recording)
{
	struct cursor in = recording_feature(recording, FEATURE_COMMAND_LINES);

	return cursor_u32(&in) == COMMAND_LINES_VERSION ? in : (struct cursor){ 0 };
}

bool command_line_next(struct cursor *in, struct command_line_entry *out)
{
	if (!cursor_left(in))
		return false;
	out->time = cursor_u64(in);
	out->pid = (int32_t)cursor_u32(in);
	out->is_cut = cursor_u32(in) & LINE_IS_CUT;
	out->words.size = cursor_u32(in);
	out->words.data = cursor_take(in, out->words.size > LONGEST_COMMAND_LINE ? UINT64_MAX
										 : out->words.size);
	return !in->overrun;
}

void command_line_spell(const struct command_line_entry *entry, struct buffer *out)
{
	const char *words = (const char *)entry->words.data;
	size_t size = entry->words.size;

	/* A program that writes a title over its arguments pads that with NULs. */
	while (size && !words[size - 1])
		size--;
	for (size_t at = 0; at < size;) {
		size_t length = strnlen(words + at, size - at);
		const char *quote =
			length < size && (!length || memchr(words + at, ' ', length)) ? "'" : "";

		buffer_printf(out, "%s%s%.*s%s", at ? " " : "", quote, (int)length, words + at,
			      quote);
		at += length + 1;
	}
	if (entry->is_cut)
		buffer_text(out, " [cut]");
}
