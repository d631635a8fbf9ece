#include "view/format/formula.h"

#include "view/format/wrap.h"

/* The cell ends at the first of the characters `ends`, or with the text. */
static bool needs_apostrophe(const char *cell, const char *ends, bool quoted)
{
	/* Some readers trim a cell first. */
	char first = cell[strspn(cell, " ")];

	if (first == '=' || first == '@' || (first == '"' && !quoted))
		return true;
	if (*cell != '+' && *cell != '-')
		return false;
	/* A number stays one. */
	return strspn(cell + 1, "0123456789.%eE+-: ") < strcspn(cell + 1, ends);
}

void formula_defuse_cell(struct buffer *out, size_t start, bool quoted)
{
	const char *all = buffer_as_text(out);

	if (!out->failed && needs_apostrophe(all + start, "", quoted))
		insert_repeated(out, start, '\'', 1);
}

void formula_defuse_lines(struct buffer *out, size_t start, const char *separator)
{
	/* No spreadsheet would guess another, and a blank stands before each "-x" in a note. */
	if (!separator || !strchr(",;\t", separator[0]) || start == out->size)
		return;

	SCOPED(buffer) lines = { 0 };
	const char ends[] = { separator[0], '\n', '\0' };

	buffer_add(&lines, out->data + start, out->size - start);
	out->size = start;
	for (const char *at = buffer_as_text(&lines); *at;) {
		size_t length = strcspn(at, ends);

		if (needs_apostrophe(at, ends, false))
			buffer_char(out, '\'');
		length += !!at[length];
		buffer_add(out, at, length);
		at += length;
	}
	out->failed |= lines.failed;
}
