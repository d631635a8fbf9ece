/*
 * The function table of a Go program (its "pclntab"), as Go 1.18 and later write it: names, source
 * lines, inlined calls and the sizes of frames. Addresses are link addresses. A table borrows its
 * bytes, as do the texts that it gives, and a zeroed one is empty. Once it is read, any number of
 * threads may ask at once.
 */
#pragma once

#include "base/cursor.h"
#include "dwarf/debug_info.h"

struct go_table {
	struct bytes names, units, paths, runs, functions;
	struct bytes data; /* holds the trees of inlined calls; empty if it was not found */
	uint64_t text; /* the address from which the functions' offsets count */
	uint32_t count;
	uint8_t instruction_size; /* the smallest */
	bool swapped, since_1_20;
};

/* `in` starts at the table's header. False if that is not in a known format. */
MUST_USE bool go_table_read(struct go_table *table, struct cursor in, uint64_t text);
/* Takes these bytes for `data` if the trees of inlined calls make sense in them. */
bool go_table_offer_data(struct go_table *table, struct bytes data);
uint64_t go_table_code_end(const struct go_table *table);

struct go_function {
	const char *name;
	uint64_t start, end;
	bool is_outermost; /* the runtime's own tracebacks end here */
	bool writes_sp; /* other than by a constant, as to change stacks */

	/* For the table's own use: offsets into its parts, or 0 (UINT32_MAX for the tree). */
	uint32_t sp_runs, file_runs, line_runs, call_runs, unit, call_tree;
};

MUST_USE bool go_function_at(const struct go_table *table, uint64_t address,
			     struct go_function *out);
/* How far the stack pointer is below where it was on entry. Negative if that is unknown. */
int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
		      uint64_t address);
/* As debug_info_find. */
size_t go_source_at(const struct go_table *table, uint64_t address, enum source_detail detail,
		    struct source_frame out[MAX_SOURCE_FRAMES]);
