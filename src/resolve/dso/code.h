/* Where a function lies, and its bytes as they ran, or why they cannot be had. */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "object/elf/code_image.h"
#include "resolve/dso/dsos.h"

/* The rules for a link address, from the first of the object's tables that has them. */
bool object_find_cfi(struct object *object, uint64_t address, struct cfi_row *out);
/*
 * For an offset outside every symbol: the function that the call-frame tables put there, named
 * in the arena after its address. False if they have none.
 */
bool object_unnamed_function(struct object *object, uint64_t offset, struct arena *arena,
			     struct symbol *out);
/* Whether its file has changed in place since it was opened, as it may while a user browses. */
bool object_was_overwritten(const struct object *object);
/* The bytes last as long as the objects and the arena. */
struct error *object_code(struct object *object, struct symbol symbol, struct arena *arena,
			  struct notes *notes, struct code *out);
/* The offset of an address in the numbering of `code`, which object_code gave for `symbol`. */
bool object_code_offset(struct object *object, struct symbol symbol, const struct code *code,
			uint64_t address, uint64_t *offset);
/* The latest time at which the object can have been built; zero if nothing is known. */
struct timespec object_built_by(struct object *object);
/* What goes before the paths of its source files, or NULL. */
const char *object_source_root(const struct object *object);
