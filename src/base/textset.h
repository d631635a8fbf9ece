/*
 * A textset interns texts: it owns one copy of each distinct text, at an address that lasts until
 * textset_release, and numbers them in order of arrival. A zeroed set is empty. Many threads may
 * read a set that none adds to.
 */
#pragma once

#include "base/arena.h"
#include "base/map.h"

struct stored_text {
	const char *text; /* followed by a NUL */
	size_t length;
};

struct textset {
	MAP(struct stored_text) texts;
	struct arena arena;
};

/* The text's number; KEY_NONE without memory. The text may hold any bytes. */
uint32_t textset_add(struct textset *set, const char *text, size_t length);
/* The text's number, or KEY_NONE. */
uint32_t textset_find(const struct textset *set, const char *text, size_t length);
/* The set's own copy of the text; NULL without memory. */
const char *textset_intern(struct textset *set, const char *text, size_t length);
void textset_release(struct textset *set);

static inline const char *textset_text(const struct textset *set, uint32_t number)
{
	return set->texts.items[number].text;
}
