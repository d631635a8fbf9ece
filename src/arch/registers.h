/*
 * The registers of each architecture, as the kernel samples them and as DWARF numbers them. Names
 * and layouts are constant tables, for any thread.
 */
#pragma once

#include "arch/arch.h"
#include "base/macros.h"

/* What `--call-graph dwarf` samples, as perf does: all the kernel offers. 0 if unknown. */
uint64_t registers_all(enum arch arch);
/* Those that unwinding can use. 0 where stacks cannot be unwound. */
uint64_t registers_for_unwinding(enum arch arch);
/* Those that hold a system call's first two arguments, in 32-bit processes too. 0 if unknown. */
uint64_t registers_for_arguments(enum arch arch);
/* The bit of the first (0) or second (1) of those arguments, if there are such registers. */
unsigned register_of_argument(enum arch arch, bool is_32_bit, unsigned argument);
/* The name of a bit of a register mask as perf spells it ("AX", "x29"), or NULL. */
const char *register_name(enum arch arch, unsigned bit);

/* Samples and DWARF number these alike. VG is the length of SVE's vectors, in units of 8 bytes. */
enum { ARM64_LINK = 30, ARM64_VECTOR_GRANULES = 46 };

/* Unwinding follows DWARF's registers below this number. */
enum { DWARF_REGISTERS = 33 };

struct frame_layout {
	enum arch arch;
	uint8_t word_size;
	/* DWARF's numbers. On x86, `link` is the column of the return address, and equals `pc`. */
	uint8_t count, sp, fp, link, pc;
	uint64_t preserved; /* the registers that a call leaves as they were */
	uint8_t sample_bit[DWARF_REGISTERS]; /* each DWARF register's bit in a sample's mask */
};

/* For a 32-bit or 64-bit process in a recording from `arch`. NULL if it cannot be unwound. */
const struct frame_layout *frame_layout_of(enum arch arch, bool is_32_bit);
