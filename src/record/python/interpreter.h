/*
 * What a file's exported symbols say of the CPython in it. The result borrows the file. The
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "object/elf/file.h"

struct python_interpreter {
	const struct elf_file *file; /* NULL if it holds no CPython */
	uint64_t evaluator,
		evaluator_size; /* _PyEval_EvalFrameDefault, by its offset in the file */
	uint32_t version; /* as PY_VERSION_HEX; 0 before 3.11 */
	bool free_threaded;
};

/* `file` may be NULL. */
struct python_interpreter python_interpreter_in(struct elf_file *file);
/* Whether python_layouts has a row for it. */
bool python_interpreter_is_known(const struct python_interpreter *interpreter);

static inline unsigned python_minor(uint32_t version)
{
	return version >> 16 & 0xff;
}
