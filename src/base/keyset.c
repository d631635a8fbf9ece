#include "base/keyset.h"

#include <stdlib.h>

#include "base/pages.h"

enum { FIRST_CAPACITY = 16, SLOTS_PER_KEY = 2 };

bool keyset_reserve(struct keyset *set, size_t count, size_t words)
{
	uint32_t capacity = MAX(set->capacity, FIRST_CAPACITY);

	if (count <= set->capacity)
		return true;
	if (count > UINT32_MAX / 4)
		return false;
	while (capacity < count)
		capacity *= 2;

	uint64_t *keys = reallocarray(set->keys, capacity, words * sizeof(*keys));
	if (!keys)
		return false;
	set->keys = keys;

	size_t slot_bytes = (size_t)capacity * SLOTS_PER_KEY * sizeof(uint32_t);
	uint32_t *slots = malloc(slot_bytes);
	if (!slots)
		return false;
	/* calloc's pages would be read first and then written: two faults each, and a TLB flush. */
	pages_prepare(slots, slot_bytes);
	explicit_bzero(slots, slot_bytes);
	free(set->slots);
	set->slots = slots;
	set->capacity = capacity;
	set->mask = capacity * SLOTS_PER_KEY - 1;
	for (uint32_t number = 0; number < set->count; number++) {
		uint64_t hash = keyset_hash(keyset_key(set, number, words), words);
		uint32_t at = (uint32_t)hash;

		while (slots[at & set->mask])
			at++;
		slots[at & set->mask] = keyset_tag(set, hash) | (number + 1);
	}
	return true;
}

void keyset_clear(struct keyset *set)
{
	if (set->count)
		memset(set->slots, 0, ((size_t)set->mask + 1) * sizeof(*set->slots));
	set->count = 0;
}

void keyset_release(struct keyset *set)
{
	free(set->keys);
	free(set->slots);
	*set = (struct keyset){ 0 };
}
