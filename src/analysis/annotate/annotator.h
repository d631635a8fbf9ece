/*
 * What annotations share: the user's choices, the source files read so far, and demangled names. An
 * annotator belongs to one thread. Release it before any DSO that it has seen is freed or reread.
 */
#pragma once

#include "object/source/disassembler.h"
#include "object/source/files.h"
#include "resolve/symbolize.h"

/* A zeroed one has the defaults. */
struct annotator {
	struct disassembler disassembler;
	struct source_files sources;
	bool no_demangle;
	bool no_source; /* list only instructions */
	bool no_inline; /* inlined code counts as the line of its outermost call */

	struct name_cache names;
	const struct dso *dated; /* the DSO that `built` is of */
	struct timespec built;
};

/* The user's choices stay, and it can be used again. */
void annotator_release(struct annotator *annotator);

/* The texts are untrusted. */
struct source_line {
	const char *file; /* NULL if unknown */
	uint32_t number;
	const char *inlined; /* the readable name of the inlined function that it is in, or NULL */
	const char *text; /* NULL if the file is missing */
	bool stale; /* the file is newer than the code */
};

/* It lasts as long as `name` and the annotator. */
const char *annotator_readable(struct annotator *annotator, const char *name);
/* The line without its text, which annotator_read_source adds. */
struct source_line annotator_locate(struct annotator *annotator, struct dso *dso, uint64_t offset);
MUST_USE struct error *annotator_read_source(struct annotator *annotator, struct dso *dso,
					     struct source_line *line);

/*
 * Numbers a function's hot spots: each line, and each address that has none. KEY_NONE without
 * memory.
 */
uint32_t source_line_number(struct keyset *spots, const struct source_line *line, uint64_t address);
