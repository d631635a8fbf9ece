#include "resolve/unwind/go.h"

#include "base/text.h"
#include "resolve/elf/dso.h"
#include "resolve/go/module.h"
#include "resolve/unwind/code.h"

/* How far a function has come with its frame record. */
enum record_state { RECORD_ABSENT, RECORD_SAVED, RECORD_LINKED };

struct go_frame {
	struct go_function function;
	int32_t size;
	enum record_state record;
	bool switches_stack, is_injected;
};

static enum record_state x86_record_state(const struct elf_file *file, uint64_t address)
{
	struct cursor in = elf_file_cursor(file, elf_file_loaded_at(file, address));
	const uint8_t *code = cursor_take(&in, 4);

	if (!code || code[0] != 0x48)
		return RECORD_LINKED;

	bool rbp_and_slot = (code[2] == 0x6c || code[2] == 0xac) && code[3] == 0x24;
	if (code[1] == 0x89 && rbp_and_slot) /* mov %rbp,N(%rsp) */
		return RECORD_ABSENT;
	/* lea N(%rsp),%rbp, or mov %rsp,%rbp */
	return (code[1] == 0x8d && rbp_and_slot) || (code[1] == 0x89 && code[2] == 0xe5)
		       ? RECORD_SAVED
		       : RECORD_LINKED;
}

static bool find_frame(const struct frame_layout *layout, struct dso *dso,
		       const struct elf_file *file, uint64_t address, struct go_frame *out)
{
	const struct go_table *table = dso_go_table(dso);

	if (!table || !go_function_at(table, address, &out->function) ||
	    code_is_signal_return(layout, file, address))
		return false;
	out->size = go_frame_size(table, &out->function, address);
	/* On i386 there is none. On arm64 it lies below the stack pointer, outside a copy. */
	out->record = out->size > 0 && layout->arch == ARCH_X86_64 ? x86_record_state(file, address)
								   : RECORD_ABSENT;
	out->switches_stack = out->function.writes_sp && address != out->function.start &&
			      out->record != RECORD_SAVED;
	/* A signal handler fakes the calls of these. On arm64 that leaves a frame that no table
	 * has. */
	out->is_injected =
		layout->arch == ARCH_ARM64 &&
		text_has_word("runtime.asyncPreempt runtime.sigpanic", out->function.name);
	out->switches_stack |= out->is_injected;
	return out->size >= 0;
}

/* The runtime stops at its signal handler, where we go on. mcall gives up the goroutine. */
static bool starts_stack(const struct go_function *function)
{
	return function->is_outermost ? !text_equal(function->name, "runtime.sigtramp")
				      : text_equal(function->name, "runtime.mcall");
}

bool go_find_row(const struct frame_layout *layout, struct dso *dso, const struct elf_file *file,
		 uint64_t address, struct cfi_row *out)
{
	struct go_frame frame;
	int64_t word = layout->word_size;

	if (!find_frame(layout, dso, file, address, &frame) || frame.switches_stack)
		return false;
	*out = (struct cfi_row){
		.start = frame.function.start,
		.end = frame.function.end,
		.cfa = { .how = CFI_IS_REGISTER, .number = layout->sp, .offset = frame.size },
		.return_column = layout->link
	};

	/* On arm64 the return address is at the bottom of the frame. */
	int64_t return_at = layout->arch == ARCH_ARM64 ? -(int64_t)frame.size : -word;
	if (layout->arch != ARCH_ARM64)
		out->cfa.offset += word;
	if (return_at)
		out->registers[layout->link] =
			(struct cfi_rule){ .how = CFI_AT_OFFSET, .offset = return_at };
	if (frame.record != RECORD_ABSENT)
		out->registers[layout->fp] =
			(struct cfi_rule){ .how = CFI_AT_OFFSET, .offset = return_at - word };
	return true;
}

void go_complete_rule(const struct frame_layout *layout, const struct elf_file *file,
		      uint64_t address, struct unwind_rule *rule)
{
	struct go_frame frame;

	if (!find_frame(layout, rule->dso, file, address, &frame))
		return;
	rule->is_go = true;
	rule->has_record = layout->arch == ARCH_ARM64 ? frame.size && !frame.is_injected
						      : frame.record == RECORD_LINKED;
	rule->switches_stack = frame.switches_stack;
	if (starts_stack(&frame.function))
		rule->kind = RULE_OUTERMOST;
	else if (frame.switches_stack)
		rule->kind = RULE_NONE;
	rule->may_end_chain = false;
}

/* The link address of an address in the current mapping. */
static bool link_address_of(const struct unwind_walk *walk, uint64_t address, uint64_t *out)
{
	const struct mapping *mapping = walk->mapping;

	return address - mapping->start < mapping->end - mapping->start &&
	       elf_file_address_of(dso_file(mapping->dso), address - mapping->bias, out);
}

/* The function so many frames inside the current one, if it is of the same program. */
static bool function_below(const struct unwind_walk *walk, size_t depth, struct go_function *out)
{
	if (depth >= walk->out->count)
		return false;

	size_t index = walk->out->count - 1 - depth;
	uint64_t address;
	return link_address_of(walk, walk->out->addresses[index] - (index > 0), &address) &&
	       go_function_at(dso_go_table(walk->mapping->dso), address, out);
}

bool go_left_goroutine(const struct unwind_walk *walk)
{
	struct go_function function;

	/* morestack calls newstack, which also serves to preempt. */
	return function_below(walk, 2, &function) &&
	       text_has_word("runtime.gopreempt_m runtime.goschedImpl runtime.preemptPark",
			     function.name);
}

