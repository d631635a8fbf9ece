/*
 * The GNU build-id, which tells one build of a file from another. It is a plain value, for any
 * thread.
 */
#pragma once

#include <string.h>

#include "base/macros.h"

enum { BUILD_ID_MAX = 20 };

struct build_id {
	uint8_t bytes[BUILD_ID_MAX]; /* zero beyond `size` */
	uint8_t size; /* 0: unknown */
};

/* A longer id is cut to BUILD_ID_MAX bytes. Without `bytes` the id is unknown. */
static inline struct build_id build_id_from(const void *bytes, size_t size)
{
	struct build_id id = { .size = bytes ? (uint8_t)MIN(size, BUILD_ID_MAX) : 0 };

	memcpy(id.bytes, bytes ?: "", id.size);
	return id;
}

/* Old recordings pad every id to 20 bytes, so sizes are not compared. */
static inline bool build_id_equal(const struct build_id *a, const struct build_id *b)
{
	return memcmp(a->bytes, b->bytes, BUILD_ID_MAX) == 0;
}

struct build_id_text {
	char text[2 * BUILD_ID_MAX + 1];
};

static inline struct build_id_text build_id_spell(const struct build_id *id)
{
	struct build_id_text hex = { 0 };

	for (size_t i = 0; i < id->size && i < BUILD_ID_MAX; i++) {
		hex.text[2 * i] = "0123456789abcdef"[id->bytes[i] >> 4];
		hex.text[2 * i + 1] = "0123456789abcdef"[id->bytes[i] & 15];
	}
	return hex;
}
