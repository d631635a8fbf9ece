/*
 * Where a function lies, and its bytes as they ran, or why they cannot be had. Any thread may ask,
 * with an arena and notes of its own.
 */
#pragma once

#include <time.h>

#include "base/arena.h"
#include "object/source/disassembler.h"
#include "resolve/dso/dsos.h"

/*
 * For an offset outside every symbol: the start and size of the function that the call-frame
 * tables put there, as a symbol without a name. False if they have none.
 */
bool dso_function_extent(struct dso *dso, uint64_t offset, struct symbol *out);
/* The same, named in the arena after its address. */
bool dso_unnamed_function(struct dso *dso, uint64_t offset, struct arena *arena,
			  struct symbol *out);
/* The bytes last as long as the DSOs and the arena. */
MUST_USE struct error *dso_code(struct dso *dso, struct symbol symbol, struct arena *arena,
				struct notes *notes, struct code_run *out);
/* The offset of an address in the numbering of `code`, which dso_code gave for `symbol`. */
bool dso_code_offset(struct dso *dso, struct symbol symbol, const struct code_run *code,
		     uint64_t address, uint64_t *offset);
/* The latest time at which the DSO can have been built; zero if nothing is known. */
struct timespec dso_built_by(struct dso *dso);
