/* A file's functions or markers, by the names of their events. A listing owns its texts. One thread
 * uses it. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "base/vec.h"

struct listed_probe {
	const char *event; /* untrusted text */
	const char *arguments; /* of a marker, as "(s32 %edi, u64 8(%rsp))"; or "" */
};

struct probe_listing {
	VEC(struct listed_probe) all; /* in the order of the alphabet, each once */
	struct arena texts;
};

/* Whether it is uprobe:FILE or sdt:FILE, either perhaps with :PATTERN. */
bool probe_listing_is_asked(const char *word);
/* Fills a zeroed listing. No match is an error. */
MUST_USE struct error *probe_listing_read(const char *word, struct probe_listing *out);
void probe_listing_release(struct probe_listing *listing);
