#include "resolve/dso/dso_offset.h"

#include "base/text.h"

/* Most of a .bss is mapped as anonymous memory, right above the file that it belongs to. */
static const struct mapping *owner_of(const struct space *space, const struct mapping *mapping,
				      uint64_t address)
{
	const struct mapping *below =
		object_is_nameless(mapping->object) ? space_find(space, mapping->start - 1) : NULL;

	return below && object_is_zero_filled(below->object, address - below->bias) ? below
										    : mapping;
}

const struct mapping *moment_find_anywhere(const struct moment *moment, uint64_t address,
					   enum cpu_mode *mode)
{
	bool guest = mode_is_guest(*mode);
	enum cpu_mode user = guest ? MODE_GUEST_USER : MODE_USER,
		      kernel = guest ? MODE_GUEST_KERNEL : MODE_KERNEL;
	const struct mapping *mapping = space_find(moment_space(moment, user), address);

	*mode = user;
	if (mapping)
		return owner_of(moment_space(moment, user), mapping, address);
	mapping = space_find(moment_space(moment, kernel), address);
	if (mapping || address >> 63)
		*mode = kernel;
	return mapping;
}

/* The kernel names the padding in front of each function. */
static bool is_padding(const char *name)
{
	return text_starts(name, "__pfx_") || text_starts(name, "__cfi_");
}

uint64_t place_lookup_offset(struct place place, bool is_return)
{
	struct symbol before, here;

	if (!is_return || !place.object || !place.offset)
		return place.offset;

	bool in_code =
		object_symbol(place.object, place.offset - 1, &before) && !is_padding(before.name);
	if (in_code && !(before.is_label && before.start + before.size == place.offset))
		return place.offset - 1;

	bool starts_here =
		object_symbol(place.object, place.offset, &here) && here.start == place.offset;
	return starts_here && (!in_code || here.is_label) ? place.offset : place.offset - 1;
}
