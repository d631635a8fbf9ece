#include "resolve/unwind/walk.h"

#include "abi/records.h"
#include "base/text.h"
#include "resolve/dso/dsos.h"
#include "resolve/unwind/bare.h"
#include "resolve/unwind/code.h"
#include "resolve/unwind/go.h"

/* A frame pointer further than this from the copy is not one. */
#define LARGEST_STACK (8 * MIB)

static inline bool holds(const struct mapping *mapping, uint64_t address)
{
	return mapping && address - mapping->start < mapping->end - mapping->start;
}

/* Makes the mapping at `address` current. A stack mostly goes to and fro between two. */
static inline bool enter_mapping(struct unwind_walk *walk, uint64_t address)
{
	if (LIKELY(holds(walk->mapping, address)))
		return true;

	const struct mapping *found = holds(walk->former_mapping, address)
					      ? walk->former_mapping
					      : addr_space_find(walk->space, address);
	if (!found)
		return false;
	walk->former_mapping = walk->mapping;
	walk->mapping = found;
	return true;
}

/* Whether a return address leads into mapped code, whose mapping then becomes current. */
static inline bool enter_caller(struct unwind_walk *walk, uint64_t *address)
{
	return LIKELY(enter_mapping(walk, *address - 1)) ||
	       (walk->layout->arch == ARCH_ARM64 && code_find_signed(walk->space, address) &&
		enter_mapping(walk, *address - 1));
}

static inline const struct unwind_rule *current_rule(struct unwind_walk *walk)
{
	static const struct unwind_rule unmapped = { .kind = RULE_NO_FILE };

	return walk->mapping ? rules_find(walk->rules, walk->mapping, walk_address(walk))
			     : &unmapped;
}

/* A caller's frame lies above its callee's. Only an innermost function can do without one. */
static inline bool rises(const struct unwind_walk *walk, uint64_t sp)
{
	unsigned number = walk->layout->sp;

	return !frame_knows(&walk->registers, number) ||
	       sp + walk->interrupted > walk->registers.values[number];
}

/* An arm64 frame record may lie anywhere in its frame: a step by one leaves the sp unknown. */
static void infer_sp(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	struct frame_registers *registers = &walk->registers;

	if (rule->kind == RULE_FROM_SP && rule->fp_offset && walk->fp_from_record)
		frame_set(registers, walk->layout->sp,
			  registers->values[walk->layout->fp] - (uint64_t)rule->fp_offset -
				  (uint64_t)rule->cfa_offset);
}

static inline enum step_result step_compactly(struct unwind_walk *walk,
					      const struct unwind_rule *rule)
{
	const struct frame_layout *layout = walk->layout;
	struct frame_registers *registers = &walk->registers;
	unsigned base = rule->kind == RULE_FROM_SP ? layout->sp : layout->fp;
	uint64_t fp_known = registers->known & BIT(layout->fp), pc;

	if (UNLIKELY(!frame_knows(registers, base)))
		return STEP_UNKNOWN_REGISTER;

	uint64_t cfa = registers->values[base] + (uint64_t)rule->cfa_offset;
	if (UNLIKELY(!rises(walk, cfa)))
		return STEP_BAD_RULE;
	if (LIKELY(rule->return_offset)) {
		if (UNLIKELY(!walk_read(walk, cfa + (uint64_t)rule->return_offset, &pc)))
			return STEP_OUTSIDE_COPY;
	} else if (frame_knows(registers, layout->link)) {
		pc = registers->values[layout->link];
	} else {
		return STEP_BAD_RULE;
	}

	/* A slot below the stack pointer has been popped already. */
	uint64_t fp_slot = cfa + (uint64_t)rule->fp_offset;
	if (rule->fp_offset && fp_slot >= registers->values[layout->sp])
		fp_known = (uint64_t)walk_read(walk, fp_slot, &registers->values[layout->fp])
			   << layout->fp;
	registers->values[layout->sp] = cfa;
	registers->values[layout->pc] = pc;
	registers->known = BIT(layout->sp) | BIT(layout->pc) | fp_known;
	walk->interrupted = false;
	return STEP_DONE;
}

