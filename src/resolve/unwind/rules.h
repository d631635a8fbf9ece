/*
 * A cache of how to get from the function at an address to its caller, worked out once for each
 * address. It belongs to one thread's unwinder. It points to DSOs, so it must not be used after any
 * of them is freed.
 */
#pragma once

#include "arch/lookahead.h"
#include "dwarf/cfi.h"
#include "maps/addr_space.h"

enum rule_kind {
	RULE_FROM_SP, /* the CFA is the stack pointer plus cfa_offset */
	RULE_FROM_FP,
	RULE_ROW, /* it takes the whole row: see rules_row */
	RULE_OUTERMOST,
	RULE_NONE, /* the code has no call-frame information */
	RULE_NO_FILE,
};

struct unwind_rule {
	struct dso *dso;
	uint64_t offset;
	int32_t cfa_offset;
	/* Where these two are saved, from the CFA; 0 if they are still in their registers. */
	int32_t return_offset, fp_offset;
	uint8_t kind;
	bool may_end_chain; /* with a null frame pointer, it is where a thread starts */
	bool before_function; /* it has no rule, and a function starts at the next byte */
	bool in_entry; /* the function is where its file starts to run */
	bool is_go; /* only then are the next two known */
	bool has_record; /* the frame pointer points at the function's own frame record */
	bool switches_stack; /* its caller may be on another stack */
};

struct cached_row {
	struct dso *dso;
	uint64_t offset;
	struct cfi_row row;
};

struct cached_shape {
	struct dso *dso;
	uint64_t offset;
	struct frame_shape shape;
	bool is_return, found;
};

enum { CACHED_RULES = 1 << 14, CACHED_ROWS = 1 << 7, CACHED_SHAPES = 1 << 12 };

/*
 * An address has one slot, and evicts whatever was there. Set `layout`; the tables start as zero.
 */
struct unwind_rules {
	const struct frame_layout *layout;
	struct unwind_rule rules[CACHED_RULES];
	struct cached_row rows[CACHED_ROWS];
	struct cached_shape shapes[CACHED_SHAPES];
};

/* What these return lasts until the next call. */
const struct unwind_rule *rules_learn(struct unwind_rules *rules, const struct mapping *mapping,
				      uint64_t address, struct unwind_rule *slot);
/* NULL if there is none. */
const struct cfi_row *rules_row(struct unwind_rules *rules, struct dso *dso, uint64_t offset);
/* For code without a rule: what the instructions from `address` on tell. NULL if nothing. */
const struct frame_shape *rules_shape(struct unwind_rules *rules, const struct mapping *mapping,
				      uint64_t address, bool is_return);

static inline uint64_t rules_hash(const struct dso *dso, uint64_t offset)
{
	return ((offset + (uintptr_t)dso) * UINT64_C(0x9e3779b97f4a7c15)) >> 40;
}

static inline const struct unwind_rule *rules_find(struct unwind_rules *rules,
						   const struct mapping *mapping, uint64_t address)
{
	uint64_t offset = address - mapping->bias;
	struct unwind_rule *slot = &rules->rules[rules_hash(mapping->dso, offset) % CACHED_RULES];

	/* Generated code is never kept, so its slot need not be fetched from memory. */
	if (LIKELY(!mapping->generated && slot->dso == mapping->dso && slot->offset == offset))
		return slot;
	return rules_learn(rules, mapping, address, slot);
}
