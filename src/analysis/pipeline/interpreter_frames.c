#include "analysis/pipeline/interpreter_frames.h"

#include "abi/python_frames.h"
#include "base/text.h"

static const struct mapping *mapping_of(const struct addr_space *space,
					const struct stack_entry *entry)
{
	return entry->mode == MODE_USER ? addr_space_find(space, entry->address - entry->is_return)
					: NULL;
}

/* As the recorder has read it, or as -X perf has listed it. */
static bool is_python_frame(const struct mapping *mapping, uint64_t address, uint64_t time)
{
	struct symbol symbol;

	if (!mapping || (!mapping->generated && address < PYTHON_FRAMES_START))
		return false;

	struct dso_offset location = dso_offset_in(mapping, address, time);
	return dso_symbol(location.dso, location.offset, &symbol) &&
	       text_starts(symbol.name, PYTHON_FRAME_PREFIX);
}

/* It is what Python frames call. So it needs no name, and may be part of any program. */
static const struct dso *find_interpreter(const struct stack *stack, const struct addr_space *space,
					  uint64_t time)
{
	const struct dso *callee = NULL;

	vec_for_each(entry, &stack->entries) {
		const struct mapping *mapping = mapping_of(space, entry);
		bool is_python = is_python_frame(mapping, entry->address - entry->is_return, time);

		if (is_python && callee)
			return callee;
		callee = mapping && !is_python && !mapping->generated ? mapping->dso : NULL;
	}
	return NULL;
}

static bool hide_interpreter(struct stack *stack, const struct addr_space *space, uint64_t time)
{
	const struct dso *interpreter = find_interpreter(stack, space, time);
	size_t kept = 0;
	bool has_new_leaf = false;

	if (!interpreter)
		return false;
	vec_for_each(entry, &stack->entries) {
		const struct mapping *mapping = mapping_of(space, entry);

		if (mapping && mapping->dso == interpreter)
			has_new_leaf |= !kept;
		else
			stack->entries.items[kept++] = *entry;
	}
	stack->entries.count = kept;
	if (has_new_leaf) {
		struct stack_entry *leaf = stack->entries.items;

		leaf->address -= leaf->is_return;
		leaf->is_return = false;
	}
	return has_new_leaf;
}

struct error *stack_read_hiding(struct stack *stack, const struct stack_input *input,
				size_t max_depth, uint64_t time, bool *has_new_leaf)
{
	TRY(stack_read(stack, input, SIZE_MAX));
	*has_new_leaf = hide_interpreter(stack, input->snapshot->user, time);
	if (stack->entries.count > max_depth) {
		stack->entries.count = max_depth;
		stack->end = STACK_WHOLE;
	}
	return NULL;
}