/* The function that the call before `next` calls directly. */
static bool called_before(const struct unwind_walk *walk, uint64_t next, struct go_function *out)
{
	struct dso *dso = walk->mapping->dso;
	uint64_t address, target;

	return link_address_of(walk, next, &address) &&
	       code_call_before(walk->layout, dso_file(dso), address, &target) == CALL_DIRECT &&
	       go_function_at(dso_go_table(dso), target, out) && out->start == target;
}

static bool returns_from(const struct unwind_walk *walk, uint64_t address,
			 const struct go_function *function)
{
	struct go_function called;

	return called_before(walk, address, &called) && called.start == function->start;
}

/* How far the current function's stack pointer is below its caller's. */
static uint64_t frame_extent(const struct unwind_walk *walk, const struct go_function *current)
{
	uint64_t address;

	if (walk->layout->arch != ARCH_ARM64 ||
	    !link_address_of(walk, walk_address(walk), &address))
		return walk->layout->word_size;
	return (uint64_t)go_frame_size(dso_go_table(walk->mapping->dso), current, address);
}

bool go_step_to_goroutine(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	const struct frame_layout *layout = walk->layout;
	struct frame_registers *registers = &walk->registers;
	uint64_t sp = walk->out->goroutine_sp, pc = walk->out->goroutine_pc;
	uint64_t fp = registers->values[layout->fp], word = layout->word_size;
	bool is_arm64 = layout->arch == ARCH_ARM64;
	uint64_t link = 0;
	struct go_function current, called;

	if (!sp || !function_below(walk, 0, &current))
		return false;
	if (rule->has_record && !is_arm64) {
		/* Any other switch is one within the system stack. */
		if (!frame_knows(registers, layout->fp) || fp != sp ||
		    !walk_read(walk, sp + word, &pc) || !walk_read(walk, sp, &fp))
			return false;
		sp += 2 * word;
	} else if (text_equal(current.name, "runtime.morestack")) {
		/* It has saved the state of its caller. The others save their own. */
		if (go_left_goroutine(walk) || !called_before(walk, pc, &called) ||
		    !text_starts(called.name, current.name))
			return false;
		link = is_arm64 ? walk->out->goroutine_link : 0;
	} else {
		if (!walk_read(walk, sp, &pc) || !returns_from(walk, pc, &current))
			return false;
		sp += frame_extent(walk, &current);
	}
	registers->known = 0;
	/* A function that still has its link register is as if interrupted in its call. */
	walk->interrupted = link;
	if (link)
		frame_set(registers, layout->link, link);
	frame_set(registers, layout->sp, sp);
	frame_set(registers, layout->pc, pc - walk->interrupted);
	frame_set(registers, layout->fp, fp);
	return true;
}

bool go_find_in_chain(const struct unwind_walk *walk, struct cursor *chain)
{
	struct go_function current;

	if (!function_below(walk, 0, &current))
		return false;
	/* The chain may skip callers, but has none that the walk lacks. */
	for (size_t i = 0; i <= walk->out->count && cursor_left(chain); i++) {
		struct cursor rest = *chain;

		if (returns_from(walk, cursor_u64(&rest), &current))
			return i > 0;
		*chain = rest;
	}
	return false;
}

bool go_chain_strays(const struct unwind_walk *walk, uint64_t next)
{
	struct go_function current, called;

	/* Go 1.19 leaves some frame pointers behind there when it moves a stack. */
	return walk->layout->arch == ARCH_ARM64 && function_below(walk, 0, &current) &&
	       called_before(walk, next, &called) && called.start != current.start;
}

/* What runs on the system stack is mostly a closure: F.func1 lies shortly after F. */
static bool parent_of_callee(const struct unwind_walk *walk, struct go_function *out)
{
	enum { MOST_CLOSURES = 16 };
	struct go_function closure;

	if (!function_below(walk, 1, &closure))
		return false;
	*out = closure;
	for (int i = 0; i < MOST_CLOSURES; i++) {
		if (!go_function_at(dso_go_table(walk->mapping->dso), out->start - 1, out))
			return false;
		if (text_starts(closure.name, out->name) &&
		    text_starts(closure.name + strlen(out->name), ".func"))
			return true;
	}
	return false;
}

/* Where `caller` calls `callee`; its start if it does so more than once, and 0 if never. */
static uint64_t call_site(const struct unwind_walk *walk, const struct go_function *caller,
			  const struct go_function *callee)
{
	enum { CALL_OPCODE = 0xe8, CALL_BYTES = 5 };
	const struct elf_file *file = dso_file(walk->mapping->dso);
	struct bytes code = elf_file_loaded_at(file, caller->start);
	uint64_t site = 0, target;

	for (uint64_t at = 0; at < MIN(code.size, caller->end - caller->start); at++) {
		uint64_t after = caller->start + at + CALL_BYTES;

		if (code.data[at] == CALL_OPCODE &&
		    code_call_before(walk->layout, file, after, &target) == CALL_DIRECT &&
		    target == callee->start)
			site = site ? caller->start + 1 : after;
	}
	return site;
}

uint64_t go_hidden_caller(const struct unwind_walk *walk, uint64_t next)
{
	uint64_t pc = walk->registers.values[walk->layout->pc], link_pc, site = 0;
	struct go_function current, caller;

	if (walk->layout->arch != ARCH_X86_64 || !function_below(walk, 0, &current) ||
	    !link_address_of(walk, pc, &link_pc))
		return 0;
	/* morestack is called before a function has its frame, and that call is not yet counted. */
	if (called_before(walk, next, &caller))
		site = text_equal(current.name, "runtime.morestack")
			       ? caller.start + 1
			       : call_site(walk, &caller, &current);
	if (!site && parent_of_callee(walk, &caller))
		site = call_site(walk, &caller, &current);
	return site ? site + (pc - link_pc) : 0;
}
