#include "analysis/pipeline/sampled.h"

#include "analysis/pipeline/wakers.h"

enum { RECENT_ADDRESSES = 4096 };

enum address_kind { EXACT, RETURN, KINDS };

struct sampled_recent_address {
	uint64_t address;
	const struct addr_space *space;
};

struct sampled_collector {
	struct keyset found; /* DSO, offset and kind */
	struct sampled_recent_address recent[KINDS][RECENT_ADDRESSES];
};

struct collectors {
	struct sampled_collector *of_worker;
	unsigned count;
};

static void collectors_release(struct collectors *all)
{
	for (unsigned i = 0; all->of_worker && i < all->count; i++)
		keyset_release(&all->of_worker[i].found);
	free(all->of_worker);
}

static MUST_USE struct error *add_mapped(struct sampled_collector *collector,
					 const struct mapping *mapping, uint64_t address,
					 enum address_kind kind)
{
	if (!mapping)
		return NULL;
	if (mapping->file)
		TRY(add_mapped(collector,
			       &(struct mapping){ .dso = mapping->file, .bias = mapping->bias },
			       address, kind));

	/* The names of generated code are kept by run-time address, for all times at once. */
	uint64_t key[] = { (uintptr_t)mapping->dso,
			   mapping->generated ? address - kind : address - mapping->bias,
			   mapping->generated ? EXACT : kind };
	TRY_ALLOC(keyset_add(&collector->found, key, COUNT_OF(key)) != KEY_NONE);
	return NULL;
}

static MUST_USE struct error *add_code(struct sampled_collector *collector,
				       const struct addr_space *space, uint64_t address,
				       enum address_kind kind)
{
	struct sampled_recent_address *recent =
		&collector->recent[kind][hash_u64(address) % RECENT_ADDRESSES];

	if (recent->address == address && recent->space == space)
		return NULL;
	*recent = (struct sampled_recent_address){ address, space };
	return add_mapped(collector, addr_space_find(space, address), address, kind);
}

static MUST_USE struct error *add_anywhere(struct sampled_collector *collector,
					   const struct sample_ctx *ctx, uint64_t address)
{
	enum cpu_mode mode = ctx->sample.mode;

	return add_mapped(collector, snapshot_find_anywhere(ctx->snapshot, address, &mode), address,
			  EXACT);
}

/* A thread that leaves the CPU may wait for the futex that its first argument points to. */
static MUST_USE struct error *add_futex(struct sampled_collector *collector,
					const struct sample_ctx *ctx)
{
	enum cpu_mode mode = MODE_USER;
	uint64_t address;

	if (!sample_ctx_argument(ctx, 0, &address))
		return NULL;

	const struct mapping *mapping = snapshot_find_anywhere(ctx->snapshot, address, &mode);
	return mapping && mode == MODE_USER && !mapping->generated && !dso_is_nameless(mapping->dso)
		       ? add_mapped(collector, mapping, address, EXACT)
		       : NULL;
}

static MUST_USE struct error *collect_sample(void *context, const struct sample_ctx *ctx)
{
	struct sampled_collector *collector =
		&((struct collectors *)context)->of_worker[ctx->worker];
	const struct stack *stack;

	TRY(add_code(collector, snapshot_space(ctx->snapshot, ctx->sample.mode), ctx->sample.ip,
		     EXACT));
	if (ctx->sample.addr)
		TRY(add_anywhere(collector, ctx, ctx->sample.addr));
	if (ctx->event->attr.type == EVENT_TYPE_SOFTWARE &&
	    ctx->event->attr.config == SOFTWARE_CONTEXT_SWITCHES)
		TRY(add_futex(collector, ctx));
	for (struct cursor branches = ctx->tail.branches; cursor_left(&branches);
	     cursor_u64(&branches)) {
		TRY(add_anywhere(collector, ctx, cursor_u64(&branches)));
		TRY(add_anywhere(collector, ctx, cursor_u64(&branches)));
	}
	if (!event_has_stacks(&ctx->event->attr))
		return NULL;
	TRY(sample_ctx_stack(ctx, &stack));
	vec_for_each(entry, &stack->entries)
		TRY(add_code(collector, snapshot_space(ctx->snapshot, entry->mode), entry->address,
			     entry->is_return ? RETURN : EXACT));
	/* Without the code there, a later unwinding would take the stack for whole. */
	for (size_t i = 0; i < COUNT_OF(stack->cut_by) && stack->cut_by[i]; i++)
		TRY(add_code(collector, ctx->snapshot->user, stack->cut_by[i], RETURN));
	return NULL;
}

static MUST_USE struct error *list_addresses(const struct keyset *found, bool for_names,
					     struct sampled *out)
{
	for (uint32_t i = 0; i < found->count; i++) {
		const uint64_t *key = keyset_key(found, i, 3);
		struct dso_offset location = { pointer_from_key(key[0]), key[1] };
		uint64_t offset = location.offset - (key[2] == RETURN && location.offset);

		TRY_ALLOC(vec_push(&out->addresses,
				   (struct sampled_address){ location.dso, offset }));
		if (for_names && dso_offset_for_lookup(location, key[2] == RETURN) != offset)
			TRY_ALLOC(vec_push(
				&out->addresses,
				(struct sampled_address){ location.dso, location.offset }));
	}
	return NULL;
}

static int by_dso_and_offset(const void *first, const void *second)
{
	const struct sampled_address *a = first, *b = second;

	return a->dso != b->dso ? COMPARE(dso_number(a->dso), dso_number(b->dso))
				: COMPARE(a->offset, b->offset);
}

struct error *sampled_collect(struct pipeline *pipeline, bool for_names, struct sampled *out)
{
	SCOPED(collectors) all = { .count = pool_workers(pipeline_pool(pipeline)) };
	size_t kept = 0;

	all.of_worker = calloc(all.count, sizeof(*all.of_worker));
	TRY_ALLOC(all.of_worker);
	TRY(pipeline_run(pipeline, &(struct visitor){ .context = &all, .sample = collect_sample }));
	for (unsigned i = 0; i < all.count; i++)
		TRY(list_addresses(&all.of_worker[i].found, for_names, out));
	vec_sort(&out->addresses, by_dso_and_offset);
	vec_for_each(address, &out->addresses)
		if (!kept || by_dso_and_offset(address, &out->addresses.items[kept - 1]))
			out->addresses.items[kept++] = *address;
	out->addresses.count = kept;
	out->first_time = pipeline_counts(pipeline)->records.first_time;
	out->last_time = pipeline_counts(pipeline)->records.last_time;
	return NULL;
}
