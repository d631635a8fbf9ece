#include "resolve/unwind/bare.h"

#include "base/text.h"
#include "object/elf/plt.h"
#include "resolve/dso/dsos.h"
#include "resolve/unwind/code.h"

/* How far into a function without rules its caller is still looked for by the call's target. */
#define LONGEST_BARE_FUNCTION (4 * KIB)
#define LONGEST_CALLER (16 * KIB) /* the same, for one that calls generated code */
#define LARGEST_JAVA_FRAME (64 * KIB)
#define JAVA_INTERPRETER_BYTES (128 * KIB)

const struct frame_shape *bare_shape(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	if (rule->kind != RULE_NONE || rule->in_entry)
		return NULL;
	return rules_shape(walk->rules, walk->mapping, walk->registers.values[walk->layout->pc],
			   !walk->interrupted);
}

static enum call_kind call_before(const struct unwind_walk *walk, const struct mapping *caller,
				  uint64_t address, uint64_t *target)
{
	const struct elf_file *file = dso_file(caller->dso);
	uint64_t link_address;

	if (!elf_file_address_of(file, address - 1 - caller->bias, &link_address))
		return CALL_NONE;
	return code_call_before(walk->layout, file, link_address + 1, target);
}

bool bare_is_return_address(const struct unwind_walk *walk, uint64_t address)
{
	const struct mapping *caller = addr_space_find(walk->space, address - 1);
	uint64_t target;

	return caller && (caller->generated || !dso_file(caller->dso) ||
			  call_before(walk, caller, address, &target) != CALL_NONE);
}

bool bare_may_return_to(struct unwind_walk *walk, uint64_t address)
{
	const struct mapping *callee = walk->mapping;
	const struct mapping *caller = addr_space_find(walk->space, address - 1);
	uint64_t target, inside;

	if (!caller || rules_find(walk->rules, caller, address - 1)->kind >= RULE_NONE)
		return false;

	enum call_kind kind = call_before(walk, caller, address, &target);
	if (kind != CALL_DIRECT)
		return kind == CALL_INDIRECT;
	if (!callee || callee->generated)
		return false;

	const struct elf_file *file = dso_file(caller->dso);
	/* A stub passes a call on without making a frame. */
	if (plt_section_at(file, target))
		return true;
	return callee->dso == caller->dso &&
	       elf_file_address_of(file, walk_address(walk) - callee->bias, &inside) &&
	       inside - target < LONGEST_BARE_FUNCTION;
}

static bool is_generated(const struct unwind_walk *walk, uint64_t address)
{
	const struct mapping *mapping = addr_space_find(walk->space, address);

	return mapping && mapping->generated;
}

/*
 * Unless told otherwise, HotSpot sets the frame pointer only in its interpreter, which keeps the
 * caller's stack pointer just below the record, and in the stub by which the VM calls Java.
 */
static bool is_record_of_hotspot(const struct unwind_walk *walk, uint64_t fp)
{
	uint64_t word = walk->layout->word_size, value;

	if (walk_read(walk, fp - word, &value) && value - (fp + 2 * word) < LARGEST_JAVA_FRAME)
		return true;

	const struct mapping *caller =
		walk_read(walk, fp + word, &value) ? addr_space_find(walk->space, value) : NULL;
	return caller && !caller->generated && text_equal(dso_short_name(caller->dso), "libjvm.so");
}

/*
 * A compiled Java method saves the frame pointer next to its return address, but does not set it.
 * Earlier calls leave such pairs too, so they tell that frames are hidden, but not which. Those
 * that lead to code nearby do not count: the interpreter's frames are full of its own.
 */
static bool hides_java_frames(const struct unwind_walk *walk, uint64_t sp, uint64_t fp)
{
	uint64_t word = walk->layout->word_size, value;

	if (!is_record_of_hotspot(walk, fp))
		return false;
	for (uint64_t slot = sp; slot + word < fp && walk_read(walk, slot, &value); slot += word)
		if (value == fp && walk_read(walk, slot + word, &value) &&
		    is_generated(walk, value) &&
		    value - walk_address(walk) + JAVA_INTERPRETER_BYTES >
			    2 * JAVA_INTERPRETER_BYTES)
			return true;
	return false;
}

static bool cuts_stack(struct unwind_walk *walk, uint64_t address)
{
	if (!bare_may_return_to(walk, address))
		return false;
	walk->out->cut_by[0] = address;
	return true;
}

/*
 * Compiled code calls generated code through a pointer. So a record that a direct call led to is
 * most likely of a function in between, and certainly if that has left its return address below.
 */
static bool hides_compiled_caller(struct unwind_walk *walk, uint64_t sp, uint64_t fp)
{
	uint64_t word = walk->layout->word_size, outer, target, value, inside;
	const struct mapping *caller =
		walk_read(walk, fp + word, &outer) ? addr_space_find(walk->space, outer - 1) : NULL;

	if (!caller || rules_find(walk->rules, caller, outer - 1)->kind >= RULE_NONE ||
	    call_before(walk, caller, outer, &target) != CALL_DIRECT)
		return false;

	const struct elf_file *file = dso_file(caller->dso);
	bool through_stub = plt_section_at(file, target);
	for (; sp < fp && walk_read(walk, sp, &value); sp += word) {
		bool in_callee =
			through_stub || (elf_file_address_of(file, value - caller->bias, &inside) &&
					 inside - target < LONGEST_CALLER);

		if (in_callee && cuts_stack(walk, value)) {
			walk->out->cut_by[1] = outer;
			return true;
		}
	}
	return false;
}

bool bare_hides_caller(struct unwind_walk *walk, const struct unwind_rule *rule)
{
	const struct frame_layout *layout = walk->layout;
	const struct frame_registers *registers = &walk->registers;
	uint64_t sp = registers->values[layout->sp], fp = registers->values[layout->fp], value;

	if (rule->kind != RULE_NONE || !frame_knows(registers, layout->fp))
		return false;
	if (walk->mapping->generated)
		return hides_java_frames(walk, sp, fp) || hides_compiled_caller(walk, sp, fp);
	if (layout->link != layout->pc && frame_knows(registers, layout->link) &&
	    walk_read(walk, fp + layout->word_size, &value) &&
	    value != registers->values[layout->link] &&
	    cuts_stack(walk, registers->values[layout->link]))
		return true;
	/* Without a record of its own, the function has its return address below the other's. */
	for (; sp < fp && walk_read(walk, sp, &value); sp += layout->word_size)
		if (cuts_stack(walk, value))
			return true;
	return false;
}