static enum step_result step_by_row(struct unwind_walk *walk, const struct cfi_row *row)
{
	struct frame_context context = { .layout = walk->layout,
					 .stack = &walk->stack,
					 .registers = &walk->registers };
	struct frame_registers caller = { 0 };

	if (!row)
		return STEP_BAD_RULE;
	/* A handler returns to the first byte of this code, not to one that follows a call. */
	if (row->signal_frame && !walk->interrupted)
		walk->out->addresses[walk->out->count - 1]++;

	enum step_result result = frame_step(&context, row, &caller);
	if (result != STEP_DONE)
		return result;
	if (!row->signal_frame && !rises(walk, caller.values[walk->layout->sp]))
		return STEP_BAD_RULE;
	walk->registers = caller;
	walk->interrupted = row->signal_frame;
	return STEP_DONE;
}

/* A frame record is the caller's frame pointer, then the return address. */
static enum step_result step_by_record(struct unwind_walk *walk)
{
	const struct frame_layout *layout = walk->layout;
	struct frame_registers *registers = &walk->registers;
	uint64_t fp = registers->values[layout->fp], word = layout->word_size, caller_fp, pc;

	if (!frame_knows(registers, layout->fp))
		return STEP_UNKNOWN_REGISTER;
	if (fp % word || fp < registers->values[layout->sp])
		return STEP_BAD_RULE;
	if (!walk_read(walk, fp, &caller_fp) || !walk_read(walk, fp + word, &pc))
		return walk->stack_filled && fp - walk->stack.start < LARGEST_STACK
			       ? STEP_OUTSIDE_COPY
			       : STEP_BAD_RULE;
	registers->known = 0;
	frame_set(registers, layout->fp, caller_fp);
	frame_set(registers, layout->pc, pc);
	frame_set(registers, layout->sp, fp + 2 * word);
	if (layout->arch == ARCH_ARM64)
		registers->known &= ~BIT(layout->sp); /* only a lower bound */
	walk->interrupted = false;
	return STEP_DONE;
}

static bool is_record_at(const struct unwind_walk *walk, int32_t fp_offset, int32_t return_offset)
{
	return fp_offset && return_offset == (int64_t)fp_offset + walk->layout->word_size;
}

/* Unless the step leads to a return address, the code was misread, and the walk stays put. */
static enum step_result step_by_shape(struct unwind_walk *walk, struct frame_shape shape)
{
	const struct frame_layout *layout = walk->layout;
	struct unwind_rule rule = { .kind = shape.from_fp ? RULE_FROM_FP : RULE_FROM_SP,
				    .cfa_offset = shape.cfa_offset,
				    .return_offset = shape.return_offset,
				    .fp_offset = shape.loses_fp ? 0 : shape.fp_offset };
	struct unwind_walk next = *walk;
	enum step_result result = step_compactly(&next, &rule);
	uint64_t *pc = &next.registers.values[layout->pc];

	if (result != STEP_DONE)
		return result;
	if (!enter_caller(&next, pc) || !bare_is_return_address(&next, *pc))
		return STEP_BAD_RULE;
	/* A function with no frame has nowhere to save a register, so it has changed none. */
	if (!shape.from_fp && shape.cfa_offset <= layout->word_size)
		next.registers.known |= walk->registers.known & layout->preserved;
	if (shape.loses_fp)
		next.registers.known &= ~BIT(layout->fp);
	next.fp_from_record = is_record_at(walk, rule.fp_offset, rule.return_offset);
	*walk = next;
	return STEP_DONE;
}

