#include "dwarf/code_ranges.h"

enum {
	DW_RLE_END_OF_LIST,
	DW_RLE_BASE_ADDRESSX,
	DW_RLE_STARTX_ENDX,
	DW_RLE_STARTX_LENGTH,
	DW_RLE_OFFSET_PAIR,
	DW_RLE_BASE_ADDRESS,
	DW_RLE_START_END,
	DW_RLE_START_LENGTH,
};

/* Nested inlined calls share lists, so an item is charged (debug_spend) less than its size. */
enum { CHARGE_PER_ITEM = 2 };

struct range_list {
	const struct dwarf_unit *unit;
	struct address_map *map;
	uint32_t value;
	struct cursor in;
	uint64_t base;
	bool base_discarded;
};

static bool add(struct range_list *list, uint64_t start, uint64_t end)
{
	return is_discarded(start, list->unit->encoding.address_size) ||
	       address_map_add(list->map, start, end, list->value) ||
	       debug_no_memory(list->unit->file);
}

static bool add_from_base(struct range_list *list, uint64_t start, uint64_t end)
{
	return list->base_discarded || add(list, list->base + start, list->base + end);
}

/* One item of .debug_ranges, as before DWARF 5. False after the last. */
static bool read_old_item(struct range_list *list)
{
	uint8_t size = list->unit->encoding.address_size;
	uint64_t start = read_unsigned(&list->in, size), end = read_unsigned(&list->in, size);

	if (start != all_ones(size))
		return (start || end) && add_from_base(list, start, end);
	list->base = end;
	/* Here a base of 0 is how a list goes back to plain addresses. */
	list->base_discarded = end && is_discarded(end, size);
	return true;
}

static uint64_t read_address(struct range_list *list, bool indexed)
{
	uint64_t address = 0;

	if (!indexed)
		return read_unsigned(&list->in, list->unit->encoding.address_size);

	struct dwarf_value index = { .kind = VALUE_ADDRESS_INDEX, .number = read_uleb(&list->in) };
	unit_address(list->unit, index, &address);
	return address;
}

/* One item of DWARF 5's .debug_rnglists. False after the last. */
static bool read_item(struct range_list *list)
{
	uint8_t kind = cursor_u8(&list->in);
	bool indexed = kind <= DW_RLE_STARTX_LENGTH;

	if (kind == DW_RLE_END_OF_LIST)
		return false;

	uint64_t start =
		kind == DW_RLE_OFFSET_PAIR ? read_uleb(&list->in) : read_address(list, indexed);
	switch (kind) {
	case DW_RLE_BASE_ADDRESSX:
	case DW_RLE_BASE_ADDRESS:
		list->base = start;
		list->base_discarded = is_discarded(start, list->unit->encoding.address_size);
		return true;
	case DW_RLE_OFFSET_PAIR:
		return add_from_base(list, start, read_uleb(&list->in));
	case DW_RLE_STARTX_ENDX:
	case DW_RLE_START_END:
		return add(list, start, read_address(list, indexed));
	case DW_RLE_STARTX_LENGTH:
	case DW_RLE_START_LENGTH:
		return add(list, start, start + read_uleb(&list->in));
	default:
		return debug_damaged(list->unit->file);
	}
}

static bool open_list(const struct dwarf_unit *unit, struct dwarf_value ranges, struct cursor *out)
{
	const struct dwarf_unit *skeleton = unit->skeleton;
	uint64_t offset = ranges.number;

	if (ranges.kind == VALUE_RANGES_INDEX) {
		if (!unit_offset_item(unit, SECTION_RNGLISTS, unit->rnglists_base, ranges.number,
				      &offset))
			return false;
		offset += unit->rnglists_base;
	} else if (ranges.kind != VALUE_NUMBER) {
		return false;
	}
	if (unit->encoding.version >= 5)
		*out = debug_file_at(unit->file, SECTION_RNGLISTS, offset);
	else if (skeleton)
		*out = debug_file_at(skeleton->file, SECTION_RANGES,
				     skeleton->gnu_ranges_base + offset);
	else
		*out = debug_file_at(unit->file, SECTION_RANGES, offset);
	return true;
}

static void read_ranges(struct range_list *list, struct dwarf_value low_pc,
			struct dwarf_value high_pc, struct dwarf_value ranges)
{
	const struct dwarf_unit *unit = list->unit;
	uint64_t start, end, items = 0;

	if (!open_list(unit, ranges, &list->in)) {
		if (!unit_address(unit, low_pc, &start))
			return;
		if (high_pc.kind == VALUE_NUMBER)
			add(list, start, start + high_pc.number);
		else if (unit_address(unit, high_pc, &end))
			add(list, start, end);
		return;
	}
	if (!debug_spend(unit->file, 0))
		return;
	unit_address(unit, (unit->skeleton ? unit->skeleton : unit)->low_pc, &list->base);
	while (unit->encoding.version >= 5 ? read_item(list) : read_old_item(list))
		items++;
	if (debug_spend(unit->file, items * CHARGE_PER_ITEM) && list->in.overrun)
		debug_damaged(unit->file);
}

void code_ranges_of_unit(const struct dwarf_unit *unit, struct address_map *map, uint32_t value)
{
	struct range_list list = { .unit = unit, .map = map, .value = value };

	read_ranges(&list, unit->low_pc, unit->high_pc, unit->ranges);
}

void code_ranges_of_entry(const struct dwarf_unit *unit, const struct dwarf_entry *entry,
			  struct address_map *map, uint32_t value)
{
	struct range_list list = { .unit = unit, .map = map, .value = value };

	read_ranges(&list, entry->at[AT_LOW_PC], entry->at[AT_HIGH_PC], entry->at[AT_RANGES]);
}
