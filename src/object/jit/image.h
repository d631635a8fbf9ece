/*
 * One piece of generated code as a small ELF file, which is the only form that perf reads. A zeroed
 * image is empty; it owns its bytes, and belongs to one thread.
 */
#pragma once

#include "abi/build_id.h"
#include "base/buffer.h"
#include "object/jit/code.h"

/* Where the code starts, both in the file and among its addresses. */
enum { JIT_IMAGE_CODE_AT = 0x100 };

struct jit_image {
	struct buffer bytes;
	struct build_id build_id;
	uint64_t mapped_size; /* from JIT_IMAGE_CODE_AT on */
};

/* Replaces what `image` held, with the piece's name, code, lines and call-frame information. */
MUST_USE struct error *jit_image_make(struct jit_image *image, const struct jit_piece *piece,
				      uint16_t machine);
DEFINE_RELEASE(jit_image, buffer, bytes)
