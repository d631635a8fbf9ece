/*
 * To have its code on huge pages, a program copies it to anonymous memory at the same address. No
 * record says so, and none tells of an unloaded library, whose place a JIT may take. This tells the
 * two apart. It belongs to the registry's thread.
 */
#pragma once

#include "maps/map_history.h"
#include "perfdata/sideband.h"

/* Whether the record, which `maps` does not have yet, maps such a copy. If so, fills *out. */
bool moved_code_recognize(const struct map_history *maps, const struct mmap_record *record,
			  uint64_t time, struct mapping *out);
