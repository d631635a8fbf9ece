#include "base/sort.h"

#include <stdlib.h>
#include <string.h>

#include "base/pages.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, WORD = sizeof(uint64_t) };

static uint64_t key_at(const char *items, size_t index, size_t item_size)
{
	uint64_t key;

	memcpy(&key, items + index * item_size, sizeof(key));
	return key;
}

static void distribute(const char *from, char *to, size_t count, size_t item_size, unsigned shift)
{
	size_t places[DIGITS] = { 0 }, total = 0;

	for (size_t i = 0; i < count; i++)
		places[key_at(from, i, item_size) >> shift & (DIGITS - 1)]++;
	for (size_t digit = 0; digit < DIGITS; digit++) {
		total += places[digit];
		places[digit] = total - places[digit];
	}
	for (size_t i = 0; i < count; i++) {
		char *place = to + places[key_at(from, i, item_size) >> shift & (DIGITS - 1)]++ *
					   item_size;

		for (size_t at = 0; at < item_size; at += WORD)
			memcpy(place + at, from + i * item_size + at, WORD);
	}
}

bool sort_by_first_word(void *items, size_t count, size_t item_size)
{
	uint64_t varying = 0;
	bool sorted = true;

	for (size_t i = 1; i < count; i++) {
		uint64_t before = key_at(items, i - 1, item_size),
			 key = key_at(items, i, item_size);

		varying |= before ^ key;
		sorted &= before <= key;
	}
	if (sorted)
		return true;

	char *spare = malloc(count * item_size), *from = items, *to = spare;
	if (!spare)
		return false;
	pages_prepare(spare, count * item_size);
	while (varying) {
		unsigned shift = (unsigned)__builtin_ctzll(varying);
		char *filled = to;

		distribute(from, to, count, item_size, shift);
		varying &= ~((uint64_t)(DIGITS - 1) << shift);
		to = from;
		from = filled;
	}
	if (from != items)
		memcpy(items, from, count * item_size);
	free(spare);
	return true;
}

bool sort_distinct_words(uint64_t *words, size_t *count)
{
	size_t kept = 0;

	if (!sort_by_first_word(words, *count, sizeof(*words)))
		return false;
	for (size_t i = 0; i < *count; i++)
		if (!kept || words[kept - 1] != words[i])
			words[kept++] = words[i];
	*count = kept;
	return true;
}
