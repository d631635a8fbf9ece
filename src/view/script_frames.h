/*
 * The text for an address: its symbol, file, inlined calls and source lines. Each distinct place
 * is named once, and copied after that. Each worker has its own.
 */
#pragma once

#include "analysis/pipeline.h"
#include "view/script.h"

/* How an address is shown: FIELD_* bits from FIELDS_OF_PLACES, and one of these. */
enum {
	AS_SUFFIX = 1 << 0, /* " sym+0x1 (dso)": what follows an address */
	AS_BRANCH_END = 1 << 1, /* "sym+0x1 (dso)" */
	AS_STACK_LINES = 1 << 2, /* whole lines, which begin with the address */
};

enum { FIELDS_OF_PLACES = FIELD_SYM | FIELD_SYMOFF | FIELD_DSO | FIELD_DSOFF | FIELD_SRCLINE };
enum { ADDRESS_WIDTH = 16, RECENT_ADDRESSES = 4096 };

struct place_text {
	uint32_t start, size; /* in `store` */
	uint32_t lines; /* the starts of all but the first follow the text, as u32 */
	uint32_t
		unnamed_object; /* its number, or KEY_NONE if the place has a symbol or no object */
};

struct recent_address {
	uint64_t address;
	const struct space *space;
	uint64_t style;
	struct place_text text;
	char digits[ADDRESS_WIDTH];
} __attribute__((aligned(64)));

/* Set the options, and zero the rest. */
struct frame_texts {
	struct recent_address recent[RECENT_ADDRESSES];
	const struct pipeline_options *input;
	const struct script_options *options;

	struct keyset places; /* object, offset and style */
	VEC(struct place_text) texts;
	struct buffer store;
	struct keyset mangled; /* by the name's address */
	VEC(char *) demangled;
	VEC(uint64_t) unnamed_samples; /* by object number */
};

void frame_texts_release(struct frame_texts *texts);

/* Adds the sample's own address and its name. */
struct error *frame_texts_add_leaf(struct frame_texts *texts, const struct visit *visit,
				   uint32_t fields, struct buffer *out);
struct error *frame_texts_add_stack(struct frame_texts *texts, const struct visit *visit,
				    uint32_t fields, struct buffer *out);
/* Adds the name of a data or branch address. */
struct error *frame_texts_add_name(struct frame_texts *texts, const struct visit *visit,
				   uint64_t address, uint32_t style, struct buffer *out);
