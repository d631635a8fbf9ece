/*
 * The symboliser: from an offset in a DSO to its function, its inlined calls and their source
 * lines. Any thread may call symbolize. The texts in its result are untrusted, and belong to the
 * DSO. Function names come mangled; a name_cache, which belongs to one thread, makes them readable.
 */
#pragma once

#include "base/map.h"
#include "base/textset.h"
#include "resolve/dso/dso_offset.h"

/* Each of the first four adds to the one before it, and takes longer. */
enum symbolize_depth {
	SYMBOLIZE_DSOS, /* nothing is looked up */
	SYMBOLIZE_FUNCTIONS,
	SYMBOLIZE_LINES, /* the innermost file and line */
	SYMBOLIZE_CALLS, /* every inlined call, with its file and line */
	SYMBOLIZE_CALLS_ONLY, /* the same without the symbol, so that none is reported missing */
};

struct symbolized {
	struct symbol symbol; /* zeroed outside every symbol */
	uint64_t offset; /* what was looked up: for a return address, a byte of the call */
	bool has_source; /* debug information covers it */
	/*
	 * The inlined calls, innermost first, and last the function that holds them, under its
	 * symbol's name. There is always at least that one.
	 */
	size_t count;
	struct source_frame frames[MAX_SOURCE_FRAMES];
};

/* `location.dso` may be NULL. *out is large, and need not be initialised. */
void symbolize(struct dso_offset location, bool is_return, enum symbolize_depth depth,
	       struct symbolized *out);

typedef bool name_matcher(const void *context, const char *name);

/* Whether any name matches by which a user may ask for the function, or for one of its twins. */
bool symbol_is_called(const struct symbol *symbol, name_matcher *matches, const void *context);

/*
 * Demangles and hashes each name once. Names are recognised by their addresses, so the cache must
 * be released before their DSOs are freed or reread. A zeroed one is empty, and so is a released
 * one.
 */
struct name_cache {
	struct textset texts; /* its user may add other texts */
	MAP(uint32_t) text_of_address;
};

/*
 * The number in `texts` of the name, demangled if `demangles` was set when it was first added;
 * KEY_NONE without memory.
 */
uint32_t name_cache_add(struct name_cache *cache, const char *name, bool demangles);
/*
 * The name as the programmer wrote it. It lasts as long as `name` and the cache. NULL without
 * memory.
 */
const char *name_cache_readable(struct name_cache *cache, const char *name);
void name_cache_release(struct name_cache *cache);
