/*
 * Hash functions for tables in memory. Their values are never stored or shown. They keep no state,
 * so any thread may call them.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

static inline uint64_t hash_pair(uint64_t a, uint64_t b)
{
	unsigned __int128 product = (unsigned __int128)(a ^ UINT64_C(0x2545f4914f6cdd1d)) *
				    (b ^ UINT64_C(0x9e3779b97f4a7c15));

	return (uint64_t)(product >> 64) ^ (uint64_t)product;
}

static inline uint64_t hash_u64(uint64_t value)
{
	return hash_pair(value, 0);
}

static inline uint64_t hash_bytes(const void *bytes, size_t size)
{
	const unsigned char *at = bytes;
	uint64_t hash = size, word;

	for (; size >= sizeof(word); at += sizeof(word), size -= sizeof(word)) {
		memcpy(&word, at, sizeof(word));
		hash = hash_u64(hash ^ word);
	}
	for (word = 0; size; size--)
		word = word << 8 | *at++;
	return hash_u64(hash ^ word);
}
