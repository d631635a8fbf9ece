#include "resolve/unwind/unwind.h"

#include "abi/probe_slots.h"
#include "base/text.h"
#include "dwarf/numbers.h"
#include "resolve/common/dso.h"
#include "resolve/unwind/walk.h"

/* What is kept for the processes of one word size: 64 bits or 32. */
struct unwind_abi {
	uint64_t regs_mask; /* the one that the next three were worked out for */
	uint64_t sampled; /* a bit for each DWARF register that it has */
	uint8_t position[DWARF_REGISTERS];
	uint8_t word_count;
	struct unwind_rules rules;
};

struct unwinder {
	struct unwind_abi abis[2]; /* by whether the process is a 32-bit one */
};

struct unwinder *unwinder_new(enum arch arch)
{
	/* Large, but only the pages that come into use take memory. */
	struct unwinder *unwinder = calloc(1, sizeof(*unwinder));

	for (size_t i = 0; unwinder && i < COUNT_OF(unwinder->abis); i++)
		unwinder->abis[i].rules.layout = frame_layout_of(arch, i);
	return unwinder;
}

void unwinder_free(struct unwinder *unwinder)
{
	free(unwinder);
}

static void learn_mask(struct unwind_abi *abi, uint64_t regs_mask)
{
	const struct frame_layout *layout = abi->rules.layout;

	abi->regs_mask = regs_mask;
	abi->sampled = 0;
	abi->word_count = (uint8_t)__builtin_popcountll(regs_mask);
	for (unsigned number = 0; number < layout->count; number++) {
		uint64_t bit = BIT(layout->sample_bit[number]);

		abi->position[number] = (uint8_t)__builtin_popcountll(regs_mask & (bit - 1));
		if (regs_mask & bit)
			abi->sampled |= BIT(number);
	}
}

static bool read_registers(struct unwind_abi *abi, uint64_t regs_mask, struct cursor in,
			   struct frame_registers *out)
{
	const struct frame_layout *layout = abi->rules.layout;

	if (UNLIKELY(regs_mask != abi->regs_mask))
		learn_mask(abi, regs_mask);

	const uint8_t *words = cursor_take(&in, abi->word_count * sizeof(uint64_t));
	uint64_t significant = all_ones(layout->word_size);
	out->known = words ? abi->sampled : 0;
	for (uint64_t left = out->known; left; left &= left - 1) {
		int number = __builtin_ctzll(left);
		const uint8_t *word = words + abi->position[number] * sizeof(uint64_t);

		out->values[number] = load_u64(word, in.swapped) & significant;
	}
	/* It is the highest register that arm64 has. */
	if (words && layout->arch == ARCH_ARM64 && regs_mask >> ARM64_VECTOR_GRANULES == 1)
		out->vector_granules =
			load_u64(words + (abi->word_count - 1) * sizeof(uint64_t), in.swapped);
	return frame_knows(out, layout->pc) && frame_knows(out, layout->sp);
}

/* A quick walk nearly always does. It is repeated if it lacked a register, or guessed wrong. */
static enum stack_end walk_with_retries(struct unwind_walk *start, struct unwind_walk *walk)
{
	for (;;) {
		*walk = *start;
		walk->out->count = 0;

		enum stack_end end = walk_stack(walk);
		if (LIKELY(end != STACK_CUT_NO_RULE))
			return end;
		if (walk->lacked_register && !start->thorough)
			start->thorough = true;
		else if (walk->guessed)
			start->may_guess = false;
		else
			return end;
	}
}

static bool is_in_probe_slot(const struct addr_space *space, uint64_t address)
{
	const struct mapping *mapping = addr_space_find(space, address);

	return mapping && text_equal(dso_path(mapping->dso), PROBE_SLOTS_NAME);
}

void unwind(struct unwinder *unwinder, const struct addr_space *space, uint64_t regs_mask,
	    const struct sample_tail *sample, struct unwound *out)
{
	struct unwind_abi *abi = &unwinder->abis[sample->user_abi == REGS_ABI_32];
	const struct frame_layout *layout = abi->rules.layout;
	struct unwind_walk walk, start = { .layout = layout,
					   .rules = &abi->rules,
					   .space = space,
					   .stack.bytes = sample->user_stack,
					   .stack_filled = sample->user_stack_filled,
					   .out = out,
					   .may_guess = true };

	out->count = 0;
	out->end = sample->user_abi == REGS_ABI_NONE ? STACK_WHOLE : STACK_CUT_NO_RULE;
	if (sample->user_abi == REGS_ABI_NONE || !layout ||
	    !read_registers(abi, regs_mask, sample->user_regs, &start.registers))
		return;
	start.stack.start = start.registers.values[layout->sp];
	if (out->piece_count) {
		start.stack.pieces = out->pieces;
		start.stack.piece_count = out->piece_count;
		start.stack.bytes =
			memory_pieces_at(out->pieces, out->piece_count, start.stack.start);
	}
	out->end = walk_with_retries(&start, &walk);
	out->depth = walk.registers.values[layout->sp] - start.stack.start;
	if (out->end == STACK_CUT_COPY || out->end == STACK_CUT_GAP ||
	    out->end == STACK_CUT_OTHER_STACK)
		out->end = walk_splice(&walk, &start.registers, sample->callchain, out->end);
	/* Frame pointers may lead through such code, but they may have skipped a caller. */
	if (walk.passed_missing_file)
		out->end = is_in_probe_slot(space, start.registers.values[layout->pc])
				   ? STACK_CUT_NO_RULE
				   : STACK_CUT_NO_FILE;
}
