/*
 * From an address to its source line and the inlined calls around it. Nothing is read before the
 * first question, and then one compilation unit at a time. The reader borrows its ELF file, and
 * owns the companion files that it opens. Any number of threads may ask at once.
 */
#pragma once

#include "abi/build_id.h"
#include "base/error.h"

struct elf_file;
struct debug_info;

/* Files that hold a part of another file's debug information. */
enum companion_kind {
	COMPANION_SHARED, /* dwz's common file: `path` as the link gives it, and `id` */
	COMPANION_PACKAGE, /* the program's .dwp: no path and no id */
	COMPANION_SPLIT, /* one unit's .dwo: `path`, joined to the unit's directory; no id */
};

/*
 * Returns a file for the reader to keep and free, or NULL. A relative path starts at the folder of
 * the file that names it. The reader checks that split units are the right ones; `open` checks
 * `id`. Calls come one at a time, from any thread.
 */
struct companion_finder {
	struct elf_file *(*open)(void *context, enum companion_kind kind, const char *path,
				 const struct build_id *id);
	void *context;
};

/* `file` outlives the reader. The finder is copied, and may be NULL. Fails only without memory. */
MUST_USE struct error *debug_info_new(struct elf_file *file, const struct companion_finder *finder,
				      struct debug_info **out);
void debug_info_free(struct debug_info *info);
DEFINE_AUTO(debug_info)

/* The texts are untrusted, and last as long as the reader. */
struct source_frame {
	const char *function; /* the linkage name where there is one; NULL if unknown */
	const char *file; /* with its directory; NULL if unknown */
	uint32_t line; /* 0 if unknown */
	uint32_t start_line; /* of the function; 0 if unknown */
};

enum { MAX_SOURCE_FRAMES = 128 };

/* The line alone is much less to read: one frame then comes back, without its function. */
enum source_detail { SOURCE_LINE, SOURCE_CALLS };

/*
 * Where in the source a link address is: the innermost inlined call first, and last the function
 * that holds them all. Returns how many there are, or 0 if no unit covers the address.
 */
size_t debug_info_find(struct debug_info *info, uint64_t address, enum source_detail detail,
		       struct source_frame out[MAX_SOURCE_FRAMES]);

/* A place where the code of an inlined call, or of a source line, begins. */
struct source_start {
	const char *name; /* the inlined function, as in source_frame; or the line's file */
	uint64_t address;
	const char
		*scope; /* "a::b::" if `name` is not a linkage name and has one. Not to be kept */
	bool called_at_start; /* the call is on the line where the function begins */
	const void *copy; /* for a line: the same for all starts in one copy of a function */
};

struct start_visitor {
	void (*visit)(void *context, const struct source_start *start);
	void *context;
};

/* These two read every unit. No other thread may use the reader meanwhile. */
void debug_info_visit_inlined(struct debug_info *info, struct start_visitor visitor);
/* The statements on this line of any file. */
void debug_info_visit_line(struct debug_info *info, uint32_t line, struct start_visitor visitor);

/* What the answers so far may have lacked. Ask when no thread is looking anything up. */
struct debug_gaps {
	bool damaged, no_memory;
	const char *missing_file; /* of the companions not found, the first in the alphabet */
};

struct debug_gaps debug_info_gaps(const struct debug_info *info);
