#include "dwarf/split.h"

#include <limits.h>

#include "base/text.h"
#include "dwarf/companion.h"
#include "object/elf/file.h"

/* A package's .debug_cu_index: a hash table of units, and a row of section parts for each. */
struct package_index {
	bool is_standard;
	uint32_t column_count, slot_count;
	struct cursor ids, rows, columns, offsets, sizes;
};

static bool read_package_index(struct cursor in, struct package_index *out)
{
	enum { GNU_VERSION = 2, MAX_COLUMNS = 16 };

	out->is_standard = cursor_u32(&in) != GNU_VERSION;
	out->column_count = cursor_u32(&in);

	uint64_t cell_count = (uint64_t)cursor_u32(&in) * out->column_count;
	out->slot_count = cursor_u32(&in);
	out->ids = cursor_split_array(&in, out->slot_count, sizeof(uint64_t));
	out->rows = cursor_split_array(&in, out->slot_count, sizeof(uint32_t));
	out->columns = cursor_split_array(&in, out->column_count, sizeof(uint32_t));
	out->offsets = cursor_split_array(&in, cell_count, sizeof(uint32_t));
	out->sizes = cursor_split_array(&in, cell_count, sizeof(uint32_t));
	return !in.overrun && out->column_count <= MAX_COLUMNS;
}

static uint64_t item_of(struct cursor array, uint64_t index, unsigned size)
{
	cursor_split_array(&array, index, size);
	return read_unsigned(&array, size);
}

/* Rows count from 1; 0 if the unit is not there. */
static uint64_t find_row(const struct package_index *index, uint64_t id)
{
	enum { MAX_TRIES = 1024 };
	uint64_t mask = index->slot_count - UINT64_C(1), stride = id >> 32 | 1;

	for (uint64_t tries = 0; tries < MAX_TRIES; tries++) {
		uint64_t slot = (id + tries * stride) & mask;
		uint64_t row = item_of(index->rows, slot, sizeof(uint32_t));

		if (!row || item_of(index->ids, slot, sizeof(uint64_t)) == id)
			return row;
	}
	return 0;
}

/* SECTION_COUNT for a section that is not read. */
static enum debug_section section_of_column(const struct package_index *index, uint64_t column)
{
	enum {
		DW_SECT_INFO = 1,
		DW_SECT_ABBREV = 3,
		DW_SECT_STR_OFFSETS = 6,
		DW_SECT_RNGLISTS = 8
	};

	switch (item_of(index->columns, column, sizeof(uint32_t))) {
	case DW_SECT_INFO:
		return SECTION_INFO;
	case DW_SECT_ABBREV:
		return SECTION_ABBREV;
	case DW_SECT_STR_OFFSETS:
		return SECTION_STR_OFFSETS;
	case DW_SECT_RNGLISTS:
		return index->is_standard ? SECTION_RNGLISTS : SECTION_COUNT;
	default:
		return SECTION_COUNT;
	}
}

static void set_part(struct debug_file *file, enum debug_section section, struct cursor part)
{
	if (once_begin(&file->sections[section].loaded))
		debug_file_set_section(file, section, cursor_rest(&part));
}

/* A file whose sections are one unit's parts of the package's, just as its .dwo had them. */
static struct debug_file *unpack(struct debug_file *package, uint64_t id)
{
	struct bytes index_bytes = elf_file_section(package->elf, ".debug_cu_index").bytes;
	struct package_index index;
	uint64_t row = 0;

	if (read_package_index(elf_file_cursor(package->elf, index_bytes), &index))
		row = find_row(&index, id);

	AUTO(debug_file) *file =
		row ? debug_file_new(package->family, package->elf, false, true) : NULL;
	if (!file)
		return NULL;
	for (uint64_t column = 0; column < index.column_count; column++) {
		enum debug_section section = section_of_column(&index, column);
		uint64_t cell = (row - 1) * index.column_count + column;

		if (section == SECTION_COUNT)
			continue;

		struct cursor rest = debug_file_at(package, section,
						   item_of(index.offsets, cell, sizeof(uint32_t)));
		set_part(file, section,
			 cursor_split(&rest, item_of(index.sizes, cell, sizeof(uint32_t))));
	}
	/* Texts are common to all units, and a section without a column is empty. */
	set_part(file, SECTION_STR, debug_file_at(package, SECTION_STR, 0));
	for (enum debug_section section = 0; section < SECTION_COUNT; section++)
		set_part(file, section, cursor_over(NULL, 0, false));
	if (!debug_spend(file, debug_file_section(file, SECTION_INFO).size))
		return NULL;
	units_read(file);
	return TAKE(file);
}

static struct dwarf_unit *claim_unit(struct debug_file *file, const struct dwarf_unit *skeleton)
{
	for (size_t i = 0; file && i < file->unit_count; i++) {
		struct dwarf_unit *unit = &file->units[i];

		if (unit->dwo_id == skeleton->dwo_id && unit->tag == DW_TAG_COMPILE_UNIT &&
		    !unit->skeleton) {
			unit->skeleton = skeleton;
			return unit;
		}
	}
	return NULL;
}

static struct dwarf_unit *find_in_package(struct split_files *files,
					  const struct dwarf_unit *skeleton)
{
	if (!files->package_sought)
		files->package =
			companion_open(skeleton->file->family, COMPANION_PACKAGE, NULL, NULL);
	files->package_sought = true;

	struct debug_file *file = files->package ? unpack(files->package, skeleton->dwo_id) : NULL;
	if (file && !vec_push(&files->unpacked, file)) {
		debug_no_memory(file);
		debug_file_free(file);
		return NULL;
	}
	return claim_unit(file, skeleton);
}

static struct dwarf_unit *find_in_own_file(struct split_files *files,
					   const struct dwarf_unit *skeleton)
{
	struct debug_family *family = skeleton->file->family;
	const char *name = unit_text(skeleton, skeleton->dwo_name);
	const char *directory = unit_text(skeleton, skeleton->directory);

	if (!name)
		return NULL;

	bool is_joined = directory && *directory && *name != '/';
	AUTO_FREE char *path = text_format("%.*s%s%.*s", PATH_MAX, is_joined ? directory : "",
					   is_joined ? "/" : "", PATH_MAX, name);
	uint32_t number = path && vec_reserve(&files->by_path, 1)
				  ? textset_add(&files->paths, path, strlen(path))
				  : KEY_NONE;
	if (number == KEY_NONE) {
		debug_no_memory(skeleton->file);
		return NULL;
	}
	if (number == files->by_path.count) {
		struct debug_file *file = companion_open(family, COMPANION_SPLIT, path, NULL);

		if (file)
			units_read(file);
		files->by_path.items[files->by_path.count++] = file;
	}

	struct dwarf_unit *unit = claim_unit(files->by_path.items[number], skeleton);
	if (!unit)
		companion_note_missing(family, path);
	return unit;
}

struct dwarf_unit *split_unit(struct split_files *files, const struct dwarf_unit *skeleton)
{
	pthread_mutex_lock(&files->lock);
	struct dwarf_unit *unit = find_in_package(files, skeleton);
	if (!unit)
		unit = find_in_own_file(files, skeleton);
	pthread_mutex_unlock(&files->lock);
	return unit;
}

void split_files_release(struct split_files *files)
{
	vec_for_each(file, &files->unpacked)
		debug_file_free(*file);
	vec_for_each(file, &files->by_path)
		debug_file_free(*file);
	debug_file_free(files->package);
	vec_release(&files->unpacked);
	vec_release(&files->by_path);
	textset_release(&files->paths);
	pthread_mutex_destroy(&files->lock);
}
