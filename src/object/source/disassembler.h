/* Machine code to text, by GNU's or LLVM's objdump. */
#pragma once

#include "object/elf/code_image.h"

struct disassembler {
	const char *program; /* NULL: the first of the usual ones that knows the machine */
	const char *style; /* for objdump's -M, or NULL */
};

struct instruction {
	size_t run;
	uint64_t address;
	/* If an operand is an address, its name belongs between the two texts. */
	struct bytes text, rest;
	uint64_t target;
	bool has_target;
};

/* Instructions come run by run, at rising addresses inside their run. They last for the call. */
typedef MUST_USE struct error *instruction_reader(void *context,
						  const struct instruction *instruction);

/* The runs are all for one machine, and at most MOST_CODE_SECTIONS. */
MUST_USE struct error *disassemble(const struct disassembler *disassembler,
				   const struct code_run *const *runs, size_t count,
				   instruction_reader *reader, void *context);
/* One line of objdump's output. False if it holds no instruction. `run` is left alone. */
bool instruction_parse(struct cursor line, struct instruction *out);
