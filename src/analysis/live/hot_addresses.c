#include "analysis/live/hot_addresses.h"

#include "analysis/annotate/wanted_function.h"
#include "object/common/demangle.h"
#include "resolve/dso/code.h"

enum { ADDRESS_WORDS = 3, EVENT_WORD = 2 };

static MUST_USE struct error *add_weight(struct hot_addresses *addresses, const uint64_t *key,
					 struct weight weight)
{
	uint32_t number = keyset_add(&addresses->keys, key, ADDRESS_WORDS);

	TRY_ALLOC(number != KEY_NONE &&
		  (number < addresses->weights.count || vec_add(&addresses->weights)));
	weight_add(&addresses->weights.items[number], weight);
	return NULL;
}

static const uint64_t *key_at(const struct hot_addresses *addresses, uint32_t number)
{
	return keyset_key(&addresses->keys, number, ADDRESS_WORDS);
}

static struct dso_offset place_at(const struct hot_addresses *addresses, uint32_t number)
{
	const uint64_t *key = key_at(addresses, number);

	return (struct dso_offset){ pointer_from_key(key[0]), key[1] };
}

struct error *hot_addresses_collect(struct hot_addresses *addresses, const struct profile *profile)
{
	for (unsigned number = 0; number < profile->part_count; number++) {
		const struct profile_part *part = &profile->parts[number];

		for (uint32_t i = 0; i < part->tallies.count; i++) {
			uint64_t tally = *keyset_key(&part->tallies, i, TALLY_WORDS);
			struct dso_offset location =
				frame_of_key(
					keyset_key(&part->frames, (uint32_t)tally, FRAME_WORDS))
					.location;
			uint64_t key[] = { (uintptr_t)location.dso,
					   location.dso ? location.offset : 0,
					   (uint32_t)*keyset_key(&part->contexts,
								 (uint32_t)(tally >> 32),
								 profile->context_words) };

			TRY(add_weight(addresses, key, part->weights.items[i]));
		}
	}
	return NULL;
}

struct error *hot_addresses_add(struct hot_addresses *addresses, const struct hot_addresses *from,
				struct decay *decay)
{
	for (uint32_t i = 0; i < from->weights.count; i++) {
		struct weight weight =
			decay ? decay_apply(decay, from->weights.items[i]) : from->weights.items[i];

		if (weight.samples)
			TRY(add_weight(addresses, key_at(from, i), weight));
	}
	return NULL;
}

void hot_addresses_release(struct hot_addresses *addresses)
{
	keyset_release(&addresses->keys);
	vec_release(&addresses->weights);
}

void hot_addresses_keep_dsos(const struct hot_addresses *addresses)
{
	for (uint32_t i = 0; i < addresses->keys.count; i++)
		dso_keep(place_at(addresses, i).dso);
}

void hot_addresses_note_unnamed(const struct hot_addresses *addresses, struct dsos *dsos)
{
	uint64_t all = 0;

	dsos_forget_unnamed(dsos);
	vec_for_each(weight, &addresses->weights)
		all += weight->samples;
	for (uint32_t i = 0; i < addresses->weights.count; i++) {
		struct dso_offset location = place_at(addresses, i);
		struct symbol symbol;

		if (location.dso && !dso_symbol(location.dso, location.offset, &symbol))
			dsos_note_unnamed(dsos, location.dso,
					  (double)addresses->weights.items[i].samples /
						  (double)all);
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
		return dso_link_address(location.dso, location.offset) == cell->number &&
		       dso_unnamed_function(location.dso, location.offset, names, symbol);
	return location.offset >= cell->number &&
	       dso_symbol(location.dso, location.offset, symbol) && symbol->start == cell->number &&
	       (dso_was_overwritten(location.dso) || is_called(symbol, cell->text));
}

bool hot_addresses_find(const struct hot_addresses *addresses, const struct cell *function,
			uint32_t event, struct function_hits *out)
{
	for (uint32_t i = 0; i < addresses->weights.count; i++) {
		struct dso_offset location = place_at(addresses, i);

		if (location.dso && key_at(addresses, i)[EVENT_WORD] == event &&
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
	for (uint32_t i = 0; i < addresses->weights.count; i++) {
		struct dso_offset location = place_at(addresses, i);
		uint32_t own = (uint32_t)key_at(addresses, i)[EVENT_WORD];
		struct symbol symbol;

		if (!location.dso ||
		    (COMPARE(*event, own)
			     ?: weight_compare(addresses->weights.items[i], heaviest)) <= 0)
			continue;
		if (!(dso_symbol(location.dso, location.offset, &symbol) ||
		      dso_unnamed_function(location.dso, location.offset, &out->names, &symbol)) ||
		    !function_is_wanted(annotator, location.dso, symbol, &wanted))
			continue;
		out->dso = location.dso;
		out->symbol = symbol;
		*event = own;
		heaviest = addresses->weights.items[i];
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
	for (uint32_t i = 0; i < addresses->weights.count; i++) {
		struct dso_offset location = place_at(addresses, i);
		struct symbol there;

		if (!location.dso || key_at(addresses, i)[EVENT_WORD] != event ||
		    location.offset - hits->symbol.start >= hits->symbol.size ||
		    !is_same_code(hits->dso, hits->symbol, location.dso))
			continue;
		/* One symbol may lie inside another. */
		if (!dso_symbol(location.dso, location.offset, &there) ||
		    there.start == hits->symbol.start)
			TRY_ALLOC(vec_push(
				&hits->list,
				(struct code_hit){ location.offset, addresses->weights.items[i] }));
	}
	return NULL;
}
