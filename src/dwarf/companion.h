/*
 * The other files that hold parts of a program's debug information: dwz's supplementary file, a
 * .dwp package, and .dwo files. Any thread may call these; the family's lock lets one at a time
 * into the finder.
 */
#pragma once

#include "dwarf/unit.h"

/* Asks the family's finder. The caller owns the result, which is NULL if there is no such file. */
struct debug_file *companion_open(struct debug_family *family, enum companion_kind kind,
				  const char *path, const struct build_id *id);
void companion_note_missing(struct debug_family *family, const char *path);

/* The file that dwz moved common parts to, with its units read, or NULL. `file` owns it. */
struct debug_file *companion_shared(struct debug_file *file);
