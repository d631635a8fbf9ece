#include "analysis/profile/type_keys.h"

#include <inttypes.h>

#include "resolve/data_types.h"

enum { CACHE_LINE = 64 };

/* Begins the cell's text with the type. */
static struct data_place add_type(struct cells *cells, struct call call)
{
	struct data_place place = { 0 };
	AUTO(error) *error =
		data_types_touched(cells->types, call.resolved->frame.location, &place);

	cells->failed |= error != NULL;
	buffer_text(&cells->scratch, data_place_type_name(&place));
	return place;
}

uint32_t cell_of_type(struct cells *cells, struct call call)
{
	(void)add_type(cells, call);
	return cell_of_scratch(cells, 0);
}

uint32_t cell_of_type_offset(struct cells *cells, struct call call)
{
	struct data_place place = add_type(cells, call);

	if (place.type && place.member)
		buffer_printf(&cells->scratch, " +%#" PRIx64 " (%s)", place.offset,
			      *place.member ? place.member + (*place.member == '.') : "no field");
	return cell_of_scratch(cells, 0);
}

uint32_t cell_of_type_line(struct cells *cells, struct call call)
{
	struct data_place place = add_type(cells, call);

	if (place.type)
		buffer_printf(&cells->scratch, ": cache-line %" PRIu64, place.offset / CACHE_LINE);
	return cell_of_scratch(cells, 0);
}

void explain_skid(const struct recording *recording, struct notes *notes)
{
	vec_for_each(event, &recording->events) {
		const struct event_attr *attr = &event->attr;
		bool is_dummy = attr->type == EVENT_TYPE_SOFTWARE && attr->config == SOFTWARE_DUMMY;

		if (attr->flags & ATTR_PRECISE_MASK || event_is_page_fault(attr) || is_dummy ||
		    attr->sample_type & SAMPLE_WEIGHT_STRUCT || attr->sample_type & SAMPLE_WEIGHT)
			continue;
		notes_add(
			notes,
			"types are those of the sampled instructions, and samples of %s often lie just past the slow one\n"
			"'tacho mem record', precise events (:pp) and page faults hit the very access.",
			event->name);
		return;
	}
}

struct error *type_key_prepare(struct sort_key *key, struct sort_keys *keys,
			       const struct recording *recording, struct notes *notes)
{
	(void)key;
	for (size_t i = 0; i < keys->count; i++)
		if (keys->of[i].prepare == type_key_prepare)
			return NULL;
	explain_skid(recording, notes);
	return NULL;
}
