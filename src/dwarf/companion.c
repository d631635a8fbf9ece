#include "dwarf/companion.h"

#include <limits.h>

#include "base/text.h"
#include "object/elf_file.h"

static struct debug_file *open_companion(struct debug_family *family, enum companion_kind kind,
					 const char *path, const struct build_id *id)
{
	if (!family->finder.open)
		return NULL;
	pthread_mutex_lock(&family->lock);
	struct elf_file *elf = family->finder.open(family->finder.context, kind, path, id);
	pthread_mutex_unlock(&family->lock);
	return elf ? debug_file_new(family, elf, true, kind != COMPANION_SHARED) : NULL;
}

static void note_missing(struct debug_family *family, const char *path)
{
	pthread_mutex_lock(&family->lock);
	if (!family->missing_file || strcmp(path, family->missing_file) < 0) {
		free(family->missing_file);
		family->missing_file = strdup(path);
		if (!family->missing_file)
			family->no_memory = true;
	}
	pthread_mutex_unlock(&family->lock);
}

static struct cursor named_section(struct debug_file *file, const char *name)
{
	return elf_file_cursor(file->elf, elf_file_section(file->elf, name).bytes);
}

/* A path, and what the file there must have: a build-id in GNU's link, a checksum in DWARF 5's. */
struct shared_link {
	const char *path;
	struct build_id id;
	bool is_standard;
};

static struct shared_link read_link(struct debug_file *file)
{
	struct cursor in = named_section(file, ".gnu_debugaltlink");
	struct shared_link link = { .is_standard = !cursor_left(&in) };

	if (link.is_standard) {
		in = named_section(file, ".debug_sup");
		cursor_skip(&in, 3); /* a version, and whether this is the shared file */
	}
	link.path = cursor_text(&in);
	if (link.is_standard)
		in = cursor_split(&in, read_uleb(&in));
	link.id.size = (uint8_t)MIN(cursor_left(&in), BUILD_ID_MAX);
	memcpy(link.id.bytes, in.at, link.id.size);
	return link;
}

static struct debug_file *open_shared(struct debug_file *file)
{
	struct shared_link link = read_link(file);
	const struct build_id unknown = { 0 };

	if (!*link.path) {
		debug_damaged(file);
		return NULL;
	}

	AUTO(debug_file) *shared = open_companion(file->family, COMPANION_SHARED, link.path,
						  link.is_standard ? &unknown : &link.id);
	struct build_id found = unknown;
	if (shared)
		found = link.is_standard ? read_link(shared).id
					 : elf_file_facts(shared->elf)->build_id;
	if (!shared || !build_id_equal(&found, &link.id)) {
		note_missing(file->family, link.path);
		return NULL;
	}
	if (once_begin(&shared->shared_sought))
		once_end(&shared->shared_sought);
	units_read(shared);
	return TAKE(shared);
}

struct debug_file *companion_shared(struct debug_file *file)
{
	if (once_begin(&file->shared_sought)) {
		file->shared = open_shared(file);
		once_end(&file->shared_sought);
	}
	return file->shared;
}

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
	enum { MAX_PROBES = 1024 };
	uint64_t mask = index->slot_count - UINT64_C(1), stride = id >> 32 | 1;

	for (uint64_t probe = 0; probe < MAX_PROBES; probe++) {
		uint64_t slot = (id + probe * stride) & mask;
		uint64_t row = item_of(index->rows, slot, sizeof(uint32_t));

		if (!row || item_of(index->ids, slot, sizeof(uint64_t)) == id)
			return row;
	}
	return 0;
}

static enum debug_section section_of_column(const struct package_index *index, uint64_t column)
{
	switch (item_of(index->columns, column, sizeof(uint32_t))) {
	case 1:
		return SECTION_INFO;
	case 3:
		return SECTION_ABBREV;
	case 6:
		return SECTION_STR_OFFSETS;
	case 8:
		return index->is_standard ? SECTION_RNGLISTS : SECTION_COUNT;
	default:
		return SECTION_COUNT;
	}
}

/* A file whose sections are one unit's parts of the package's, just as its .dwo had them. */
static struct debug_file *unpack(struct debug_file *package, struct bytes index_bytes, uint64_t id)
{
	struct package_index index;
	uint64_t row = 0;

	if (read_package_index(cursor_from(index_bytes, 0, package->swapped), &index))
		row = find_row(&index, id);

	struct debug_file *file =
		row ? debug_file_new(package->family, package->elf, false, true) : NULL;
	for (uint64_t column = 0; file && column < index.column_count; column++) {
		enum debug_section section = section_of_column(&index, column);
		uint64_t cell = (row - 1) * index.column_count + column;

		if (section == SECTION_COUNT || !once_begin(&file->sections[section].loaded))
			continue;

		struct cursor rest = debug_file_at(package, section,
						   item_of(index.offsets, cell, sizeof(uint32_t)));
		struct cursor part =
			cursor_split(&rest, item_of(index.sizes, cell, sizeof(uint32_t)));
		debug_file_set_section(file, section,
				       (struct bytes){ part.at, cursor_left(&part) });
	}
	return file;
}

/* Frees the file unless the unit is in it. */
static struct unit *claim_unit(struct debug_file *file, const struct unit *skeleton)
{
	if (file && debug_spend(file, 0))
		units_read(file);
	for (size_t i = 0; file && i < file->unit_count; i++) {
		struct unit *unit = &file->units[i];

		if (unit->tag == TAG_COMPILE_UNIT && unit->split_id == skeleton->split_id) {
			unit->skeleton = skeleton;
			return unit;
		}
	}
	debug_file_free(file);
	return NULL;
}

static struct unit *open_split(const struct unit *skeleton)
{
	struct debug_family *family = skeleton->file->family;
	const char *name = unit_text(skeleton, skeleton->split_name);
	const char *directory = unit_text(skeleton, skeleton->directory);

	if (!name)
		return NULL;

	bool is_joined = directory && *directory && *name != '/';
	AUTO_FREE char *path = text_format("%.*s%s%.*s", PATH_MAX, is_joined ? directory : "",
					   is_joined ? "/" : "", PATH_MAX, name);
	if (!path) {
		debug_no_memory(skeleton->file);
		return NULL;
	}

	struct unit *unit =
		claim_unit(open_companion(family, COMPANION_SPLIT, path, NULL), skeleton);
	if (!unit)
		note_missing(family, path);
	return unit;
}

struct unit *companion_split(struct package *package, const struct unit *skeleton)
{
	struct unit *unit = NULL;

	if (once_begin(&package->sought)) {
		package->file =
			open_companion(skeleton->file->family, COMPANION_PACKAGE, NULL, NULL);
		if (package->file)
			package->index =
				elf_file_section(package->file->elf, ".debug_cu_index").bytes;
		once_end(&package->sought);
	}
	if (package->file)
		unit = claim_unit(unpack(package->file, package->index, skeleton->split_id),
				  skeleton);
	return unit ? unit : open_split(skeleton);
}
