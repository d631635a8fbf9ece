/*
 * Chooses the little code that unwinding reads where there are no rules, for a recording to carry.
 * The excerpts point into the file, which must outlive them. Any thread may choose its own.
 */
#pragma once

#include "base/vec.h"
#include "object/elf/file.h"
#include "resolve/common/dso.h"

struct excerpts {
	VEC(struct elf_excerpt) list; /* rising, and apart */
};

/*
 * The bytes around each of the `offsets` and at the head of each section of code; and from an
 * offset that has no rule, those on the way to a return.
 */
MUST_USE bool excerpts_choose(struct dso *dso, const struct elf_file *file, const uint64_t *offsets,
			      size_t count, struct excerpts *out);
DEFINE_RELEASE(excerpts, vec, list)
