/*
 * The addresses that a unit, a function or an inlined call covers: DW_AT_low_pc and DW_AT_high_pc,
 * or a range list. The map is the caller's; damage is noted in the unit's debug_file. Any thread
 * may call these.
 */
#pragma once

#include "dwarf/address_map.h"
#include "dwarf/unit.h"

/* Linkers leave what they discarded at 0, at 1, or at the very top. */
static inline bool is_discarded(uint64_t address, uint8_t address_size)
{
	return address <= 1 || address >= all_ones(address_size) - 1;
}

/* Both add ranges to `map` under `value`, leaving out discarded code. */
void code_ranges_of_unit(const struct dwarf_unit *unit, struct address_map *map, uint32_t value);
void code_ranges_of_entry(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
			  struct address_map *map, uint32_t value);
