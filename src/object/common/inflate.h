/*
 * Decompresses the formats found in ELF files: zlib, zstd and xz. The caller frees the result. The
 * functions keep no state, so any thread may call them.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

enum packing { PACKING_ZLIB, PACKING_ZSTD };

/* Makes exactly `size` malloc'd bytes. A size that `packed` could not hold is refused at once. */
MUST_USE struct error *inflate_exactly(enum packing packing, struct bytes packed, uint64_t size,
				       uint8_t **out);
/* An xz stream does not say its size beforehand. *out is malloc'd. */
MUST_USE struct error *inflate_xz(struct bytes packed, uint8_t **out, size_t *size);
