/*
 * Typed hash maps: a keyset, and a vector with each key's value at the key's number. The values
 * stand in order of arrival, and vec_for_each and `items[number]` read them. A key is an array of
 * 64-bit words, of the same length in every call on one map. Once the values are sorted, keys no
 * longer find them.
 *
 * A map owns its keys and values, but not what they point to, and a zeroed one is empty. Any call
 * that may add may move the values; without memory it yields NULL or false, and adds nothing. The
 * macros evaluate the pointer to the map more than once. Many threads may read a map that none
 * changes.
 */
#pragma once

#include "base/keyset.h"
#include "base/vec.h"

#define MAP(type)                        \
	struct {                         \
		__typeof__(type) *items; \
		size_t count, capacity;  \
		struct keyset keys;      \
	}

/* A key written in place: `map_find(&names, MAP_KEY(id))`. */
#define MAP_KEY(...) ((const uint64_t[]){ __VA_ARGS__ })

static ALWAYS_INLINE void *map_value_at(void *items, uint32_t number, size_t size)
{
	if (number == KEY_NONE)
		return NULL;
	if (!items)
		__builtin_unreachable(); /* spares the caller a second test */
	return (char *)items + number * size;
}

/* `items` has room for one more. */
static ALWAYS_INLINE void *map_value_added(void *items, size_t *count, uint32_t number, size_t size,
					   bool *is_new)
{
	void *value = map_value_at(items, number, size);
	bool added = value && number == *count;

	if (added) {
		memset(value, 0, size);
		++*count;
	}
	if (is_new)
		*is_new = added;
	return value;
}

/* The address of the key's value, or NULL. */
#define map_find(map, key)                                                                     \
	((__typeof__((map)->items))map_value_at((map)->items,                                  \
						keyset_find(&(map)->keys, key, COUNT_OF(key)), \
						sizeof(__typeof__(*(map)->items))))

/* The address of the key's value, which is zeroed if the key is new. `is_new` may be NULL. */
#define map_add(map, key, is_new) map_add_words(map, key, COUNT_OF(key), is_new)

/* The same, for keys whose length is known only at run time. */
#define map_add_words(map, key, words, is_new)                                                  \
	({                                                                                      \
		uint32_t number_ =                                                              \
			vec_reserve(map, 1) ? keyset_add(&(map)->keys, key, words) : KEY_NONE;  \
		(__typeof__((map)->items))map_value_added((map)->items, &(map)->count, number_, \
							  sizeof(__typeof__(*(map)->items)),    \
							  is_new);                              \
	})

/* As map_add, but a new key gets the value, which is evaluated only then and must not add. */
#define map_find_or_put(map, key, ...)                            \
	({                                                        \
		bool is_new_;                                     \
		__auto_type value_ = map_add(map, key, &is_new_); \
		if (is_new_)                                      \
			*value_ = (__VA_ARGS__);                  \
		value_;                                           \
	})

/* Gives the key the value, in place of any that it had. */
#define map_put(map, key, ...)                                \
	({                                                    \
		__auto_type value_ = map_add(map, key, NULL); \
		if (value_)                                   \
			*value_ = (__VA_ARGS__);              \
		value_ != NULL;                               \
	})

/* Forgets the keys and values, and keeps the memory. */
#define map_clear(map) (keyset_clear(&(map)->keys), (void)((map)->count = 0))

#define map_release(map) (keyset_release(&(map)->keys), vec_release(map))
