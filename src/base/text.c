#include "base/text.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

char *text_vformat(const char *format, va_list arguments)
{
	char *text;

	return vasprintf(&text, format, arguments) < 0 ? NULL : text;
}

char *text_format(const char *format, ...)
{
	return TEXT_FROM_ARGUMENTS(format);
}

bool text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text), wanted = strlen(suffix);

	return length >= wanted && text_equal(text + length - wanted, suffix);
}

bool text_has_word(const char *list, const char *word)
{
	for (const char *at = list; at && *(at += strspn(at, " ")); at += strcspn(at, " "))
		if (strcspn(at, " ") == strlen(word) && text_starts(at, word))
			return true;
	return false;
}

const char *text_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool text_to_u64(const char *text, uint64_t *out)
{
	char *end;

	if (!isdigit((unsigned char)text[0]))
		return false;
	errno = 0;
	uint64_t value = strtoull(text, &end, text[0] == '0' && (text[1] | 0x20) == 'x' ? 16 : 10);
	if (errno || *end)
		return false;
	*out = value;
	return true;
}

const char *text_scan_scaled(const char *text, uint64_t unit, uint64_t *out)
{
	uint64_t value = 0;
	bool any_digit = false;

	for (; isdigit((unsigned char)*text); text++, any_digit = true)
		if (__builtin_mul_overflow(value, 10, &value) ||
		    __builtin_add_overflow(value, *text - '0', &value))
			return NULL;
	if (__builtin_mul_overflow(value, unit, &value))
		return NULL;
	if (*text == '.') {
		unsigned __int128 fraction = 0;
		uint64_t divisor = 1;

		for (text++; isdigit((unsigned char)*text); text++, any_digit = true)
			if (divisor <= UINT64_MAX / 10) {
				fraction = fraction * 10 + (unsigned)(*text - '0');
				divisor *= 10;
			}
		if (__builtin_add_overflow(value, (uint64_t)(fraction * unit / divisor), &value))
			return NULL;
	}
	if (!any_digit)
		return NULL;
	*out = value;
	return text;
}

size_t text_utf8_length(const char *text, size_t left)
{
	static const uint32_t smallest[] = { 0, 0, 0x80, 0x800, 0x10000 };
	const unsigned char *bytes = (const unsigned char *)text;

	if (bytes[0] < 0x80)
		return 1;

	size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
	if (bytes[0] < 0xc0 || bytes[0] > 0xf4 || length > left)
		return 0;

	uint32_t code = bytes[0] & (0x7fU >> length);
	for (size_t i = 1; i < length; i++) {
		if ((bytes[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (bytes[i] & 0x3fU);
	}
	bool surrogate = code >= 0xd800 && code < 0xe000;
	return code < smallest[length] || code > 0x10ffff || surrogate ? 0 : length;
}

static bool same_letter(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, changes and swaps of neighbours, ignoring case. */
static unsigned edit_distance(const char *a, const char *b)
{
	enum { LONGEST = 128 };
	size_t a_length = strlen(a), b_length = strlen(b);
	unsigned rows[3][LONGEST + 1] = { 0 };

	if (a_length > LONGEST || b_length > LONGEST)
		return UINT_MAX;
	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = (unsigned)j;
	for (size_t i = 1; i <= a_length; i++) {
		unsigned *row = rows[i % 3], *above = rows[(i + 2) % 3], *older = rows[(i + 1) % 3];

		row[0] = (unsigned)i;
		for (size_t j = 1; j <= b_length; j++) {
			unsigned best = above[j - 1] + !same_letter(a[i - 1], b[j - 1]);

			best = MIN(best, above[j] + 1);
			best = MIN(best, row[j - 1] + 1);
			if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
			    same_letter(a[i - 2], b[j - 1]))
				best = MIN(best, older[j - 2] + 1);
			row[j] = best;
		}
	}
	return rows[a_length % 3][b_length];
}

void suggestion_offer(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(suggestion->typed);
	unsigned distance = length >= 3 && text_starts(candidate, suggestion->typed)
				    ? 1
				    : edit_distance(suggestion->typed, candidate);

	if (distance <= 1 + length / 4 && (!suggestion->best || distance < suggestion->distance)) {
		suggestion->best = candidate;
		suggestion->distance = distance;
	}
}

bool text_to_percent(const char *text, double *out)
{
	enum { PRECISION = 1000000000 };
	uint64_t scaled;
	const char *end = text_scan_scaled(text, PRECISION, &scaled);

	if (!end || (*end && !text_equal(end, "%")) || scaled > UINT64_C(100) * PRECISION)
		return false;
	*out = (double)scaled / PRECISION;
	return true;
}
