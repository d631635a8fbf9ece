#include "object/elf/file.h"

#include "object/common/regular_file.h"
#include "object/elf/internal.h"

/* Where the ELF header says that the program or section headers are. */
struct header_table {
	uint64_t offset, count;
	uint16_t entry_size;
};

static struct cursor table_entries(const struct elf_file *file, struct header_table table)
{
	struct cursor in = elf_file_cursor(file, file->facts.image);

	cursor_skip(&in, table.offset);
	return cursor_split_array(&in, table.count, table.entry_size);
}

struct build_id elf_notes_build_id(struct cursor notes)
{
	while (cursor_left(&notes)) {
		uint32_t name_size = cursor_u32(&notes), size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name = cursor_take(&notes, align_up(name_size, 4));
		const uint8_t *value = cursor_take(&notes, size);

		if (name && value && type == NT_GNU_BUILD_ID && name_size == 4 &&
		    memcmp(name, "GNU", 4) == 0)
			return build_id_from(value, size);
		cursor_skip(&notes, -size & 3);
	}
	return (struct build_id){ 0 };
}

static void offer_notes(struct elf_file *file, uint64_t offset, uint64_t size)
{
	enum { LONGEST_SEARCH = 4096 };

	if (!file->facts.build_id.size)
		file->facts.build_id = elf_notes_build_id(
			elf_file_cursor(file, part_of(file, offset, MIN(size, LONGEST_SEARCH))));
}

static MUST_USE struct error *read_segments(struct elf_file *file, struct header_table table)
{
	struct cursor entries = table_entries(file, table);
	bool wide = file->facts.is_64_bit;

	while (cursor_left(&entries)) {
		struct cursor in = cursor_split(&entries, table.entry_size);
		uint32_t type = cursor_u32(&in), flags = wide ? cursor_u32(&in) : 0;
		struct elf_segment segment = { .offset = cursor_elf_word(&in, wide) };

		segment.address = cursor_elf_word(&in, wide);
		cursor_elf_word(&in, wide);
		segment.file_size = cursor_elf_word(&in, wide);
		segment.memory_size = cursor_elf_word(&in, wide);
		segment.executable = (wide ? flags : cursor_u32(&in)) & PF_X;
		if (in.overrun)
			break;
		if (type == PT_LOAD)
			TRY_ALLOC(vec_push(&file->segments, segment));
		else if (type == PT_DYNAMIC)
			file->dynamic = part_of(file, segment.offset, segment.file_size);
		else if (type == PT_NOTE)
			offer_notes(file, segment.offset, segment.file_size);
		else if (type == PT_GNU_EH_FRAME)
			file->frame_index = (struct elf_section){
				part_of(file, segment.offset, segment.file_size), segment.address
			};
	}
	return NULL;
}

/* Returns the offset of the section's name. */
static uint32_t read_section_header(struct cursor in, bool wide, struct elf_section_header *out)
{
	uint32_t name = cursor_u32(&in);

	out->name = "";
	out->type = cursor_u32(&in);
	out->flags = cursor_elf_word(&in, wide);
	out->address = cursor_elf_word(&in, wide);
	out->offset = cursor_elf_word(&in, wide);
	out->size = cursor_elf_word(&in, wide);
	out->link = cursor_u32(&in);
	return name;
}

static struct elf_section_header header_at(const struct elf_file *file, struct header_table table,
					   uint32_t index)
{
	struct elf_section_header header;

	table.offset += (uint64_t)index * table.entry_size;
	table.count = 1;
	read_section_header(table_entries(file, table), file->facts.is_64_bit, &header);
	return header;
}

/* A file whose section headers are missing or cut off still has its segments. */
static MUST_USE struct error *read_sections(struct elf_file *file, struct header_table table,
					    uint32_t names_index)
{
	if (!table.offset || table.entry_size < sizeof(Elf32_Shdr))
		return NULL;

	/* Numbers too large for the ELF header stand in section 0. */
	struct elf_section_header first = header_at(file, table, 0);
	table.count = table.count ?: first.size;
	struct elf_section_header names_header =
		header_at(file, table, names_index == SHN_XINDEX ? first.link : names_index);
	struct bytes names = stored_bytes(file, &names_header);
	struct cursor entries = table_entries(file, table);
	if (!cursor_left(&entries))
		return NULL;
	if (names.size && names.data[names.size - 1])
		names.size = 0;

	TRY_ALLOC(file->sections = calloc(table.count, sizeof(*file->sections)));
	file->section_count = table.count;
	for (size_t i = 0; i < table.count; i++) {
		struct elf_section_header *header = &file->sections[i].header;
		uint32_t name = read_section_header(cursor_split(&entries, table.entry_size),
						    file->facts.is_64_bit, header);

		if (name < names.size)
			header->name = (const char *)names.data + name;
		if (header->type == SHT_NOTE)
			offer_notes(file, header->offset, header->size);
	}
	return NULL;
}

