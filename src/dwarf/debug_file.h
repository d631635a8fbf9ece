/*
 * The debug sections of one file, and the units in them. A program's information may be spread over
 * a family of such files: its own, the one that dwz shares, and one per split unit. The debug_info
 * (debug_info.h) owns them all. One thread calls units_read before the file is shared; after that
 * any thread may ask, and the first to need a section loads it.
 */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/once.h"
#include "dwarf/debug_info.h"

enum debug_section {
	SECTION_INFO,
	SECTION_ABBREV,
	SECTION_STR,
	SECTION_STR_OFFSETS,
	SECTION_LINE,
	SECTION_LINE_STR,
	SECTION_ADDR,
	SECTION_RANGES,
	SECTION_RNGLISTS,
	SECTION_COUNT,
};

/* What all the files of one program have in common. */
struct debug_family {
	struct companion_finder finder;
	/*
	 * Tables may be shared, so a hostile file could have the same bytes read without end. Each
	 * section adds a multiple of its size to this, and reading a table spends from it.
	 */
	_Atomic int64_t allowance;
	atomic_bool damaged, no_memory;

	pthread_mutex_t lock; /* for the finder, and the next field */
	char *missing_file;
};

struct dwarf_unit;
struct abbrev_table;

struct debug_file {
	struct debug_family *family;
	struct elf_file *elf;
	bool owns_elf, swapped;
	bool is_split; /* its sections' names end in .dwo */
	struct {
		struct once loaded;
		struct bytes bytes;
	} sections[SECTION_COUNT];

	struct dwarf_unit *units; /* by offset; filled by units_read */
	size_t unit_count;

	pthread_mutex_t lock; /* for the next two */
	MAP(struct abbrev_table *) abbrev_tables; /* by offset and encoding */

	struct once shared_sought;
	struct debug_file *shared;
};

/* NULL without memory; an owned `elf` is then freed. */
struct debug_file *debug_file_new(struct debug_family *family, struct elf_file *elf, bool owns_elf,
				  bool is_split);
void debug_file_free(struct debug_file *file);
DEFINE_AUTO(debug_file)

/* Fills a section that the caller has claimed with once_begin. */
void debug_file_set_section(struct debug_file *file, enum debug_section section,
			    struct bytes bytes);
void debug_file_load_section(struct debug_file *file, enum debug_section section);

static inline struct bytes debug_file_section(struct debug_file *file, enum debug_section section)
{
	if (once_begin(&file->sections[section].loaded))
		debug_file_load_section(file, section);
	return file->sections[section].bytes;
}

/* From `offset` to the section's end. */
struct cursor debug_file_at(struct debug_file *file, enum debug_section section, uint64_t offset);
/* The text at `offset` of SECTION_STR or SECTION_LINE_STR, or NULL. */
const char *debug_file_text(struct debug_file *file, enum debug_section section, uint64_t offset);

/* These two record what went wrong, and return false. */
static inline bool debug_damaged(struct debug_file *file)
{
	file->family->damaged = true;
	return false;
}

static inline bool debug_no_memory(struct debug_file *file)
{
	file->family->no_memory = true;
	return false;
}

/* Accounts for reading `size` bytes of a table. False, and damaged, past the allowance. */
bool debug_spend(struct debug_file *file, uint64_t size);
