#include "analysis/lock/stacks.h"

#include "resolve/symbolize.h"

/* It has no padding, since its bytes are a key. */
struct located_entry {
	struct dso_offset location;
	uint64_t address;
	uint32_t in_kernel, is_return;
};

struct lock_stack_store {
	struct textset known; /* arrays of located entries */
	VEC(const struct lock_stack *) named; /* by their numbers there */
	VEC(struct located_entry) entries;
	VEC(struct lock_frame) frames;
	struct stack innermost;
	struct name_cache names;
	struct arena arena;
} PER_WORKER;

struct error *lock_stacks_open(struct lock_stacks *stacks, const struct pipeline *pipeline)
{
	const struct pool *pool = pipeline_pool(pipeline);

	TRY_ALLOC(stacks->of_worker = pool_worker_array(pool, sizeof(*stacks->of_worker)));
	stacks->workers = pool_workers(pool);
	for (unsigned i = 0; i < stacks->workers; i++)
		stacks->of_worker[i].innermost.arch = pipeline_arch(pipeline);
	stacks->demangles = !pipeline_options(pipeline)->no_demangle;
	return NULL;
}

static MUST_USE struct error *add_frames(const struct lock_stacks *stacks,
					 struct lock_stack_store *store,
					 const struct located_entry *entry)
{
	struct dso *dso = entry->location.dso;
	struct symbolized found;

	symbolize(entry->location, entry->is_return,
		  stacks->with_inlined && !entry->in_kernel ? SYMBOLIZE_CALLS : SYMBOLIZE_FUNCTIONS,
		  &found);
	for (size_t i = 0; i < found.count; i++) {
		struct lock_frame frame = { .function = found.frames[i].function,
					    .object = dso ? dso_short_name(dso) : NULL,
					    .address = entry->address,
					    .offset = entry->location.offset - found.symbol.start,
					    .in_kernel = entry->in_kernel };

		if (frame.function && stacks->demangles)
			TRY_ALLOC(frame.function =
					  name_cache_readable(&store->names, frame.function));
		if (frame.function || i + 1 == found.count)
			TRY_ALLOC(vec_push(&store->frames, frame));
	}
	return NULL;
}

static MUST_USE struct error *name_entries(const struct lock_stacks *stacks,
					   struct lock_stack_store *store)
{
	store->frames.count = 0;
	vec_for_each(entry, &store->entries)
		TRY(add_frames(stacks, store, entry));

	struct lock_stack *stack = arena_alloc(
		&store->arena, sizeof(*stack) + store->frames.count * sizeof(*stack->frames));
	TRY_ALLOC(stack);
	vec_for_each(frame, &store->frames)
		stack->frames[stack->count++] = *frame;
	TRY_ALLOC(vec_push(&store->named, stack));
	return NULL;
}

struct error *lock_stacks_add(struct lock_stacks *stacks, const struct sample_ctx *ctx,
			      const struct stack *stack, const struct lock_stack **out)
{
	struct lock_stack_store *store = &stacks->of_worker[ctx->worker];

	store->entries.count = 0;
	TRY_ALLOC(vec_reserve(&store->entries, stack->entries.count + 1));
	/* A wait's first frame is made up. */
	for (size_t i = ctx->timed ? 1 : 0; i < stack->entries.count; i++) {
		const struct stack_entry *entry = &stack->entries.items[i];
		const struct mapping *mapping =
			addr_space_find(snapshot_space(ctx->snapshot, entry->mode), entry->address);

		store->entries.items[store->entries.count++] = (struct located_entry){
			.location = dso_offset_in(mapping, entry->address, ctx->time),
			.address = entry->address,
			.in_kernel = entry->mode == MODE_KERNEL,
			.is_return = entry->is_return,
		};
	}

	uint32_t number = textset_add(&store->known, (const char *)store->entries.items,
				      store->entries.count * sizeof(*store->entries.items));
	TRY_ALLOC(number != KEY_NONE);
	/* After a failure, the worker is given no further sample. */
	if (number == store->named.count)
		TRY(name_entries(stacks, store));
	*out = store->named.items[number];
	return NULL;
}

struct error *lock_stacks_add_innermost(struct lock_stacks *stacks, const struct sample_ctx *ctx,
					size_t count, const struct lock_stack **out)
{
	struct stack *stack = &stacks->of_worker[ctx->worker].innermost;
	struct stack_input input = { .attr = &ctx->event->attr,
				     .sample = &ctx->sample,
				     .tail = &ctx->tail,
				     .snapshot = ctx->snapshot };

	TRY(stack_read(stack, &input, count));
	return lock_stacks_add(stacks, ctx, stack, out);
}

void lock_stacks_release(struct lock_stacks *stacks)
{
	for (unsigned i = 0; i < stacks->workers; i++) {
		struct lock_stack_store *store = &stacks->of_worker[i];

		textset_release(&store->known);
		vec_release(&store->named);
		vec_release(&store->entries);
		vec_release(&store->frames);
		stack_release(&store->innermost);
		name_cache_release(&store->names);
		arena_release(&store->arena);
	}
	free(stacks->of_worker);
}

void lock_frame_spell(const struct lock_frame *frame, struct buffer *out)
{
	const char *base = frame->function ?: frame->in_kernel ? NULL : frame->object;

	buffer_text(out, base ?: "");
	buffer_text(out, base ? "+0x" : "0x");
	buffer_hex(out, base ? frame->offset : frame->address, 0, ' ');
}
