#include "analysis/pipeline/sampled.h"

enum { RECENT_ADDRESSES = 4096 };

enum address_kind { EXACT, RETURN, KINDS };

struct recent_address {
	uint64_t address;
	const struct space *space;
};

struct collector {
	struct keyset found; /* object, offset and kind */
	struct recent_address recent[KINDS][RECENT_ADDRESSES];
};

struct collectors {
	struct collector *of_worker;
	unsigned count;
};

static void collectors_release(struct collectors *all)
{
	for (unsigned i = 0; all->of_worker && i < all->count; i++)
		keyset_release(&all->of_worker[i].found);
	free(all->of_worker);
}

static struct error *add_mapped(struct collector *collector, const struct mapping *mapping,
				uint64_t address, enum address_kind kind)
{
	if (!mapping)
		return NULL;

	/* The names of generated code are kept by run-time address, for all times at once. */
	uint64_t key[] = { (uintptr_t)mapping->object,
			   mapping->generated ? address - kind : address - mapping->bias,
			   mapping->generated ? EXACT : kind };
	TRY_ALLOC(keyset_add(&collector->found, key, COUNT_OF(key)) != KEY_NONE);
	return NULL;
}

static struct error *add_code(struct collector *collector, const struct space *space,
			      uint64_t address, enum address_kind kind)
{
	struct recent_address *recent =
		&collector->recent[kind][hash_u64(address) % RECENT_ADDRESSES];

	if (recent->address == address && recent->space == space)
		return NULL;
	*recent = (struct recent_address){ address, space };
	return add_mapped(collector, space_find(space, address), address, kind);
}

static struct error *add_anywhere(struct collector *collector, const struct visit *visit,
				  uint64_t address)
{
	enum cpu_mode mode = visit->sample.mode;

	return add_mapped(collector, moment_find_anywhere(visit->moment, address, &mode), address,
			  EXACT);
}

static struct error *collect_sample(void *context, const struct visit *visit)
{
	struct collector *collector = &((struct collectors *)context)->of_worker[visit->worker];
	const struct stack *stack;

	TRY(add_code(collector, moment_space(visit->moment, visit->sample.mode), visit->sample.ip,
		     EXACT));
	if (visit->sample.addr)
		TRY(add_anywhere(collector, visit, visit->sample.addr));
	for (struct cursor branches = visit->tail.branches; cursor_left(&branches);
	     cursor_u64(&branches)) {
		TRY(add_anywhere(collector, visit, cursor_u64(&branches)));
		TRY(add_anywhere(collector, visit, cursor_u64(&branches)));
	}
	if (!event_has_stacks(&visit->event->attr))
		return NULL;
	TRY(visit_stack(visit, &stack));
	vec_for_each(entry, &stack->entries)
		TRY(add_code(collector, moment_space(visit->moment, entry->mode), entry->address,
			     entry->is_return ? RETURN : EXACT));
	return NULL;
}

static struct error *list_addresses(const struct keyset *found, bool for_names, struct sampled *out)
{
	for (uint32_t i = 0; i < found->count; i++) {
		const uint64_t *key = keyset_key(found, i, 3);
		struct place place = { pointer_from_key(key[0]), key[1] };
		uint64_t offset = place.offset - (key[2] == RETURN && place.offset);

		TRY_ALLOC(vec_push(&out->addresses,
				   (struct sampled_address){ place.object, offset }));
		if (for_names && place_lookup_offset(place, key[2] == RETURN) != offset)
			TRY_ALLOC(vec_push(&out->addresses,
					   (struct sampled_address){ place.object, place.offset }));
	}
	return NULL;
}

static int by_object_and_offset(const void *first, const void *second)
{
	const struct sampled_address *a = first, *b = second;

	return a->object != b->object ? COMPARE(object_number(a->object), object_number(b->object))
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
	vec_sort(&out->addresses, by_object_and_offset);
	vec_for_each(address, &out->addresses)
		if (!kept || by_object_and_offset(address, &out->addresses.items[kept - 1]))
			out->addresses.items[kept++] = *address;
	out->addresses.count = kept;
	out->first_time = pipeline_counts(pipeline)->records.first_time;
	out->last_time = pipeline_counts(pipeline)->records.last_time;
	return NULL;
}

void sampled_release(struct sampled *sampled)
{
	vec_release(&sampled->addresses);
}
