/*
 * Spells an offset in a DSO as script shows it: the symbol, the DSO, inlined calls and source
 * lines. The texts go into a store that belongs to one worker, and last until that is cleared.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "resolve/symbolize.h"
#include "view/script/script.h"

enum { FIELDS_OF_LOCATIONS = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE };

/* A style is some FIELDS_OF_LOCATIONS, one AS_ bit and any OF_ bits. */
enum {
	AS_SUFFIX = 1 << 0, /* " sym+0x1 (dso)": what follows an address */
	AS_BRANCH_END = 1 << 1, /* "sym+0x1 (dso)" */
	AS_STACK_LINES = 1 << 2, /* whole lines, each with blanks for the address after its tab */
	OF_RETURN = 1 << 3,
	OF_KERNEL = 1 << 4,
	OF_GENERATED = 1 << 5,
};

/* Texts are copied in whole blocks, so the store has that much to spare after the last. */
enum { ADDRESS_WIDTH = 16, COPY_BLOCK = 32 };

struct location_text {
	uint32_t start, size; /* in the store's text */
	uint32_t lines; /* the starts of all but the first follow the text, as u32 */
	uint32_t unnamed_dso; /* its number; KEY_NONE if there is a symbol, or no DSO */
};

/* Set `input` and `options`, which outlive it. The other members start as zero. */
struct location_store {
	const struct pipeline_options *input;
	const struct script_options *options;
	struct buffer text;
	size_t offset_start, offset_end; /* of the digits after "+0x" in the newest text, if any */
	struct name_cache names;
};

MUST_USE struct error *location_store_add(struct location_store *store, struct dso_offset location,
					  uint32_t style, struct location_text *out);
void location_store_clear(struct location_store *store);
void location_store_release(struct location_store *store);
