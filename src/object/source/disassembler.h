/*
 * Machine code to text, by running GNU's or LLVM's objdump. The runs of code go into an ELF file of
 * their own, each in a section at its address: so one objdump reads functions from anywhere,
 * without loading the symbols of the files that they came from. Nothing is kept between calls, and
 * any thread may make one.
 */
#pragma once

#include "base/cursor.h"

enum { MOST_CODE_SECTIONS = 4096 };

struct code_run {
	uint64_t address;
	struct bytes bytes;
	uint16_t machine; /* EM_* */
	bool is_64_bit;
};

struct disassembler {
	const char *program; /* NULL: the first of the usual ones that knows the machine */
	const char *style; /* for objdump's -M, or NULL */
};

struct objdump_line {
	size_t run;
	uint64_t address;
	/* If an operand is an address, its name belongs between the two texts. */
	struct bytes text, rest;
	uint64_t target;
	bool has_target;
};

/* Instructions come run by run, at rising addresses inside their run. They last for the call. */
typedef MUST_USE struct error *instruction_reader(void *context,
						  const struct objdump_line *instruction);

/* Takes 1 to MOST_CODE_SECTIONS runs, all for one machine that has this one's byte order. */
MUST_USE struct error *disassemble(const struct disassembler *disassembler,
				   const struct code_run *const *runs, size_t count,
				   instruction_reader *reader, void *context);
/* One line of objdump's output. False if it holds no instruction. `run` is left alone. */
bool instruction_parse(struct cursor line, struct objdump_line *out);
