/* What annotations share: the user's choices, source files and readable names. */
#pragma once

#include "object/source/disassembler.h"
#include "object/source/files.h"
#include "resolve/dso/dsos.h"

/* A zeroed one has the defaults, and keeps the source files that it has read. Not thread-safe. */
struct annotator {
	struct disassembler disassembler;
	struct source_files sources;
	bool no_demangle;
	bool no_source; /* list only instructions */
	bool no_inline; /* inlined code counts as the line of its outermost call */

	struct textset names;
	VEC(char *) readable; /* beside the names */
	const struct dso *dated;
	struct timespec built; /* of that DSO */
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

/* Numbers a function's places: its lines, and its addresses that have none. */
uint32_t source_line_number(struct keyset *spots, const struct source_line *line, uint64_t address);