/* Stubs and short assembly routines make no frame: the return address is as the call left it. */
static bool step_without_frame(struct unwind_walk *walk)
{
	const struct frame_layout *layout = walk->layout;
	struct frame_registers *registers = &walk->registers;
	uint64_t pc = registers->values[layout->link], sp = registers->values[layout->sp];
	bool on_stack = layout->link == layout->pc;

	if (on_stack ? !walk_read(walk, sp, &pc) : !frame_knows(registers, layout->link))
		return false;
	if (!bare_may_return_to(walk, pc))
		return false;
	registers->known &= layout->preserved;
	frame_set(registers, layout->pc, pc);
	frame_set(registers, layout->sp, on_stack ? sp + layout->word_size : sp);
	walk->interrupted = false;
	walk->guessed = true;
	return true;
}

/*
 * On arm64, handlers return through the vdso, which another machine does not have. The kernel's
 * signal frame can be told by the header of its floating-point registers.
 */
static bool is_at_arm64_signal_frame(const struct unwind_walk *walk)
{
	enum { HEADER_AT = 592 };
	const uint64_t size_and_magic = UINT64_C(0x21046508001);
	uint64_t header;

	return walk->layout->arch == ARCH_ARM64 && !walk->interrupted &&
	       frame_knows(&walk->registers, walk->layout->sp) &&
	       walk_read(walk, walk->registers.values[walk->layout->sp] + HEADER_AT, &header) &&
	       header == size_and_magic;
}

/*
 * With -X perf, Python calls its interpreter through a generated trampoline for each function. On
 * x86-64 that pushes one word, which up to 3.13 is no frame pointer. It is told by its callee.
 */
static bool is_in_python_trampoline(const struct unwind_walk *walk)
{
	const struct frame_layout *layout = walk->layout;
	const struct frame_registers *registers = &walk->registers;
	const struct mapping *callee = walk->former_mapping;
	struct symbol symbol;

	if (layout->arch != ARCH_X86_64 || walk->interrupted || !walk->mapping->generated ||
	    (frame_knows(registers, layout->fp) &&
	     registers->values[layout->fp] == registers->values[layout->sp]))
		return false;

	size_t depth = walk->out->count - 2;
	uint64_t address = walk->out->addresses[depth] - (depth > 0);
	/* The file's name goes first: other runtimes' symbols need not be read while recording. */
	return holds(callee, address) && !callee->generated &&
	       strstr(dso_short_name(callee->dso), "python") &&
	       dso_symbol(callee->dso, address - callee->bias, &symbol) &&
	       text_starts(symbol.name, "_PyEval_EvalFrameDefault");
}

/* The stack may not have changed yet, or may not need to. */
static enum step_result step_at_switch(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	if (go_step_to_goroutine(walk, rule))
		return STEP_DONE;
	/* Go's frame pointer is not followed there, and the link register has no frame to go with
	 * it. */
	if (walk->layout->arch == ARCH_ARM64)
		return STEP_BAD_RULE;
	if (rule->has_record)
		return step_by_record(walk);
	return walk->interrupted && step_without_frame(walk) ? STEP_DONE : STEP_BAD_RULE;
}

static enum step_result step_without_rule(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	static const struct unwind_rule trampoline = { .kind = RULE_FROM_SP,
						       .cfa_offset = 16,
						       .return_offset = -8 };

	walk->fp_from_record = false;
	if (rule->switches_stack)
		return step_at_switch(walk, rule);
	if (is_in_python_trampoline(walk))
		return step_compactly(walk, &trampoline);
	if (is_at_arm64_signal_frame(walk)) {
		struct cfi_row row;

		code_signal_row(walk->layout, &row);
		return step_by_row(walk, &row);
	}
	walk->passed_missing_file |= rule->kind == RULE_NO_FILE;

	const struct frame_shape *shape = bare_shape(walk, rule);
	enum step_result result = shape ? step_by_shape(walk, *shape) : STEP_BAD_RULE;
	if (result == STEP_DONE || result == STEP_OUTSIDE_COPY)
		return result;
	if (walk->interrupted && walk->may_guess && step_without_frame(walk))
		return STEP_DONE;
	if (bare_hides_caller(walk, rule))
		return STEP_BAD_RULE;
	walk->fp_from_record = true;
	return step_by_record(walk);
}

