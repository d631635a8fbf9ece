/*
 * An ELF file that holds only some runs of code, each in a section at its own address. It lets one
 * objdump read functions from anywhere, without loading the symbols of the files they came from.
 */
#pragma once

#include "base/buffer.h"
#include "base/cursor.h"

struct code_run {
	uint64_t address;
	struct bytes bytes;
	uint16_t machine; /* EM_* */
	bool is_64_bit;
};

/* Section N is named by this and N. */
#define CODE_SECTION ".run"
/* The only symbol, at address 0. It makes objdump mark the operands that are addresses. */
#define CODE_ORIGIN "origin"

enum { MOST_CODE_SECTIONS = 4096 };

/* The runs are all for one machine, which has this one's byte order. */
void code_image_write(const struct code_run *const *runs, size_t count, struct buffer *out);
