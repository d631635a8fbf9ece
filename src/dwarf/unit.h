/*
 * The units of .debug_info, and the entries (DIEs) that they are trees of. Units belong to their
 * debug_file, and texts point into its sections. Once units_read has returned, any thread may read
 * them.
 */
#pragma once

#include "dwarf/abbrev.h"

/* Nothing here changes after units_read, except that `abbrevs` and `skeleton` are set once. */
struct dwarf_unit {
	struct debug_file *file;
	uint64_t start, root, end; /* offsets in .debug_info */
	uint64_t abbrev_offset;
	_Atomic(const struct abbrev_table *) abbrevs;
	struct dwarf_encoding encoding;
	uint16_t tag;
	bool has_lines;

	/* From the root entry. */
	struct dwarf_value low_pc, high_pc, ranges, directory, dwo_name;
	uint64_t line_offset, dwo_id;
	uint64_t str_offsets_base, addr_base, rnglists_base, gnu_ranges_base;

	/* For a split unit, the one in the program that has its addresses and its lines. */
	const struct dwarf_unit *skeleton;
};

/* One DIE's values, by enum dwarf_attribute. An attribute that it lacks is VALUE_ABSENT. */
struct dwarf_entry {
	struct dwarf_value at[AT_COUNT];
};

/* Fills `file->units`, reading no more of each than its header and its root. */
void units_read(struct debug_file *file);

const struct abbrev_table *unit_abbrevs(struct dwarf_unit *unit);
/* From `offset` in .debug_info to the unit's end. */
struct cursor unit_at(const struct dwarf_unit *unit, uint64_t offset);

/* These two take a cursor that has just passed an entry's code. */
void entry_read(const struct dwarf_unit *unit, const struct abbrev *abbrev, struct cursor *in,
		struct dwarf_entry *out);
void entry_skip_slowly(const struct dwarf_unit *unit, const struct abbrev *abbrev,
		       struct cursor *in);

static inline void entry_skip(const struct dwarf_unit *unit, const struct abbrev *abbrev,
			      struct cursor *in)
{
	if (abbrev->size == FORM_SIZE_VARIES)
		entry_skip_slowly(unit, abbrev, in);
	else
		cursor_skip(in, (uint64_t)abbrev->size);
}

/*
 * The linkage name, or else the name, of the function that the entry at `offset` stands for.
 * *start_line is where its definition begins, or 0.
 */
const char *entry_function_name(struct dwarf_unit *unit, uint64_t offset, uint32_t *start_line);

/* The offset of the function's declaration. 0 if it has a linkage name, or is in another unit. */
uint64_t entry_plain_declaration(struct dwarf_unit *unit, uint64_t offset);

/* What a value refers to. NULL or false if it is of another kind, or leads nowhere. */
const char *unit_text(const struct dwarf_unit *unit, struct dwarf_value value);
bool unit_address(const struct dwarf_unit *unit, struct dwarf_value value, uint64_t *out);
/* Item `index` of a table of offsets that starts at `base` in one of the unit's sections. */
bool unit_offset_item(const struct dwarf_unit *unit, enum debug_section section, uint64_t base,
		      uint64_t index, uint64_t *out);
