/* From a run-time address to a place in an object, and on to its symbol. */
#pragma once

#include "maps/map_history.h"
#include "resolve/dso/dsos.h"

struct place {
	struct object *object; /* NULL where nothing was mapped; then `offset` is the address */
	uint64_t offset;
};

/* The maps in which an address of this mode lies. A guest's processes are unknown. */
static inline const struct space *moment_space(const struct moment *moment, enum cpu_mode mode)
{
	return mode == MODE_USER	   ? moment->user
	       : mode == MODE_KERNEL	   ? moment->kernel
	       : mode == MODE_GUEST_KERNEL ? moment->guest_kernel
					   : NULL;
}

static inline struct place place_in(const struct mapping *mapping, uint64_t address, uint64_t time)
{
	if (!mapping)
		return (struct place){ NULL, address };
	if (UNLIKELY(mapping->generated)) {
		struct object *maker = object_generator(mapping->object, address, &time);

		return (struct place){ maker, object_generated_offset(maker, address, time) };
	}
	return (struct place){ mapping->object, address - mapping->bias };
}

/* For data and branch addresses, which have no mode: looks in the process, then the kernel. */
const struct mapping *moment_find_anywhere(const struct moment *moment, uint64_t address,
					   enum cpu_mode *mode);

/*
 * The offset to ask an object about. A return address belongs to its call, one byte before, unless
 * a symbol starts right here and
 * - no function is before it: then an interrupt or a signal put the address on the stack; or
 * - it and the one before are mere labels: then one assembly routine runs on through both.
 */
uint64_t place_lookup_offset(struct place place, bool is_return);
