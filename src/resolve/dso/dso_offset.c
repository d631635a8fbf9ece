#include "resolve/dso/dso_offset.h"

#include "base/text.h"

/* Most of a .bss is mapped as anonymous memory, right above the file that it belongs to. */
static const struct mapping *owner_of(const struct addr_space *space, const struct mapping *mapping,
				      uint64_t address)
{
	const struct mapping *below =
		dso_is_nameless(mapping->dso) ? addr_space_find(space, mapping->start - 1) : NULL;

	return below && dso_is_zero_filled(below->dso, address - below->bias) ? below : mapping;
}

const struct mapping *snapshot_find_anywhere(const struct thread_snapshot *snapshot,
					     uint64_t address, enum cpu_mode *mode)
{
	bool guest = mode_is_guest(*mode);
	enum cpu_mode user = guest ? MODE_GUEST_USER : MODE_USER,
		      kernel = guest ? MODE_GUEST_KERNEL : MODE_KERNEL;
	const struct mapping *mapping = addr_space_find(snapshot_space(snapshot, user), address);

	*mode = user;
	if (mapping)
		return owner_of(snapshot_space(snapshot, user), mapping, address);
	mapping = addr_space_find(snapshot_space(snapshot, kernel), address);
	if (mapping || address >> 63)
		*mode = kernel;
	return mapping;
}

/* The kernel names the padding in front of each function. */
static bool is_padding(const char *name)
{
	return text_starts(name, "__pfx_") || text_starts(name, "__cfi_");
}

uint64_t dso_offset_for_lookup(struct dso_offset location, bool is_return)
{
	struct symbol before, here;

	if (!is_return || !location.dso || !location.offset)
		return location.offset;

	bool in_code =
		dso_symbol(location.dso, location.offset - 1, &before) && !is_padding(before.name);
	if (in_code && !(before.is_label && before.start + before.size == location.offset))
		return location.offset - 1;

	bool starts_here =
		dso_symbol(location.dso, location.offset, &here) && here.start == location.offset;
	return starts_here && (!in_code || here.is_label) ? location.offset : location.offset - 1;
}
