#include "object/elf/symbols.h"

#include "base/text.h"

static size_t entry_size(bool is_64_bit)
{
	return is_64_bit ? sizeof(Elf64_Sym) : sizeof(Elf32_Sym);
}

struct elf_symbols elf_symbols_at(struct elf_file *file, size_t section)
{
	const struct elf_section_header *header = elf_file_section_header(file, section);
	struct elf_symbols symbols = { .entries = cursor_over(NULL, 0, false),
				       .is_64_bit = elf_file_facts(file)->is_64_bit };

	if (!header || (header->type != SHT_SYMTAB && header->type != SHT_DYNSYM))
		return symbols;
	symbols.entries = elf_file_cursor(file, elf_file_section_at(file, section).bytes);
	symbols.count = cursor_left(&symbols.entries) / entry_size(symbols.is_64_bit);
	symbols.names = elf_file_section_at(file, header->link).bytes;
	while (symbols.names.size && symbols.names.data[symbols.names.size - 1])
		symbols.names.size--;
	return symbols;
}

struct elf_symbol elf_symbols_get(const struct elf_symbols *symbols, size_t index)
{
	struct cursor in = symbols->entries;
	struct elf_symbol symbol = { 0 };

	cursor_skip(&in, index * entry_size(symbols->is_64_bit));

	uint32_t name = cursor_u32(&in);
	if (!symbols->is_64_bit) {
		symbol.value = cursor_u32(&in);
		symbol.size = cursor_u32(&in);
	}

	uint8_t info = cursor_u8(&in);
	cursor_skip(&in, 1);
	symbol.type = ELF64_ST_TYPE(info);
	symbol.binding = ELF64_ST_BIND(info);
	symbol.section = cursor_u16(&in);
	if (symbols->is_64_bit) {
		symbol.value = cursor_u64(&in);
		symbol.size = cursor_u64(&in);
	}
	if (name && name < symbols->names.size && !in.overrun)
		symbol.name = (const char *)symbols->names.data + name;
	return symbol;
}

static size_t section_of_type(const struct elf_file *file, uint32_t type)
{
	for (size_t i = 1; i < elf_file_section_count(file); i++)
		if (elf_file_section_header(file, i)->type == type)
			return i;
	return 0;
}

bool elf_has_symtab(const struct elf_file *file)
{
	return section_of_type(file, SHT_SYMTAB);
}

bool elf_has_local_functions(struct elf_file *file)
{
	struct elf_symbols symbols = elf_symbols_at(file, section_of_type(file, SHT_SYMTAB));

	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);

		if (symbol.binding == STB_LOCAL && symbol.type == STT_FUNC)
			return true;
	}
	return false;
}

/* The sorted starts of functions in .eh_frame_hdr, which survive stripping. */
struct function_starts {
	struct cursor pairs;
	uint64_t base;
};

static struct function_starts function_starts_of(struct elf_file *code)
{
	static const uint8_t usual_encodings[] = { 1, 0x1b, 0x03, 0x3b };
	struct elf_section index = elf_file_section(code, ".eh_frame_hdr");
	struct cursor in = elf_file_cursor(code, index.bytes);
	const uint8_t *encodings = cursor_take(&in, sizeof(usual_encodings));

	if (!encodings || memcmp(encodings, usual_encodings, sizeof(usual_encodings)) != 0)
		cursor_fail(&in);
	cursor_skip(&in, 4);

	uint32_t count = cursor_u32(&in);
	return (struct function_starts){ cursor_split_array(&in, count, 8), index.address };
}

static uint64_t next_function(const struct function_starts *starts, uint64_t address)
{
	size_t low = 0, high = cursor_left(&starts->pairs) / 8;
	uint64_t next = UINT64_MAX;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int32_t distance =
			(int32_t)load_u32(starts->pairs.at + middle * 8, starts->pairs.swapped);
		uint64_t start = starts->base + (uint64_t)distance;

		if (start > address) {
			next = start;
			high = middle;
		} else {
			low = middle + 1;
		}
	}
	return next;
}

static bool is_wanted(const struct elf_symbol *symbol, const struct elf_section_header *section)
{
	if (!symbol->name || !section || !(section->flags & SHF_ALLOC) ||
	    symbol->value - section->address >= section->size)
		return false;
	if (symbol->type == STT_FUNC || symbol->type == STT_GNU_IFUNC)
		return true;
	if (symbol->type == STT_OBJECT)
		return symbol->size;
	/* Labels in code count, but not Arm's "$x" and "$d", nor those of tools, such as ".L1". */
	return symbol->type == STT_NOTYPE && (section->flags & SHF_EXECINSTR) &&
	       symbol->name[0] != '$' && symbol->name[0] != '.';
}

static unsigned merit_of(const struct elf_symbol *symbol)
{
	return (symbol->size ? MERIT_SIZED : 0) | (symbol->type != STT_NOTYPE ? MERIT_TYPED : 0) |
	       (symbol->binding != STB_WEAK ? MERIT_STRONG : 0) |
	       (symbol->binding == STB_GLOBAL ? MERIT_GLOBAL : 0) |
	       (symbol->type == STT_FUNC ? MERIT_FUNCTION : 0);
}

struct error *elf_symbols_add(struct symtab *table, struct elf_file *file, uint32_t type,
			      struct elf_file *code)
{
	struct elf_symbols symbols = elf_symbols_at(file, section_of_type(file, type));
	struct function_starts starts = function_starts_of(code);
	bool thumb_bit = elf_file_facts(file)->machine == EM_ARM;

	TRY_ALLOC(vec_reserve(&table->entries, symbols.count));
	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);
		const struct elf_section_header *section =
			elf_file_section_of_symbol(file, symbol.section, symbol.value);
		uint64_t size = symbol.size;

		if (thumb_bit && symbol.type == STT_FUNC)
			symbol.value &= ~UINT64_C(1);
		if (symbol.section >= SHN_LORESERVE || !is_wanted(&symbol, section))
			continue;
		if (!size)
			size = MIN(section->address + section->size,
				   next_function(&starts, symbol.value)) -
			       symbol.value;
		TRY_ALLOC(symtab_add(table, symbol.value, size, symbol.name, merit_of(&symbol)));
		vec_last(&table->entries).is_label = symbol.type == STT_NOTYPE && !symbol.size;
	}
	elf_file_evict(file, cursor_rest(&symbols.entries));
	return NULL;
}

uint64_t elf_symbol_value(struct elf_file *file, const char *name)
{
	struct elf_symbols symbols = elf_symbols_at(file, section_of_type(file, SHT_SYMTAB));

	for (size_t i = 0; i < symbols.count; i++) {
		struct elf_symbol symbol = elf_symbols_get(&symbols, i);

		if (symbol.name && text_equal(symbol.name, name))
			return symbol.value;
	}
	return 0;
}
