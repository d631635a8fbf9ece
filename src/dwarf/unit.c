#include "dwarf/unit.h"

#include "dwarf/companion.h"

enum unit_type {
	UNIT_COMPILE = 1,
	UNIT_TYPE,
	UNIT_PARTIAL,
	UNIT_SKELETON,
	UNIT_SPLIT_COMPILE,
};

static bool read_header(struct cursor *in, struct dwarf_unit *unit)
{
	uint16_t version = cursor_u16(in);
	uint8_t type = version >= 5 ? cursor_u8(in) : UNIT_COMPILE;
	struct dwarf_encoding *encoding = &unit->encoding;

	encoding->version = (uint8_t)version;
	if (version >= 5)
		encoding->address_size = cursor_u8(in);
	unit->abbrev_offset = read_unsigned(in, encoding->offset_size);
	if (version < 5)
		encoding->address_size = cursor_u8(in);
	if (type == UNIT_SKELETON || type == UNIT_SPLIT_COMPILE)
		unit->dwo_id = cursor_u64(in);
	if (in->overrun || version < 2 || version > 5 ||
	    (encoding->address_size != 4 && encoding->address_size != 8))
		return debug_damaged(unit->file);
	return type >= UNIT_COMPILE && type <= UNIT_SPLIT_COMPILE && type != UNIT_TYPE;
}

static uint64_t number_or(struct dwarf_value value, uint64_t otherwise)
{
	return value.kind == VALUE_NUMBER ? value.number : otherwise;
}

static void keep_root(struct dwarf_unit *unit, const struct dwarf_entry *root)
{
	/* A split unit states no bases: its tables start right after their headers. */
	bool has_headers = unit->encoding.version >= 5;
	uint64_t length_size = unit->encoding.offset_size == 8 ? 12 : 4;

	unit->low_pc = root->at[AT_LOW_PC];
	unit->high_pc = root->at[AT_HIGH_PC];
	unit->ranges = root->at[AT_RANGES];
	unit->directory = root->at[AT_COMP_DIR];
	unit->dwo_name = root->at[AT_DWO_NAME];
	unit->has_lines = root->at[AT_STMT_LIST].kind == VALUE_NUMBER;
	unit->line_offset = number_or(root->at[AT_STMT_LIST], 0);
	unit->dwo_id = number_or(root->at[AT_DWO_ID], unit->dwo_id);
	unit->str_offsets_base =
		number_or(root->at[AT_STR_OFFSETS_BASE], has_headers ? length_size + 4 : 0);
	unit->rnglists_base = number_or(root->at[AT_RNGLISTS_BASE], length_size + 8);
	unit->addr_base = number_or(root->at[AT_ADDR_BASE], 0);
	unit->gnu_ranges_base = number_or(root->at[AT_GNU_RANGES_BASE], 0);
}

/*
 * Reads the unit's first DIE. A whole abbreviation table is read only if `former`, the unit before
 * or NULL, uses it too; otherwise one scan is cheaper.
 */
static bool read_root(struct cursor *in, struct dwarf_unit *unit, const struct dwarf_unit *former)
{
	uint64_t code = read_uleb(in);
	const struct abbrev *abbrev = NULL;
	struct abbrev scanned;
	struct dwarf_entry root;

	if (!code)
		return false;
	if (former && former->abbrev_offset == unit->abbrev_offset)
		abbrev = unit_abbrevs(unit) ? abbrev_table_find(unit->abbrevs, code) : NULL;
	else if (abbrev_scan(unit->file, unit->abbrev_offset, code, &scanned))
		abbrev = &scanned;
	if (!abbrev)
		return false;
	unit->tag = abbrev->tag;
	entry_read(unit, abbrev, in, &root);
	keep_root(unit, &root);
	return !in->overrun || debug_damaged(unit->file);
}

void units_read(struct debug_file *file)
{
	struct cursor section = debug_file_at(file, SECTION_INFO, 0);
	const uint64_t size = cursor_left(&section);
	VEC(struct dwarf_unit) units = { 0 };

	while (cursor_left(&section)) {
		struct dwarf_unit unit = { .file = file, .start = size - cursor_left(&section) };
		struct cursor in = read_with_length(&section, &unit.encoding.offset_size);

		unit.end = size - cursor_left(&section);
		if (!cursor_left(&in) || !read_header(&in, &unit))
			continue;
		unit.root = unit.end - cursor_left(&in);
		if (read_root(&in, &unit, units.count ? &vec_last(&units) : NULL) &&
		    !vec_push(&units, unit)) {
			debug_no_memory(file);
			break;
		}
	}
	if (section.overrun)
		debug_damaged(file);
	file->units = units.items;
	file->unit_count = units.count;
}

const struct abbrev_table *unit_abbrevs(struct dwarf_unit *unit)
{
	const struct abbrev_table *table = unit->abbrevs;

	if (UNLIKELY(!table)) {
		table = abbrev_table_at(unit->file, unit->abbrev_offset, unit->encoding);
		unit->abbrevs = table;
	}
	return table;
}

struct cursor unit_at(const struct dwarf_unit *unit, uint64_t offset)
{
	struct bytes info = debug_file_section(unit->file, SECTION_INFO);

	info.size = unit->end;
	return cursor_from(info, offset, unit->file->swapped);
}

static bool read_item(struct debug_file *file, enum debug_section section, uint64_t base,
		      uint64_t index, uint8_t size, uint64_t *out)
{
	struct cursor in = debug_file_at(file, section, base);

	cursor_split_array(&in, index, size);
	*out = read_unsigned(&in, size);
	return !in.overrun || debug_damaged(file);
}

bool unit_offset_item(const struct dwarf_unit *unit, enum debug_section section, uint64_t base,
		      uint64_t index, uint64_t *out)
{
	return read_item(unit->file, section, base, index, unit->encoding.offset_size, out);
}

const char *unit_text(const struct dwarf_unit *unit, struct dwarf_value value)
{
	struct debug_file *file = unit->file;
	uint64_t offset;

	switch (value.kind) {
	case VALUE_TEXT:
		return value.text;
	case VALUE_STR_OFFSET:
		return debug_file_text(file, SECTION_STR, value.number);
	case VALUE_LINE_STR_OFFSET:
		return debug_file_text(file, SECTION_LINE_STR, value.number);
	case VALUE_SHARED_STR_OFFSET:
		file = companion_shared(file);
		return file ? debug_file_text(file, SECTION_STR, value.number) : NULL;
	case VALUE_STR_INDEX:
		return unit_offset_item(unit, SECTION_STR_OFFSETS, unit->str_offsets_base,
					value.number, &offset)
			       ? debug_file_text(file, SECTION_STR, offset)
			       : NULL;
	default:
		return NULL;
	}
}

bool unit_address(const struct dwarf_unit *unit, struct dwarf_value value, uint64_t *out)
{
	const struct dwarf_unit *owner = unit->skeleton ? unit->skeleton : unit;

	if (value.kind == VALUE_ADDRESS_INDEX)
		return read_item(owner->file, SECTION_ADDR, owner->addr_base, value.number,
				 owner->encoding.address_size, out);
	if (value.kind == VALUE_ADDRESS)
		*out = value.number;
	return value.kind == VALUE_ADDRESS;
}