static inline enum step_result step(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	if (UNLIKELY(rule->kind >= RULE_NONE))
		return step_without_rule(walk, rule);
	if (UNLIKELY(!frame_knows(&walk->registers, walk->layout->sp)))
		infer_sp(walk, rule);
	walk->fp_from_record = false;
	if (UNLIKELY(rule->kind == RULE_ROW || walk->thorough))
		return step_by_row(walk, rules_row(walk->rules, rule->dso, rule->offset));
	return step_compactly(walk, rule);
}

static inline bool add_frame(const struct unwind_walk *walk, uint64_t address)
{
	struct unwound *out = walk->out;

	if (UNLIKELY(out->count == out->capacity))
		return false;
	if (out->places)
		out->places[out->count] =
			(struct frame_place){ walk->registers.values[walk->layout->sp],
					      walk->mapping };
	out->addresses[out->count++] = address;
	return true;
}

/* Threads that start without rules, such as Go's, do so with a frame pointer of zero. */
static inline bool is_outermost(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	return rule->kind == RULE_OUTERMOST ||
	       (rule->may_end_chain && walk->fp_from_record &&
		!walk->registers.values[walk->layout->fp] && !bare_shape(walk, rule));
}

/* makecontext and its like start a stack with a return address that no call has left there. */
static bool is_planted(const struct unwind_walk *walk, const struct unwind_rule *rule)
{
	const struct elf_file *file = dso_file(rule->dso);
	uint64_t address, target;

	return !walk->interrupted && elf_file_address_of(file, rule->offset, &address) &&
	       elf_file_loaded_at(file, address).size &&
	       code_call_before(walk->layout, file, address + 1, &target) == CALL_NONE;
}

/* glibc's clone has no rule at its system call, and a new thread there has not touched its stack.
 */
static bool is_newborn(const struct unwind_walk *walk, const struct unwind_rule *rule)
{
	const struct elf_file *file =
		rule->kind == RULE_NONE && rule->dso ? dso_file(rule->dso) : NULL;
	uint64_t address;

	return file && !rule->may_end_chain && walk->out->count == 1 && !walk->stack_filled &&
	       !cursor_left(&walk->stack.bytes) &&
	       elf_file_address_of(file, rule->offset, &address) &&
	       code_follows_system_call(walk->layout, file, address);
}

/* No copy that starts where this one does could reach the current frame. */
static bool is_on_other_stack(const struct unwind_walk *walk)
{
	return walk->registers.values[walk->layout->sp] - walk->stack.start > LARGEST_STACK;
}

/* Makes the mapping of the frame that a step has reached current. */
static inline bool arrive(struct unwind_walk *walk)
{
	uint64_t *pc = &walk->registers.values[walk->layout->pc];

	return UNLIKELY(walk->interrupted) ? enter_mapping(walk, *pc) : enter_caller(walk, pc);
}

enum stack_end walk_stack(struct unwind_walk *walk)
{
	const uint64_t *pc = &walk->registers.values[walk->layout->pc];

	walk->interrupted = true;

	bool is_mapped = arrive(walk);
	if (!add_frame(walk, *pc))
		return STACK_CUT_DEPTH;
	/* During an exec, the registers are those of a program and a stack that are gone. */
	if (!is_mapped && !cursor_left(&walk->stack.bytes))
		return STACK_WHOLE;
	for (;;) {
		const struct unwind_rule *rule = current_rule(walk);
		bool in_entry = rule->in_entry, by_rule = rule->kind < RULE_NONE;

		if (UNLIKELY(is_outermost(walk, rule)))
			return STACK_WHOLE;
		if (UNLIKELY(rule->before_function) && is_planted(walk, rule))
			return STACK_WHOLE;

		enum step_result result = step(walk, rule);
		if (LIKELY(result == STEP_DONE && arrive(walk))) {
			if (!add_frame(walk, *pc + walk->interrupted))
				return STACK_CUT_DEPTH;
			continue;
		}
		/* Nothing called an entry point, and hand-made stacks start with a null address. */
		if (in_entry || (result == STEP_DONE && by_rule && !*pc && walk->out->count > 1))
			return STACK_WHOLE;
		if (is_newborn(walk, rule))
			return STACK_WHOLE;
		if (result != STEP_DONE && rule->switches_stack)
			return go_left_goroutine(walk) ? STACK_WHOLE : STACK_CUT_OTHER_STACK;
		walk->lacked_register = result == STEP_UNKNOWN_REGISTER;
		if (result != STEP_OUTSIDE_COPY)
			return STACK_CUT_NO_RULE;
		if (is_on_other_stack(walk))
			return STACK_CUT_OTHER_STACK;
		return walk->stack_filled ? STACK_CUT_COPY : STACK_CUT_GAP;
	}
}

