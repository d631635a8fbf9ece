#include "base/textset.h"

/* A text's key is its hash, or the next free number where two texts share one. */
static uint32_t find(const struct textset *set, const char *text, size_t length, uint64_t *key)
{
	for (*key = hash_bytes(text, length);; ++*key) {
		uint32_t number = keyset_find(&set->texts.keys, key, 1);

		if (number == KEY_NONE)
			return KEY_NONE;

		const struct stored_text *stored = &set->texts.items[number];
		if (stored->length == length &&
		    (!length || memcmp(stored->text, text, length) == 0))
			return number;
	}
}

uint32_t textset_find(const struct textset *set, const char *text, size_t length)
{
	uint64_t key;

	return find(set, text, length, &key);
}

uint32_t textset_add(struct textset *set, const char *text, size_t length)
{
	uint64_t key;
	uint32_t number = find(set, text, length, &key);

	if (number != KEY_NONE)
		return number;

	const char *copy = arena_copy(&set->arena, text, length);
	if (!copy || !map_put(&set->texts, MAP_KEY(key), (struct stored_text){ copy, length }))
		return KEY_NONE;
	return (uint32_t)set->texts.count - 1;
}

const char *textset_intern(struct textset *set, const char *text, size_t length)
{
	uint32_t number = textset_add(set, text, length);

	return number == KEY_NONE ? NULL : textset_text(set, number);
}

void textset_release(struct textset *set)
{
	map_release(&set->texts);
	arena_release(&set->arena);
}
