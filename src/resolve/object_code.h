/* The bytes of a function as they ran, or why they cannot be had. */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "object/code_image.h"
#include "resolve/objects.h"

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
