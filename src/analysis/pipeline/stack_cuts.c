#include "analysis/pipeline/stack_cuts.h"

#include "object/common/demangle.h"
#include "resolve/symbolize.h"

enum { CUTS_CALLEES = 1, CUTS_CALLERS = 2 };

static uint8_t find_cuts(const struct pipeline_options *options, struct dso_offset location,
			 bool is_return)
{
	const struct filter *filter = &options->filter;
	struct symbol symbol;
	uint8_t cuts = 0;

	if (!location.dso ||
	    !dso_symbol(location.dso, dso_offset_for_lookup(location, is_return), &symbol))
		return 0;
	if (filter->last_frames.texts.count &&
	    symbol_is_called(&symbol, filter_lists_name, &filter->last_frames))
		cuts |= CUTS_CALLERS;
	if (!filter->ignore_callees)
		return cuts;

	AUTO_FREE char *readable = options->no_demangle ? NULL : demangle(symbol.name);
	return regexec(filter->ignore_callees, readable ?: symbol.name, 0, NULL, 0)
		       ? cuts
		       : cuts | CUTS_CALLEES;
}

/* What the user has cut off does not count as missing. */
static void keep_innermost(struct stack *stack, size_t count)
{
	if (stack->entries.count <= count)
		return;
	stack->entries.count = count;
	stack->end = STACK_WHOLE;
}

struct error *worker_cut_stack(struct pipeline_worker *worker, size_t max_depth, bool *has_new_leaf)
{
	const struct sample_ctx *ctx = &worker->ctx;
	struct stack *stack = &worker->stack;
	struct stack_entry *entries = stack->entries.items;
	size_t leaf = 0;

	for (size_t i = 0; i < stack->entries.count; i++) {
		const struct mapping *mapping = addr_space_find(
			snapshot_space(ctx->snapshot, entries[i].mode), entries[i].address);
		struct dso_offset location = dso_offset_in(mapping, entries[i].address, ctx->time);
		uint64_t key[] = { (uintptr_t)location.dso, location.offset, entries[i].is_return };
		const uint8_t *cuts =
			map_find_or_put(&worker->stack_cuts, key,
					find_cuts(worker->options, location, entries[i].is_return));

		TRY_ALLOC(cuts);
		if (*cuts & CUTS_CALLEES)
			leaf = i;
		if (*cuts & CUTS_CALLERS)
			keep_innermost(stack, i + 1);
	}
	if (leaf) {
		stack->entries.count -= leaf;
		memmove(entries, entries + leaf, stack->entries.count * sizeof(*entries));
		entries->address -= entries->is_return;
		entries->is_return = false;
		*has_new_leaf = true;
	}
	keep_innermost(stack, max_depth);
	return NULL;
}
