/*
 * A keyset is the project's hash table. It numbers distinct keys 0, 1, 2... in order of arrival,
 * and owns copies of them. A key is a fixed number of 64-bit words. For a value with each key, see
 * map.h.
 *
 * A zeroed keyset is empty. Every call on one keyset passes the same `words`: as a constant, it
 * lets the compiler unroll the comparison. Many threads may read a keyset that none adds to.
 */
#pragma once

#include "base/hash.h"

#define KEY_NONE UINT32_MAX

struct keyset {
	uint64_t *keys;
	/* Zero, or a key's number plus one. Above `mask` are bits of the key's hash. */
	uint32_t *slots;
	uint32_t count, capacity, mask;
};

/* Makes room for `count` keys in all. */
MUST_USE bool keyset_reserve(struct keyset *set, size_t count, size_t words);
/* Forgets the keys and keeps the memory. */
void keyset_clear(struct keyset *set);
void keyset_release(struct keyset *set);

static inline const uint64_t *keyset_key(const struct keyset *set, uint32_t number, size_t words)
{
	return set->keys + (size_t)number * words;
}

static ALWAYS_INLINE uint64_t keyset_hash(const uint64_t *key, size_t words)
{
	uint64_t hash = 0;

	for (size_t i = 0; i < words; i++)
		hash = hash_u64(hash ^ key[i]);
	return hash;
}

static inline uint32_t keyset_tag(const struct keyset *set, uint64_t hash)
{
	return (uint32_t)(hash >> 32) & ~set->mask;
}

/* The slot that holds the key, or the free one where it belongs. */
static ALWAYS_INLINE uint32_t *keyset_slot(const struct keyset *set, const uint64_t *key,
					   size_t words, uint64_t hash)
{
	for (uint32_t tag = keyset_tag(set, hash);; hash++) {
		uint32_t *slot = &set->slots[hash & set->mask];

		if (!*slot)
			return slot;
		if ((*slot & ~set->mask) != tag)
			continue;

		const uint64_t *stored = keyset_key(set, (*slot & set->mask) - 1, words);
		uint64_t difference = 0;
		for (size_t i = 0; i < words; i++)
			difference |= stored[i] ^ key[i];
		if (LIKELY(!difference))
			return slot;
	}
}

/* The key's number, or KEY_NONE. */
static ALWAYS_INLINE uint32_t keyset_find(const struct keyset *set, const uint64_t *key,
					  size_t words)
{
	return set->count ? (*keyset_slot(set, key, words, keyset_hash(key, words)) & set->mask) - 1
			  : KEY_NONE;
}

/* There is room. */
static ALWAYS_INLINE uint32_t keyset_insert(struct keyset *set, const uint64_t *key, size_t words,
					    uint64_t hash)
{
	uint32_t *slot = keyset_slot(set, key, words, hash);

	if (*slot)
		return (*slot & set->mask) - 1;
	memcpy(set->keys + (size_t)set->count * words, key, words * sizeof(*key));
	*slot = keyset_tag(set, hash) | ++set->count;
	return set->count - 1;
}

/* The key's number, which is the former count if the key is new; KEY_NONE without memory. */
static ALWAYS_INLINE uint32_t keyset_add(struct keyset *set, const uint64_t *key, size_t words)
{
	if (UNLIKELY(set->count == set->capacity) && !keyset_reserve(set, set->count + 1, words))
		return KEY_NONE;
	return keyset_insert(set, key, words, keyset_hash(key, words));
}

enum { KEYSET_BATCH = 32 };

/* Adds up to KEYSET_BATCH keys, in order, with their cache misses overlapping. */
static ALWAYS_INLINE MUST_USE bool keyset_add_batch(struct keyset *set, const uint64_t *keys,
						    size_t count, size_t words, uint32_t *numbers)
{
	uint64_t hashes[KEYSET_BATCH];

	if (UNLIKELY(set->capacity - set->count < count) &&
	    !keyset_reserve(set, set->count + count, words))
		return false;
	for (size_t i = 0; i < count; i++) {
		hashes[i] = keyset_hash(keys + i * words, words);
		__builtin_prefetch(&set->slots[hashes[i] & set->mask]);
	}
	for (size_t i = 0; i < count; i++) {
		uint32_t likely = set->slots[hashes[i] & set->mask] & set->mask;

		__builtin_prefetch(keyset_key(set, likely - !!likely, words));
	}
	for (size_t i = 0; i < count; i++)
		numbers[i] = keyset_insert(set, keys + i * words, words, hashes[i]);
	return true;
}

/* For a pointer that was stored in a key as a uintptr_t. */
static inline void *pointer_from_key(uint64_t word)
{
	return (void *)(uintptr_t)word; // NOLINT(performance-no-int-to-ptr): it was one before
}
