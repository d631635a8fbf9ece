#include "resolve/places.h"

#include "base/text.h"

const struct mapping *moment_find_anywhere(const struct moment *moment, uint64_t address,
					   enum cpu_mode *mode)
{
	bool guest = *mode == MODE_GUEST_KERNEL || *mode == MODE_GUEST_USER;
	enum cpu_mode user = guest ? MODE_GUEST_USER : MODE_USER,
		      kernel = guest ? MODE_GUEST_KERNEL : MODE_KERNEL;
	const struct mapping *mapping = space_find(moment_space(moment, user), address);

	*mode = user;
	if (mapping)
		return mapping;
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
	struct symbol symbol;

	if (!is_return || !place.object || !place.offset)
		return place.offset;
	if (object_symbol(place.object, place.offset - 1, &symbol) && !is_padding(symbol.name))
		return place.offset - 1;
	return object_symbol(place.object, place.offset, &symbol) && symbol.start == place.offset
		       ? place.offset
		       : place.offset - 1;
}
