/*
 * The functions of a unit, and the calls inlined in each. Reading a unit notes only where its
 * functions are; a function's calls are read when an address first falls in it. So a search changes
 * the index, and one thread at a time may use it. The unit outlives the index, which owns the
 * scopes.
 */
#pragma once

#include "dwarf/address_map.h"
#include "dwarf/unit.h"

/* A function, or a call inlined in it. */
struct dwarf_scope {
	union {
		uint64_t entry; /* its offset in .debug_info, until it is named */
		const char *name;
	};
	uint32_t parent, call_file, call_line;
	uint32_t start_line; /* known once it is named */
	bool named;
};

struct dwarf_function {
	uint64_t entry;
	struct inlined_calls *calls;
};

struct dwarf_functions {
	struct dwarf_unit *unit;
	VEC(struct dwarf_function) list;
	struct address_map function_at;
};

/* Fills a zeroed index. What cannot be read is left out. */
void functions_read(struct dwarf_functions *functions, struct dwarf_unit *unit);
void functions_release(struct dwarf_functions *functions);

/*
 * The named scopes around the address, from the innermost out to the function. Of a longer chain,
 * those just inside the function are left out. Returns how many.
 */
size_t functions_find(struct dwarf_functions *functions, uint64_t address,
		      const struct dwarf_scope *out[MAX_SOURCE_FRAMES]);

/* Where each of the unit's inlined calls is entered. It needs no index. */
void functions_visit_inlined(struct dwarf_unit *unit, struct start_visitor visitor);
