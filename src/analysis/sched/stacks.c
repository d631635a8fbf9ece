#include "analysis/sched/stacks.h"

#include "base/text.h"
#include "resolve/symbolize.h"

struct sched_speller {
	struct name_cache names; /* and the lines */
	MAP(const char *) name_of_frame; /* "" for one of the scheduler's own */
	struct buffer line;
} PER_WORKER;

struct error *sched_stacks_open(struct sched_stacks *stacks, const struct pipeline *pipeline,
				uint64_t depth)
{
	const struct pool *pool = pipeline_pool(pipeline);

	TRY_ALLOC(stacks->spellers = pool_worker_array(pool, sizeof(*stacks->spellers)));
	stacks->workers = pool_workers(pool);
	stacks->depth = depth;
	stacks->demangles = !pipeline_options(pipeline)->no_demangle;
	return NULL;
}

/* NULL without memory. */
static const char *name_frame(struct name_cache *names, struct dso_offset location,
			      const struct stack_entry *entry, bool demangles)
{
	static const char in_every_stack[] =
		"perf_trace_sched_switch __traceiter_sched_switch __schedule schedule preempt_schedule";
	struct symbolized found;

	symbolize(location, entry->is_return, SYMBOLIZE_FUNCTIONS, &found);

	const char *name = found.symbol.name ?: "[unknown]";
	if (entry->mode == MODE_KERNEL && text_has_word(in_every_stack, name))
		return "";
	return demangles ? name_cache_readable(names, name) : name;
}

struct error *sched_stacks_spell(struct sched_stacks *stacks, const struct sample_ctx *ctx,
				 const char **out)
{
	struct sched_speller *speller = &stacks->spellers[ctx->worker];
	struct buffer *line = &speller->line;
	const struct stack *stack;
	uint64_t shown = 0;

	TRY(sample_ctx_stack(ctx, &stack));
	line->size = 0;
	vec_for_each(entry, &stack->entries) {
		struct dso_offset location = dso_offset_in(
			addr_space_find(snapshot_space(ctx->snapshot, entry->mode), entry->address),
			entry->address, ctx->time);
		const char **name = map_find_or_put(
			&speller->name_of_frame,
			MAP_KEY((uintptr_t)location.dso, location.offset, entry->is_return),
			name_frame(&speller->names, location, entry, stacks->demangles));

		TRY_ALLOC(name && *name);
		if (!**name)
			continue;
		buffer_text(line, shown ? " <- " : "");
		buffer_text(line, *name);
		if (++shown == stacks->depth)
			break;
	}
	TRY_ALLOC(!line->failed);
	if (shown)
		TRY_ALLOC(*out = textset_intern(&speller->names.texts, line->data, line->size));
	return NULL;
}

void sched_stacks_release(struct sched_stacks *stacks)
{
	for (unsigned i = 0; i < stacks->workers; i++) {
		name_cache_release(&stacks->spellers[i].names);
		map_release(&stacks->spellers[i].name_of_frame);
		buffer_release(&stacks->spellers[i].line);
	}
	free(stacks->spellers);
}