/* Whether the frame pointer points at this function's own frame record. */
static bool keeps_record(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	const struct frame_shape *shape = bare_shape(walk, rule);

	if (shape)
		return !shape->loses_fp &&
		       is_record_at(walk, shape->fp_offset, shape->return_offset);
	if (rule->kind >= RULE_NONE)
		return true;
	if (rule->kind == RULE_FROM_SP && walk->layout->arch != ARCH_ARM64)
		return false;
	return rule->kind <= RULE_FROM_FP &&
	       is_record_at(walk, rule->fp_offset, rule->return_offset);
}

/* Retraces the kernel's steps inside the copy, up to the current frame pointer. */
static bool join_chain(const struct unwind_walk *walk, const struct frame_registers *sampled,
		       struct cursor *chain)
{
	const struct frame_layout *layout = walk->layout;
	/* The kernel takes signatures off, and they never reach this low. */
	const uint64_t compared = layout->arch == ARCH_ARM64 ? BIT(36) - 1 : UINT64_MAX;
	uint64_t fp = sampled->values[layout->fp], pc = sampled->values[layout->pc];

	if (!frame_knows(sampled, layout->fp) || !frame_knows(&walk->registers, layout->fp))
		return false;
	while (cursor_left(chain) && !((cursor_u64(chain) ^ pc) & compared)) {
		if (fp == walk->registers.values[layout->fp])
			return true;
		if (!walk_read(walk, fp + layout->word_size, &pc) || !walk_read(walk, fp, &fp))
			return false;
	}
	return false;
}

enum stack_end walk_splice(struct unwind_walk *walk, const struct frame_registers *sampled,
			   struct cursor callchain, enum stack_end cut)
{
	uint64_t *pc = &walk->registers.values[walk->layout->pc];

	while (cursor_left(&callchain) && cursor_u64(&callchain) != CONTEXT_USER)
		continue;

	/* On arm64, Go's frame records lie below the stack pointer, so the first is not in the
	 * copy. */
	const struct unwind_rule *last = current_rule(walk);
	if (last->is_go && walk->layout->arch == ARCH_ARM64
		    ? !last->switches_stack || !go_find_in_chain(walk, &callchain)
		    : !join_chain(walk, sampled, &callchain))
		return cut;
	/* Past a function without a frame record, the chain skips callers or goes astray. */
	for (;;) {
		const struct unwind_rule *rule = current_rule(walk);

		if (rule->kind == RULE_OUTERMOST || rule->in_entry)
			return STACK_WHOLE;
		walk->passed_missing_file |= rule->kind == RULE_NO_FILE;
		if (!(rule->is_go || keeps_record(walk, rule)) || !cursor_left(&callchain))
			return cut;

		uint64_t next = cursor_u64(&callchain);
		if (rule->is_go && go_chain_strays(walk, next))
			return cut;
		if (rule->is_go && !rule->has_record) {
			uint64_t hidden = go_hidden_caller(walk, next);

			if (!hidden)
				return cut;
			if (!add_frame(walk, hidden))
				return STACK_CUT_DEPTH;
		}
		*pc = next;
		walk->interrupted = false;
		if (!arrive(walk))
			return cut;
		if (!add_frame(walk, *pc))
			return STACK_CUT_DEPTH;
	}
}
