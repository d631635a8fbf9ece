/*
 * Writes the names section (FEATURE_NAMES): the answers to all that a reader asks about a
 * recording's sampled addresses, so that it needs no other file. docs/file-format.md describes the
 * format. The pool's workers ask the DSOs, so no dsos_* call may run meanwhile.
 */
#pragma once

#include "base/buffer.h"
#include "base/pool.h"
#include "resolve/common/dso.h"

/* `offset` is what a reader will pass to dso_symbol: for a return address, the byte before. */
struct sampled_address {
	struct dso *dso;
	uint64_t offset;
};

/*
 * Appends the section to `out`. Addresses may repeat and come in any order. For a `generated`
 * mapping pass the run-time address (less one for a return address): all code that was ever there
 * is kept. `with_frame_tables` is for recordings with stack copies; the addresses should then
 * include those that unwinding finds, or else those frames are named only while their files last.
 */
MUST_USE struct error *names_section_write(struct dsos *dsos,
					   const struct sampled_address *addresses, size_t count,
					   bool with_frame_tables, struct pool *pool,
					   struct buffer *out);
