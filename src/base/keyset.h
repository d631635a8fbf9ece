/*
 * The hash table: it numbers distinct keys 0, 1, 2... in order of arrival. A key is a fixed number
 * of 64-bit words. To make a map, keep the values in a vector, at those numbers.
 *
 * A zeroed keyset is empty. Every call on one keyset passes the same `words`: as a constant, it
 * lets the compiler unroll the probe. Readers may share a keyset that nobody adds to.
 */
#pragma once

#include "base/hash.h"

#define KEY_NONE UINT32_MAX

struct keyset {
	uint64_t *keys;
	uint32_t *slots; /* a key's number plus one, or zero */
	uint32_t count, capacity;
	size_t mask;
};

MUST_USE bool keyset_grow(struct keyset *set, size_t words);
/* Forgets the keys and keeps the memory. */
void keyset_clear(struct keyset *set);
void keyset_release(struct keyset *set);

static inline const uint64_t *keyset_key(const struct keyset *set, uint32_t number, size_t words)
{
	return set->keys + (size_t)number * words;
}

/* The slot that holds the key, or the free one where it belongs. */
static inline uint32_t *keyset_slot(const struct keyset *set, const uint64_t *key, size_t words)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < words; i++)
		hash = hash_u64(hash ^ key[i]);
	for (;; hash++) {
		uint32_t *slot = &set->slots[hash & set->mask];

		if (!*slot)
			return slot;

		const uint64_t *stored = keyset_key(set, *slot - 1, words);
		uint64_t difference = 0;
		for (size_t i = 0; i < words; i++)
			difference |= stored[i] ^ key[i];
		if (LIKELY(!difference))
			return slot;
	}
}

/* The key's number, or KEY_NONE. */
static inline uint32_t keyset_find(const struct keyset *set, const uint64_t *key, size_t words)
{
	return set->count ? *keyset_slot(set, key, words) - 1 : KEY_NONE;
}

/* The key's number, which is the former count if the key is new; KEY_NONE without memory. */
static inline uint32_t keyset_add(struct keyset *set, const uint64_t *key, size_t words)
{
	if (UNLIKELY(set->count == set->capacity) && !keyset_grow(set, words))
		return KEY_NONE;

	uint32_t *slot = keyset_slot(set, key, words);
	if (!*slot) {
		memcpy(set->keys + (size_t)set->count * words, key, words * sizeof(*key));
		*slot = ++set->count;
	}
	return *slot - 1;
}

/* For a pointer that was stored in a key as a uintptr_t. */
static inline void *pointer_from_key(uint64_t word)
{
	return (void *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr): it was one before
}
