/*
 * A Python function's name and lines, from the description of its code object. The caller owns the
 * struct, and a zeroed one is empty. One thread at a time uses it.
 */
#pragma once

#include "base/buffer.h"
#include "base/vec.h"
#include "capture/bpf/python_layouts.h"
#include "object/elf/file.h"

struct python_function {
	int64_t first_line;
	VEC(struct line_run {
		uint64_t first_instruction;
		int64_t line; /* 0 if it is not known */
	})
	runs;
};

/*
 * The interpreter's file. It has the objects that are compiled into the interpreter, whose pages a
 * process may never have touched, and which the BPF program then could not read.
 */
struct python_image {
	const struct python_layout *layout;
	const struct elf_file *file; /* may be NULL */
	uint64_t load_bias;
};

/* `description` is a struct python_code. Appends the name of the function's frames to `name`. */
MUST_USE struct error *python_function_read(struct python_function *function,
					    struct cursor description,
					    const struct python_image *image, struct buffer *name);
/* 0 if it is not known. */
int64_t python_function_line(const struct python_function *function, int32_t instruction);
void python_function_release(struct python_function *function);
