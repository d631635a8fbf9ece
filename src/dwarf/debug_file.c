#include "dwarf/debug_file.h"

#include <stdio.h>

#include "base/text.h"
#include "dwarf/abbrev.h"
#include "object/elf/file.h"

enum { ALLOWANCE_PER_BYTE = 4, ALLOWANCE_PER_SECTION = 64 * KIB };
/*
 * Indexing a section takes more memory than the section, so one that inflates to more than this
 * many times its whole file is taken for damaged.
 */
enum { MAX_INFLATION = 32 };

struct debug_file *debug_file_new(struct debug_family *family, struct elf_file *elf, bool owns_elf,
				  bool is_split)
{
	struct debug_file *file = calloc(1, sizeof(*file));

	if (!file) {
		family->no_memory = true;
		if (owns_elf)
			elf_file_free(elf);
		return NULL;
	}
	file->family = family;
	file->elf = elf;
	file->owns_elf = owns_elf;
	file->swapped = elf_file_facts(elf)->swapped;
	file->is_split = is_split;
	pthread_mutex_init(&file->lock, NULL);
	return file;
}

void debug_file_free(struct debug_file *file)
{
	/* A shared file may not share in its turn, so this visits two at most. */
	for (struct debug_file *shared; file; file = shared) {
		shared = file->shared;
		vec_for_each(table, &file->abbrev_tables)
			abbrev_table_free(*table);
		map_release(&file->abbrev_tables);
		free(file->units);
		if (file->owns_elf)
			elf_file_free(file->elf);
		pthread_mutex_destroy(&file->lock);
		free(file);
	}
}

void debug_file_set_section(struct debug_file *file, enum debug_section section, struct bytes bytes)
{
	assert(!once_done(&file->sections[section].loaded));
	/* With a NUL at the end, a text can be handed out without looking at it. */
	if (bytes.size && (section == SECTION_STR || section == SECTION_LINE_STR)) {
		const uint8_t *last = memrchr(bytes.data, 0, bytes.size);

		bytes.size = last ? (size_t)(last - bytes.data) + 1 : 0;
	}
	file->sections[section].bytes = bytes;
	once_end(&file->sections[section].loaded);
}

/* In a .dwo, gcc gives each type unit a section, all of one name. The unit with code comes last. */
static struct bytes last_section_named(struct elf_file *elf, const char *name)
{
	for (size_t i = elf_file_section_count(elf); i-- > 1;)
		if (text_equal(elf_file_section_header(elf, i)->name, name))
			return elf_file_section_at(elf, i).bytes;
	return elf_file_section(elf, name).bytes;
}

void debug_file_load_section(struct debug_file *file, enum debug_section section)
{
	static const char *const stems[SECTION_COUNT] = {
		[SECTION_INFO] = "info",	 [SECTION_ABBREV] = "abbrev",
		[SECTION_STR] = "str",		 [SECTION_STR_OFFSETS] = "str_offsets",
		[SECTION_LINE] = "line",	 [SECTION_LINE_STR] = "line_str",
		[SECTION_ADDR] = "addr",	 [SECTION_RANGES] = "ranges",
		[SECTION_RNGLISTS] = "rnglists",
	};
	char name[32];

	(void)snprintf(name, sizeof(name), ".debug_%s%s", stems[section],
		       file->is_split ? ".dwo" : "");

	struct bytes bytes = file->is_split && section == SECTION_INFO
				     ? last_section_named(file->elf, name)
				     : elf_file_section(file->elf, name).bytes;
	if (bytes.size > MIB &&
	    bytes.size / MAX_INFLATION > elf_file_facts(file->elf)->image.size) {
		bytes.size = 0;
		debug_damaged(file);
	}
	file->family->allowance += (int64_t)bytes.size * ALLOWANCE_PER_BYTE + ALLOWANCE_PER_SECTION;
	debug_file_set_section(file, section, bytes);
}

struct cursor debug_file_at(struct debug_file *file, enum debug_section section, uint64_t offset)
{
	return cursor_from(debug_file_section(file, section), offset, file->swapped);
}

const char *debug_file_text(struct debug_file *file, enum debug_section section, uint64_t offset)
{
	struct bytes texts = debug_file_section(file, section);

	if (offset < texts.size)
		return (const char *)texts.data + offset;
	debug_damaged(file);
	return NULL;
}

bool debug_spend(struct debug_file *file, uint64_t size)
{
	return atomic_fetch_sub_explicit(&file->family->allowance, (int64_t)size,
					 memory_order_relaxed) >= (int64_t)size ||
	       debug_damaged(file);
}
