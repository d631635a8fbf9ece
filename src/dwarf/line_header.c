/* Reads the header of a line table: how to run its program, and the files that it numbers. */
#include "dwarf/line_table.h"

#include <limits.h>

enum { CONTENT_PATH = 1, CONTENT_DIRECTORY_INDEX, MAX_CONTENTS = 16 };

/* One item of a DWARF 5 list. `format` holds pairs of a content and its form. */
static struct line_file read_item(struct cursor *in, struct cursor format,
				  struct dwarf_encoding encoding)
{
	struct line_file item = { 0 };

	while (cursor_left(&format)) {
		uint64_t content = read_uleb(&format);
		struct dwarf_value value = form_read(in, read_uleb(&format), encoding);

		if (content == CONTENT_PATH)
			item.name = value;
		else if (content == CONTENT_DIRECTORY_INDEX && value.kind == VALUE_NUMBER)
			item.directory = value.number;
	}
	return item;
}

static bool add_item(struct line_table *table, bool is_file, struct line_file item)
{
	__typeof__(table->files) *list = is_file ? &table->files : &table->directories;

	return vec_push(list, item) || debug_no_memory(table->unit->file);
}

static bool read_list(struct line_table *table, struct cursor *in, struct dwarf_encoding encoding,
		      bool is_file)
{
	uint8_t contents = cursor_u8(in);
	struct cursor format = *in;

	for (unsigned i = 0; i < 2U * contents; i++)
		read_uleb(in);
	format.end = in->at;

	uint64_t count = read_uleb(in);
	if (contents > MAX_CONTENTS || count > cursor_left(in))
		cursor_fail(in);
	for (uint64_t i = 0; i < count && !in->overrun; i++)
		if (!add_item(table, is_file, read_item(in, format, encoding)))
			return false;
	return true;
}

/* Before DWARF 5, numbers start at 1, and directory 0 is the unit's. */
static bool read_old_list(struct line_table *table, struct cursor *in, bool is_file)
{
	struct line_file item = { .name = is_file ? (struct dwarf_value){ 0 }
						  : table->unit->directory };

	while (add_item(table, is_file, item)) {
		item.name = (struct dwarf_value){ .kind = VALUE_TEXT, .text = cursor_text(in) };
		if (!*item.name.text)
			return true;
		if (is_file) {
			item.directory = read_uleb(in);
			read_uleb(in); /* time */
			read_uleb(in); /* size */
		}
	}
	return false;
}

static void read_parameters(struct line_table *table, struct cursor *in)
{
	table->min_length = cursor_u8(in);
	/* Operations per instruction, which only VLIW processors have; and the default is_stmt. */
	cursor_skip(in, table->version >= 4 ? 2 : 1);
	table->line_base = (int8_t)cursor_u8(in);
	table->line_range = cursor_u8(in);
	table->opcode_base = cursor_u8(in);
	table->operand_counts = cursor_split(in, table->opcode_base - UINT64_C(1));
}

bool line_header_read(struct line_table *table)
{
	struct debug_file *file = table->unit->file;
	struct dwarf_encoding encoding = table->unit->encoding;
	struct cursor section = debug_file_at(file, SECTION_LINE, table->unit->line_offset);
	struct cursor in = read_with_length(&section, &encoding.offset_size);
	uint16_t version = cursor_u16(&in);

	if (version < 2 || version > 5 || cursor_left(&in) > UINT32_MAX)
		return debug_damaged(file);
	if (!debug_spend(file, cursor_left(&in)))
		return false;
	table->version = (uint8_t)version;
	if (version >= 5)
		cursor_skip(&in, 2); /* the sizes of addresses and segment selectors */

	struct cursor header = cursor_split(&in, read_unsigned(&in, encoding.offset_size));
	read_parameters(table, &header);
	for (int is_file = 0; is_file <= 1; is_file++)
		if (!(version >= 5 ? read_list(table, &header, encoding, is_file)
				   : read_old_list(table, &header, is_file)))
			return false;
	table->program = in;
	return (!header.overrun && table->line_range) || debug_damaged(file);
}

/* `parts` go from the name outwards, and an absolute one ends them. Some may be NULL. */
static const char *join(struct line_table *table, const char *const parts[3])
{
	char path[PATH_MAX], *start = path + sizeof(path);

	for (size_t i = 0; i < 3 && (start == path + sizeof(path) || *start != '/'); i++) {
		size_t length = parts[i] ? strnlen(parts[i], PATH_MAX) : 0;

		if (!length || length >= (size_t)(start - path))
			continue;
		if (i == 0 || parts[i][length - 1] != '/')
			*--start = i ? '/' : '\0';
		start -= length;
		memcpy(start, parts[i], length);
	}

	const char *copy = arena_text(&table->paths, start);
	if (!copy)
		debug_no_memory(table->unit->file);
	return copy;
}

const char *line_table_path(struct line_table *table, uint64_t file)
{
	if (file >= table->files.count)
		return NULL;

	struct line_file *item = &table->files.items[file];
	if (item->path)
		return item->path;

	const struct dwarf_unit *unit = table->unit;
	const char *parts[3] = { unit_text(unit, item->name) };
	if (!parts[0] || !*parts[0] || strnlen(parts[0], PATH_MAX) == PATH_MAX)
		return NULL;
	if (item->directory < table->directories.count)
		parts[1] = unit_text(unit, table->directories.items[item->directory].name);
	if (item->directory)
		parts[2] = unit_text(unit, unit->directory);
	item->path = join(table, parts);
	return item->path;
}
