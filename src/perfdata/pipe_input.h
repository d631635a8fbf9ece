/*
 * Reads a recording from a descriptor that cannot be mapped. It is part of a reader, which closes
 * the descriptor and frees the buffer. Filling moves the bytes, so earlier records become void.
 */
#pragma once

#include "base/buffer.h"
#include "perfdata/framing.h"

struct pipe_input {
	int fd;
	struct buffer bytes;
	uint64_t offset; /* of the first of those bytes */
	bool ended;
};

/* Keeps what `records` has not taken, and reads until that is `needed` bytes or the input ends. */
MUST_USE struct error *pipe_input_fill(struct pipe_input *input, struct cursor *records,
				       uint64_t needed, const char *name);
/* The file form needs seeking: this copies all of the input into a file that has no name. */
MUST_USE struct error *pipe_input_spool(struct pipe_input *input, const char *name, int *out);
