/* Makes up the section headers of a file that has none, from what its program headers lead to. */
#include "object/elf/internal.h"

enum { DYNSTR = 1, DYNSYM, FIRST_SEGMENT };

/* Loaders make do with a handful, and each symbol is sought in all of them. */
enum { MOST_SEGMENTS = 64 };

/* Addresses, but for the size. */
struct dynamic_tags {
	uint64_t symbols, names, names_size, hash, gnu_hash;
};

static struct dynamic_tags read_tags(const struct elf_file *file)
{
	struct cursor in = elf_file_cursor(file, file->dynamic);
	struct dynamic_tags tags = { 0 };

	for (uint64_t tag; (tag = cursor_elf_word(&in, file->facts.is_64_bit)) != DT_NULL;) {
		uint64_t value = cursor_elf_word(&in, file->facts.is_64_bit);

		if (tag == DT_SYMTAB)
			tags.symbols = value;
		else if (tag == DT_STRTAB)
			tags.names = value;
		else if (tag == DT_STRSZ)
			tags.names_size = value;
		else if (tag == DT_HASH)
			tags.hash = value;
		else if (tag == DT_GNU_HASH)
			tags.gnu_hash = value;
	}
	return tags;
}

/* The last symbol ends the chain of the bucket that starts last. */
static uint64_t count_by_gnu_hash(struct cursor in, bool is_64_bit)
{
	uint32_t buckets = cursor_u32(&in), first = cursor_u32(&in), filters = cursor_u32(&in);
	uint64_t last = 0;

	cursor_skip(&in, 4 + (uint64_t)filters * (is_64_bit ? 8 : 4));
	for (; buckets && !in.overrun; buckets--) {
		uint32_t start = cursor_u32(&in);

		last = MAX(last, start);
	}
	if (last < first)
		return first;
	cursor_skip(&in, (last - first) * 4);
	while (!(cursor_u32(&in) & 1) && !in.overrun)
		last++;
	return in.overrun ? 0 : last + 1;
}

/* Only the hash tables tell how many symbols there are. */
static uint64_t count_symbols(const struct elf_file *file, const struct dynamic_tags *tags)
{
	struct cursor in =
		elf_file_cursor(file, elf_file_loaded_at(file, tags->gnu_hash ?: tags->hash));

	if (tags->gnu_hash)
		return count_by_gnu_hash(in, file->facts.is_64_bit);
	cursor_skip(&in, 4); /* buckets */
	return tags->hash ? cursor_u32(&in) : 0;
}

static struct elf_section_header table_at(const struct elf_file *file, const char *name,
					  uint32_t type, uint64_t address, uint64_t size)
{
	struct elf_section_header header = { .name = name, .type = type, .address = address };

	if (address && elf_file_offset_of(file, address, &header.offset))
		header.size = size;
	return header;
}

struct error *elf_file_infer_sections(struct elf_file *file)
{
	struct dynamic_tags tags = read_tags(file);
	size_t segments = MIN(file->segments.count, MOST_SEGMENTS);
	size_t symbol_size = file->facts.is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);

	if (!tags.symbols)
		return NULL;
	TRY_ALLOC(file->sections = calloc(FIRST_SEGMENT + segments, sizeof(*file->sections)));
	file->section_count = FIRST_SEGMENT + segments;
	file->sections_inferred = true;
	file->sections[0].header.name = "";
	file->sections[DYNSTR].header =
		table_at(file, ".dynstr", SHT_STRTAB, tags.names, tags.names_size);
	file->sections[DYNSYM].header = table_at(file, ".dynsym", SHT_DYNSYM, tags.symbols,
						 count_symbols(file, &tags) * symbol_size);
	file->sections[DYNSYM].header.link = DYNSTR;
	for (size_t i = 0; i < segments; i++) {
		const struct elf_segment *segment = &file->segments.items[i];

		file->sections[FIRST_SEGMENT + i].header = (struct elf_section_header){
			.name = "",
			.type = SHT_NOBITS,
			.flags = SHF_ALLOC | (segment->executable ? SHF_EXECINSTR : 0),
			.address = segment->address,
			.size = segment->memory_size,
		};
	}
	return NULL;
}

const struct elf_section_header *elf_file_section_of_symbol(const struct elf_file *file,
							    size_t index, uint64_t address)
{
	if (!file->sections_inferred || index == SHN_UNDEF)
		return elf_file_section_header(file, index);
	for (size_t i = FIRST_SEGMENT; i < file->section_count; i++) {
		const struct elf_section_header *header = &file->sections[i].header;

		if (address - header->address < header->size)
			return header;
	}
	return NULL;
}
