/*
 * Adds addresses with their symbols to script's output. Each distinct location is spelled once, and
 * copied after that. Each worker has a frame_texts of its own, which must not be used after a DSO
 * is freed.
 */
#pragma once

#include "base/map.h"
#include "view/script/locations.h"

enum { RECENT_ADDRESSES = 4096, RECENT_LEAVES = 32768 };

struct recent_address {
	uint64_t address;
	const struct addr_space *space;
	uint32_t style;
	struct location_text text;
	char digits[ADDRESS_WIDTH];
} __attribute__((aligned(64)));

/*
 * Samples fall on many more addresses than return addresses do. So that their texts stay in the
 * processor's cache, one is kept per function, and the offset is put in each time.
 */
struct function_text {
	struct dso_offset start;
	uint32_t style;
	uint32_t head_size, tail_start; /* what lies between is the offset */
	struct location_text text;
};

struct recent_leaf {
	uint32_t function; /* its number plus one, or zero */
	uint32_t offset;
};

/* An address of code, with all that its text depends on. */
struct code_address {
	uint64_t address, time;
	const struct addr_space *space;
	uint32_t style; /* AS_SUFFIX or AS_STACK_LINES, and the rest */
	bool is_sampled;
};

/* A gap in the output that waits for the kernel's symbols. */
struct postponed_frame {
	size_t at;
	struct code_address code;
};

/* Set `dsos`, `store.input` and `store.options`. The other members start as zero. */
struct frame_texts {
	struct recent_address recent[RECENT_ADDRESSES];
	struct recent_leaf leaves[RECENT_LEAVES];
	const struct dsos *dsos; /* NULL if no frame may be postponed */
	struct location_store store;
	VEC(struct postponed_frame) postponed;
	MAP(struct location_text) locations; /* by DSO, offset and style */
	MAP(struct function_text) functions; /* by DSO, start, name and style */
	VEC(uint64_t) unnamed_samples; /* by DSO number */
};

void frame_texts_release(struct frame_texts *texts);

/*
 * Adds the sample's own address and its name, or its stack. While the kernel's symbols are being
 * read, its addresses go to texts->postponed instead.
 */
MUST_USE struct error *frame_texts_add_leaf(struct frame_texts *texts, const struct sample_ctx *ctx,
					    uint32_t fields, struct buffer *out);
MUST_USE struct error *frame_texts_add_stack(struct frame_texts *texts,
					     const struct sample_ctx *ctx, uint32_t fields,
					     struct buffer *out);
MUST_USE struct error *frame_texts_add_postponed(struct frame_texts *texts,
						 const struct code_address *code,
						 struct buffer *out);
/*
 * For samples in user space: finds their locations, and fetches what the next function will read.
 */
void frame_texts_expect(const struct frame_texts *texts, const struct addr_space *space,
			const struct alike_sample *samples, size_t count, struct dso_offset *out);
/* As frame_texts_add_leaf, for fields without FIELD_DSOFF and FIELD_SRCLINE. */
MUST_USE struct error *frame_texts_add_expected(struct frame_texts *texts, uint64_t address,
						struct dso_offset location, uint32_t fields,
						struct buffer *out);
/* Adds the name of a data or branch address. */
MUST_USE struct error *frame_texts_add_name(struct frame_texts *texts, const struct sample_ctx *ctx,
					    uint64_t address, uint32_t style, struct buffer *out);