static MUST_USE struct error *read_headers(struct elf_file *file)
{
	struct elf_facts *facts = &file->facts;
	struct cursor in = elf_file_cursor(file, facts->image);
	const uint8_t *ident = cursor_take(&in, EI_NIDENT);
	struct header_table segments, sections;

	if (!ident || memcmp(ident, ELFMAG, SELFMAG) != 0)
		return error_new(ERROR_DAMAGED, "%s is not an ELF file", file->path);

	bool wide = facts->is_64_bit = ident[EI_CLASS] == ELFCLASS64;
	in.swapped = facts->swapped = (ident[EI_DATA] == ELFDATA2MSB) != HOST_IS_BIG_ENDIAN;
	facts->type = cursor_u16(&in);
	facts->machine = cursor_u16(&in);
	cursor_skip(&in, 4); /* version */
	facts->entry = cursor_elf_word(&in, wide);
	segments.offset = cursor_elf_word(&in, wide);
	sections.offset = cursor_elf_word(&in, wide);
	cursor_skip(&in, 6); /* flags, header size */
	segments.entry_size = cursor_u16(&in);
	segments.count = cursor_u16(&in);
	sections.entry_size = cursor_u16(&in);
	sections.count = cursor_u16(&in);

	uint16_t names_index = cursor_u16(&in);
	if (in.overrun)
		return error_new(ERROR_DAMAGED, "%s is cut short", file->path);
	TRY(read_sections(file, sections, names_index));
	TRY(read_segments(file, segments));
	return file->section_count ? NULL : elf_file_infer_sections(file);
}

static void release_image(struct bytes image, enum elf_ownership ownership)
{
	if (ownership == MAPPED)
		regular_file_unmap(image);
	else if (ownership == ALLOCATED)
		free((void *)image.data);
}

static MUST_USE struct error *elf_file_new(struct bytes held, struct bytes image,
					   enum elf_ownership ownership, const char *path,
					   struct elf_file **out)
{
	size_t path_size = strlen(path) + 1;
	AUTO(elf_file) *file = calloc(1, sizeof(*file) + path_size);

	if (!file) {
		release_image(held, ownership);
		return error_no_memory();
	}
	file->facts.path = memcpy(file->path, path, path_size);
	file->facts.image = image;
	file->held = held;
	file->ownership = ownership;
	TRY(read_headers(file));
	*out = TAKE(file);
	return NULL;
}

struct error *elf_file_describe(const struct elf_facts *facts, const struct elf_segment *segments,
				size_t count, struct elf_file **out)
{
	AUTO(elf_file) *file = calloc(1, sizeof(*file) + 1);

	TRY_ALLOC(file);
	file->facts = *facts;
	file->facts.path = file->path;
	file->facts.image = (struct bytes){ 0 };
	for (size_t i = 0; i < count; i++)
		TRY_ALLOC(vec_push(&file->segments, segments[i]));
	*out = TAKE(file);
	return NULL;
}

struct error *elf_file_furnish(struct elf_file *file, const struct elf_section_header *sections,
			       size_t section_count, const struct elf_excerpt *excerpts,
			       size_t excerpt_count)
{
	TRY_ALLOC(file->sections = calloc(section_count + 1, sizeof(*file->sections)));
	file->section_count = section_count;
	for (size_t i = 0; i < section_count; i++)
		file->sections[i].header = sections[i];
	for (size_t i = 0; i < excerpt_count; i++)
		TRY_ALLOC(vec_push(&file->excerpts, excerpts[i]));
	return NULL;
}

struct error *elf_file_from_memory(struct bytes image, const char *label, struct elf_file **out)
{
	return elf_file_new(image, image, BORROWED, label, out);
}

struct error *elf_file_adopt(void *image, size_t size, const char *label, struct elf_file **out)
{
	struct bytes whole = { image, size };

	return elf_file_new(whole, whole, ALLOCATED, label, out);
}

struct error *elf_file_from_descriptor(int fd, const char *path, struct elf_file **out)
{
	struct bytes image;

	TRY(regular_file_map(fd, path, &image));
	return elf_file_new(image, image, MAPPED, path, out);
}

struct error *elf_file_from_archive(int fd, const char *path, uint64_t offset, uint64_t size,
				    struct elf_file **out)
{
	struct bytes archive;

	TRY(regular_file_map(fd, path, &archive));

	struct cursor in = cursor_from(archive, offset, false);
	struct cursor member = cursor_split(&in, size);
	return elf_file_new(archive, cursor_rest(&member), MAPPED, path, out);
}

struct error *elf_file_open(const char *path, struct elf_file **out)
{
	AUTO_CLOSE int fd = -1;

	TRY(regular_file_open(path, &fd));
	return elf_file_from_descriptor(fd, path, out);
}

void elf_file_free(struct elf_file *file)
{
	if (!file)
		return;
	for (size_t i = 0; i < file->section_count; i++)
		free((void *)file->sections[i].inflated.data);
	free(file->sections);
	vec_release(&file->segments);
	vec_release(&file->excerpts);
	free(file->trouble);
	release_image(file->held, file->ownership);
	free(file);
}

const struct elf_facts *elf_file_facts(const struct elf_file *file)
{
	return &file->facts;
}

void elf_file_evict(const struct elf_file *file, struct bytes part)
{
	uintptr_t into = (uintptr_t)part.data - (uintptr_t)file->facts.image.data;

	if (file->ownership == MAPPED && into < file->facts.image.size)
		regular_file_evict(part);
}
