/*
 * A unit's line table. Its rows are not kept: the program that makes them is run once to leave a
 * bookmark every few dozen rows, and a search runs it again from the nearest. The unit outlives the
 * table, which owns the paths. It joins them on first use, so one thread at a time may use it.
 */
#pragma once

#include "dwarf/address_map.h"
#include "dwarf/unit.h"

struct line_file {
	struct dwarf_value name;
	uint64_t directory;
	const char *path; /* joined on first use */
};

struct line_state {
	uint64_t address;
	uint32_t file, line;
};

struct line_bookmark {
	struct line_state row;
	uint32_t offset; /* in the program, just after the row */
};

struct line_table {
	const struct dwarf_unit *unit;
	/* As the header has them. `min_length` is minimum_instruction_length. */
	uint8_t version, min_length, line_range, opcode_base;
	int8_t line_base;
	struct cursor operand_counts, program;
	VEC(struct line_file) directories, files; /* as the program numbers them */
	struct arena paths;

	VEC(struct line_bookmark) bookmarks;
	struct address_map bookmark_at;
};

/* Fills a zeroed table. What cannot be read is left out. */
void line_table_read(struct line_table *table, const struct dwarf_unit *unit);
void line_table_release(struct line_table *table);

/* The last row at or before the address, in a sequence that goes past it. */
bool line_table_find(const struct line_table *table, uint64_t address, struct line_state *out);
/* Calls `visit` for each row of this line that begins a statement. */
void line_table_visit(const struct line_table *table, uint32_t line,
		      void (*visit)(void *context, const struct line_state *row), void *context);
/* NULL if unknown. */
const char *line_table_path(struct line_table *table, uint64_t file);

/* For line_table_read: fills the fields that come from the header. False if it is unreadable. */
bool line_header_read(struct line_table *table);
