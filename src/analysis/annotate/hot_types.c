#include "analysis/annotate/hot_types.h"

#include "analysis/annotate/hot_addresses.h"
#include "analysis/pipeline/caveats.h"
#include "analysis/profile/type_keys.h"
#include "base/sort.h"
#include "base/text.h"

static MUST_USE struct error *collect(struct pipeline *pipeline, struct hot_addresses *out)
{
	struct query query = { .excludes.timed = true };
	SCOPED(profile) profile = { 0 };

	sort_keys_include(&query.keys, sort_key_named("symbol"));
	TRY(profile_collect(pipeline, &query, &profile));
	TRY(check_times(pipeline, &pipeline_options(pipeline)->filter));
	return hot_addresses_collect(out, &profile);
}

static int by_location(const void *first, const void *second)
{
	const struct dso_offset *a = first, *b = second;

	return COMPARE(a->dso ? dso_number(a->dso) + 1 : 0, b->dso ? dso_number(b->dso) + 1 : 0)
		       ?: COMPARE(a->offset, b->offset);
}

static bool is_called(const char *type, const char *name)
{
	const char *space = strchr(type, ' ');

	return text_equal(type, name) ||
	       ((text_starts(type, "struct ") || text_starts(type, "union ") ||
		 text_starts(type, "enum ")) &&
		text_equal(space + 1, name));
}

static MUST_USE struct error *add_address(struct hot_types *out, const struct hot_address *address,
					  const char *name)
{
	struct type_totals *totals = &out->totals[address->event];
	struct data_place place;

	TRY(data_types_touched(&out->types, address->location, &place));
	weight_add(&totals->all, address->weight);
	if (!place.type)
		weight_add(place.is_stack_operation ? &totals->stack : &totals->unknown,
			   address->weight);
	if (!place.type || (name && !is_called(place.type, name)))
		return NULL;

	/* Each unit describes a type anew. Those without a name have only that to go by. */
	uint64_t key[] = { address->event, (uintptr_t)address->location.dso, (uintptr_t)place.type,
			   place.size, text_ends(place.type, " ") ? place.type_id : 0 };
	struct hot_type *type = map_find_or_put(&out->list, key,
						(struct hot_type){ .event = address->event,
								   .dso = address->location.dso,
								   .place = place });
	TRY_ALLOC(type &&
		  vec_push(&type->hits, (struct code_hit){ place.offset, address->weight }));
	weight_add(&type->weight, address->weight);
	return NULL;
}

/* A member without a size is an array that holds all that follows. The type has all hits. */
static MUST_USE struct error *weigh_fields(struct hot_types *out, struct hot_type *type)
{
	SCOPED(data_fields) fields = { 0 };

	TRY(data_types_fields(&out->types, type->dso, &type->place, &fields));
	TRY_ALLOC(
		sort_by_first_word(type->hits.items, type->hits.count, sizeof(*type->hits.items)));
	vec_for_each(field, &fields.all) {
		struct hot_field hot = { .field = *field };
		size_t next = field->offset
				      ? count_up_to(type->hits.items, type->hits.count,
						    sizeof(*type->hits.items), field->offset - 1)
				      : 0;

		for (; next < type->hits.count &&
		       (!field->depth || field->is_endless ||
			type->hits.items[next].offset - field->offset < field->size);
		     next++)
			weight_add(&hot.weight, type->hits.items[next].weight);
		TRY_ALLOC(vec_push(&type->fields, hot));
	}
	return NULL;
}

static int heaviest_first(const void *first, const void *second)
{
	const struct hot_type *a = first, *b = second;
	int order = COMPARE(a->event, b->event) ?: weight_compare(b->weight, a->weight);

	return order ?: strcmp(a->place.type, b->place.type) ?: strcmp(dso_path(a->dso), dso_path(b->dso));
}

static void hot_type_release(struct hot_type *type)
{
	vec_release(&type->hits);
	vec_release(&type->fields);
}

static void drop_light_types(struct hot_types *types, double percent_limit)
{
	size_t kept = 0;

	vec_for_each(type, &types->list)
		if (percent_of(type->weight.period, types->totals[type->event].all.period) >=
		    percent_limit)
			types->list.items[kept++] = *type;
		else
			hot_type_release(type);
	types->list.count = kept;
}

struct error *hot_types_find(struct pipeline *pipeline, const struct hot_query *query,
			     const char *name, struct notes *notes, struct hot_types *out)
{
	const struct recording *recording = pipeline_recording(pipeline);
	SCOPED(hot_addresses) addresses = { 0 };

	TRY(collect(pipeline, &addresses));
	TRY_ALLOC(out->totals = calloc(recording->events.count + 1, sizeof(*out->totals)));
	vec_sort(&addresses.list, by_location);
	vec_for_each(address, &addresses.list)
		TRY(add_address(out, address, name));
	drop_light_types(out, query->percent_limit);
	vec_sort(&out->list, heaviest_first);
	vec_for_each(type, &out->list)
		TRY(weigh_fields(out, type));
	explain_skid(recording, notes);
	data_types_explain(&out->types, notes);
	if (out->list.count)
		return NULL;
	if (name)
		return error_new(ERROR_NOT_FOUND,
				 "no sampled instruction is known to touch the type '%s'\n"
				 "'tacho report -s type' lists the types.",
				 name);
	return error_new(ERROR_NOT_FOUND, "no sampled instruction is known to touch a type%s",
			 query->percent_limit > 0 ? " that reaches --percent-limit" : "");
}

void hot_types_release(struct hot_types *types)
{
	vec_for_each(type, &types->list)
		hot_type_release(type);
	map_release(&types->list);
	free(types->totals);
	data_types_release(&types->types);
}
