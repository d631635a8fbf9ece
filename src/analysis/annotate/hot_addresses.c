#include "analysis/annotate/hot_addresses.h"

#include "analysis/annotate/wanted_function.h"
#include "object/common/demangle.h"
#include "resolve/dso/code.h"

struct error *hot_addresses_add(struct hot_addresses *addresses, struct hot_address address)
{
	uint64_t key[] = { (uintptr_t)address.location.dso, address.location.offset,
			   address.event };
	struct hot_address *sum = map_add(&addresses->list, key, NULL);

	TRY_ALLOC(sum);
	weight_add(&address.weight, sum->weight);
	*sum = address;
	return NULL;
}

struct error *hot_addresses_collect(struct hot_addresses *addresses, const struct profile *profile)
{
	for (unsigned number = 0; number < profile->part_count; number++) {
		const struct profile_part *part = &profile->parts[number];

		for (uint32_t i = 0; i < part->tallies.count; i++) {
			struct profile_tally tally = profile_tally(part, i);
			struct hot_address address = {
				.location = profile_frame(part, tally.frame).location,
				.event = tally.event,
				.weight = tally.weight
			};

			if (!address.location.dso)
				address.location.offset = 0;
			TRY(hot_addresses_add(addresses, address));
		}
	}
	return NULL;
}

void hot_addresses_release(struct hot_addresses *addresses)
{
	map_release(&addresses->list);
}

void hot_addresses_keep_dsos(const struct hot_addresses *addresses)
{
	vec_for_each(address, &addresses->list)
		dso_keep(address->location.dso);
}

void hot_addresses_note_unnamed(const struct hot_addresses *addresses, struct dsos *dsos)
{
	uint64_t all = 0;

	dsos_forget_unnamed(dsos);
	vec_for_each(address, &addresses->list)
		all += address->weight.samples;
	vec_for_each(address, &addresses->list) {
		struct dso_offset location = address->location;
		struct symbol symbol;

		if (location.dso && !dso_symbol(location.dso, location.offset, &symbol))
			dsos_note_unnamed(dsos, location.dso,
					  (double)address->weight.samples / (double)all);
	}
}

static bool is_called(const struct symbol *symbol, const char *name)
{
	AUTO_FREE char *readable = demangle(symbol->name);

	return text_equal(symbol->name, name) || (readable && text_equal(readable, name));
}

static bool is_in_function(struct dso_offset location, const struct cell *cell, struct arena *names,
			   struct symbol *symbol)
{
	if (cell->is_address)
		return dso_link_address(location.dso, location.offset) >= cell->number &&
		       !dso_symbol(location.dso, location.offset, symbol) &&
		       dso_function_extent(location.dso, location.offset, symbol) &&
		       cell->number - dso_link_address(location.dso, symbol->start) <
			       symbol->size &&
		       dso_unnamed_function(location.dso, location.offset, names, symbol);
	return location.offset >= cell->number &&
	       dso_symbol(location.dso, location.offset, symbol) && symbol->start == cell->number &&
	       (dso_was_overwritten(location.dso) || is_called(symbol, cell_name(cell)));
}

bool hot_addresses_find(const struct hot_addresses *addresses, const struct cell *function,
			uint32_t event, struct function_hits *out)
{
	vec_for_each(address, &addresses->list) {
		struct dso_offset location = address->location;

		if (location.dso && address->event == event &&
		    text_equal(dso_short_name(location.dso), function->dso) &&
		    is_in_function(location, function, &out->names, &out->symbol)) {
			out->dso = location.dso;
			return true;
		}
	}
	return false;
}

struct error *hot_addresses_find_named(const struct hot_addresses *addresses,
				       struct annotator *annotator, const char *name,
				       uint32_t *event, struct function_hits *out)
{
	struct suggestion wanted = { .typed = name };
	struct weight heaviest = { 0 };

	*event = UINT32_MAX;
	vec_for_each(address, &addresses->list) {
		struct dso_offset location = address->location;
		struct symbol symbol;

		if (!location.dso || (COMPARE(*event, address->event)
					      ?: weight_compare(address->weight, heaviest)) <= 0)
			continue;
		if (!(dso_symbol(location.dso, location.offset, &symbol) ||
		      dso_unnamed_function(location.dso, location.offset, &out->names, &symbol)) ||
		    !function_is_wanted(annotator, location.dso, symbol, &wanted))
			continue;
		out->dso = location.dso;
		out->symbol = symbol;
		*event = address->event;
		heaviest = address->weight;
	}
	return out->dso ? NULL : no_such_function(&wanted);
}

/* One file is two DSOs if it was mapped both before the events were opened, and after. */
static bool is_same_code(struct dso *a, struct symbol in_a, struct dso *b)
{
	struct build_id_record of_a, of_b;
	struct symbol in_b;

	if (a == b || !text_equal(dso_path(a), dso_path(b)))
		return a == b;
	if (dso_build_id(a, &of_a) && dso_build_id(b, &of_b))
		return build_id_equal(&of_a.build_id, &of_b.build_id);
	return dso_symbol(b, in_a.start, &in_b) && in_b.size == in_a.size &&
	       text_equal(in_b.name, in_a.name);
}

struct error *hot_addresses_in(const struct hot_addresses *addresses, uint32_t event,
			       struct function_hits *hits)
{
	hits->list.count = 0;
	vec_for_each(address, &addresses->list) {
		struct dso_offset location = address->location;
		struct symbol there;

		if (!location.dso || address->event != event ||
		    location.offset - hits->symbol.start >= hits->symbol.size ||
		    !is_same_code(hits->dso, hits->symbol, location.dso))
			continue;
		/* One symbol may lie inside another. */
		if (!dso_symbol(location.dso, location.offset, &there) ||
		    there.start == hits->symbol.start)
			TRY_ALLOC(vec_push(&hits->list,
					   (struct code_hit){ location.offset, address->weight }));
	}
	return NULL;
}
