/*
 * Abbreviations: the tag and the list of attributes that the DIEs with one code have in common. A
 * table belongs to its debug_file, which reads it once, under its lock. It never changes after
 * that, so any thread may search it.
 */
#pragma once

#include "dwarf/debug_file.h"
#include "dwarf/form.h"
#include "dwarf/numbers.h"

/* The attributes that are read, numbered densely to index an array. AT_OTHER is all the rest. */
enum dwarf_attribute {
	AT_OTHER,
	AT_NAME,
	AT_LINKAGE_NAME,
	AT_ABSTRACT_ORIGIN,
	AT_SPECIFICATION,
	AT_LOW_PC,
	AT_HIGH_PC,
	AT_RANGES,
	AT_ENTRY_PC,
	AT_CALL_FILE,
	AT_CALL_LINE,
	AT_DECL_LINE,
	AT_STMT_LIST,
	AT_COMP_DIR,
	AT_STR_OFFSETS_BASE,
	AT_ADDR_BASE,
	AT_RNGLISTS_BASE,
	AT_GNU_RANGES_BASE,
	AT_DWO_NAME,
	AT_DWO_ID,
	AT_COUNT,
};

struct abbrev {
	uint64_t code;
	const uint8_t *specs; /* its attributes and forms, already checked */
	uint16_t specs_size;
	uint16_t tag;
	int16_t size; /* of an entry's values, or FORM_SIZE_VARIES */
	bool has_children, has_code;
};

struct abbrev_table {
	VEC(struct abbrev) abbrevs; /* by code */
};

struct attribute_spec {
	uint64_t name, form, constant;
};

/* False at the end of the list. */
static inline bool attribute_spec_read(struct cursor *in, struct attribute_spec *out)
{
	out->name = read_uleb(in);
	out->form = read_uleb(in);
	out->constant = out->form == DW_FORM_IMPLICIT_CONST ? read_sleb(in) : 0;
	return out->name || out->form;
}

enum dwarf_attribute attribute_from_name(uint64_t name);

/* The table at `offset`, which the file keeps for all units that use it. NULL if unreadable. */
const struct abbrev_table *abbrev_table_at(struct debug_file *file, uint64_t offset,
					   struct dwarf_encoding encoding);
void abbrev_table_free(struct abbrev_table *table);
const struct abbrev *abbrev_table_search(const struct abbrev_table *table, uint64_t code);

static inline const struct abbrev *abbrev_table_find(const struct abbrev_table *table,
						     uint64_t code)
{
	if (LIKELY(code - 1 < table->abbrevs.count && table->abbrevs.items[code - 1].code == code))
		return &table->abbrevs.items[code - 1];
	return abbrev_table_search(table, code);
}

/* Finds one abbreviation without keeping a table. `size` and `has_code` are not worked out. */
bool abbrev_scan(struct debug_file *file, uint64_t offset, uint64_t code, struct abbrev *out);
