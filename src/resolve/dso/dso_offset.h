/*
 * From a run-time address to an offset in a DSO, which is the same wherever the DSO was mapped.
 * These functions keep no state, so any thread may call them. The DSO belongs to the registry.
 */
#pragma once

#include "maps/map_history.h"
#include "resolve/dso/dsos.h"

struct dso_offset {
	struct dso *dso; /* NULL where nothing was mapped; then `offset` is the address */
	uint64_t offset;
};

/* The maps in which an address of this mode lies. A guest's processes are unknown. */
static inline const struct addr_space *snapshot_space(const struct thread_snapshot *snapshot,
						      enum cpu_mode mode)
{
	return mode == MODE_USER	   ? snapshot->user
	       : mode == MODE_KERNEL	   ? snapshot->kernel
	       : mode == MODE_GUEST_KERNEL ? snapshot->guest_kernel
					   : NULL;
}

static inline struct dso_offset dso_offset_in(const struct mapping *mapping, uint64_t address,
					      uint64_t time)
{
	if (!mapping)
		return (struct dso_offset){ NULL, address };
	if (UNLIKELY(mapping->generated)) {
		struct dso *maker = dso_generator(mapping->dso, address, &time);
		uint64_t offset = dso_generated_offset(maker, address, time);

		if (mapping->file && !dso_lists(maker, offset))
			return (struct dso_offset){ mapping->file, address - mapping->bias };
		return (struct dso_offset){ maker, offset };
	}
	return (struct dso_offset){ mapping->dso, address - mapping->bias };
}

/* For data and branch addresses, which have no mode: looks in the process, then the kernel. */
const struct mapping *snapshot_find_anywhere(const struct thread_snapshot *snapshot,
					     uint64_t address, enum cpu_mode *mode);

/*
 * The offset to ask a DSO about. A return address belongs to its call, one byte before, unless
 * a symbol starts right here and
 * - no function is before it: then an interrupt or a signal put the address on the stack; or
 * - it and the one before are mere labels: then one assembly routine runs on through both.
 */
uint64_t dso_offset_for_lookup(struct dso_offset location, bool is_return);
