#include "object/elf/plt.h"

#include <inttypes.h>

#include "base/map.h"
#include "object/elf/symbols.h"

enum { LONGEST_NAME = 16 * 1024, X86_STUB = 16, ARM64_STUB = 24 };

static const char *const stub_sections[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

struct stub {
	uint64_t start, size, slot;
};

struct plt {
	struct elf_file *file;
	const struct symtab *symbols;
	struct symtab *out;
	VEC(struct stub) stubs;
	MAP(const char *) slot_names; /* by address */
};

static void plt_release(struct plt *plt)
{
	vec_release(&plt->stubs);
	map_release(&plt->slot_names);
}

static const struct elf_section_header *header_of(const struct elf_file *file, const char *name)
{
	size_t index = elf_file_find_section(file, name);

	return index ? elf_file_section_header(file, index) : NULL;
}

struct plt_span plt_span(const struct elf_file *file)
{
	struct plt_span span = { UINT64_MAX, 0 };

	for (size_t i = 0; i < COUNT_OF(stub_sections); i++) {
		const struct elf_section_header *header = header_of(file, stub_sections[i]);

		if (header)
			span = (struct plt_span){ MIN(span.start, header->address),
						  MAX(span.end, header->address + header->size) };
	}
	return span;
}

const struct elf_section_header *plt_section_at(const struct elf_file *file, uint64_t address)
{
	for (size_t i = 0; i < COUNT_OF(stub_sections); i++) {
		const struct elf_section_header *header = header_of(file, stub_sections[i]);

		if (header && address - header->address < header->size)
			return header;
	}
	return NULL;
}

static bool accept_bytes(struct cursor *in, const char *bytes)
{
	size_t size = strlen(bytes);

	return cursor_left(in) >= size && memcmp(in->at, bytes, size) == 0 && cursor_take(in, size);
}

/* The decoders return the slot's address, or 0 where no stub starts. */
static uint64_t decode_x86(struct cursor in, uint64_t address, uint16_t machine, uint64_t got)
{
	const uint8_t *start = in.at;

	accept_bytes(&in, machine == EM_386 ? "\xf3\x0f\x1e\xfb" : "\xf3\x0f\x1e\xfa"); /* endbr */
	if (accept_bytes(&in, "\x41\xbb")) /* mov $index, %r11d */
		cursor_skip(&in, 4);
	accept_bytes(&in, "\xf2"); /* bnd */
	if (machine == EM_386 && accept_bytes(&in, "\xff\xa3")) /* jmp *N(%ebx) */
		return (uint32_t)(got + cursor_u32(&in));
	if (!accept_bytes(&in, "\xff\x25")) /* jmp *N, or *N(%rip) */
		return 0;

	uint32_t operand = cursor_u32(&in);
	return machine == EM_386 ? operand
				 : address + (uint64_t)(in.at - start) + (uint64_t)(int32_t)operand;
}

static uint64_t decode_arm64(struct cursor in, uint64_t address)
{
	if (accept_bytes(&in, "\x5f\x24\x03\xd5")) /* bti c */
		address += 4;

	uint32_t page = cursor_u32(&in), load = cursor_u32(&in);
	if ((page & 0x9f00001f) != 0x90000010 || (load & 0xffc003ff) != 0xf9400211)
		return 0; /* not adrp x16, PAGE; ldr x17, [x16, N] */

	uint64_t pages = (page >> 5 & 0x7ffff) << 2 | (page >> 29 & 3);
	pages = (pages ^ BIT(20)) - BIT(20);
	return (address & ~UINT64_C(0xfff)) + (pages << 12) + (uint64_t)(load >> 10 & 0xfff) * 8;
}

static MUST_USE struct error *add_stub(struct plt *plt, struct stub stub)
{
	TRY_ALLOC(map_add(&plt->slot_names, MAP_KEY(stub.slot), NULL) &&
		  vec_push(&plt->stubs, stub));
	return NULL;
}

static MUST_USE struct error *find_stubs(struct plt *plt, struct elf_section section)
{
	uint16_t machine = elf_file_facts(plt->file)->machine;
	const struct elf_section_header *got =
		header_of(plt->file, ".got.plt") ?: header_of(plt->file, ".got");
	bool arm = machine == EM_AARCH64;

	if (!arm && machine != EM_386 && machine != EM_X86_64)
		return NULL;
	for (size_t at = 0; at < section.bytes.size; at += arm ? 4 : 8) {
		struct cursor in = cursor_over(section.bytes.data + at, section.bytes.size - at,
					       HOST_IS_BIG_ENDIAN);
		struct stub stub = { .start = section.address + at,
				     .size = MIN(cursor_left(&in), arm ? ARM64_STUB : X86_STUB) };

		stub.slot = arm ? decode_arm64(in, stub.start)
				: decode_x86(in, stub.start, machine, got ? got->address : 0);
		if (!stub.slot)
			continue;
		TRY(add_stub(plt, stub));
		at += arm ? 4 : 0; /* or the adrp after a bti would start a stub too */
	}
	return NULL;
}

/* A relocation without a symbol calls a resolver, which bears the name of the indirect function. */
static const char *indirect_name(struct plt *plt, uint64_t resolver)
{
	const struct symtab_entry *symbol = symtab_find(plt->symbols, resolver);

	if (symbol && symbol->start == resolver)
		return symbol->name;
	return arena_format(&plt->out->texts, "*ABS*+0x%" PRIx64, resolver);
}

static void name_slots(struct plt *plt, size_t section)
{
	const struct elf_section_header *header = elf_file_section_header(plt->file, section);
	struct bytes relocations = elf_file_section_at(plt->file, section).bytes;
	struct cursor in = elf_file_cursor(plt->file, relocations);
	struct elf_symbols symbols = elf_symbols_at(plt->file, header->link);
	bool wide = symbols.is_64_bit;

	while (cursor_left(&in)) {
		uint64_t slot = cursor_elf_word(&in, wide), info = cursor_elf_word(&in, wide);
		uint64_t addend = header->type == SHT_RELA ? cursor_elf_word(&in, wide) : 0;
		uint64_t symbol = info >> (wide ? 32 : 8);
		const char **name = map_find(&plt->slot_names, MAP_KEY(slot));

		if (!name || *name)
			continue;
		if (!symbol && header->type == SHT_REL) {
			struct cursor stored =
				elf_file_cursor(plt->file, elf_file_loaded_at(plt->file, slot));

			addend = cursor_elf_word(&stored, wide);
		}
		*name = symbol ? elf_symbols_get(&symbols, symbol).name
			       : indirect_name(plt, addend);
	}
	elf_file_evict(plt->file, relocations);
}

static MUST_USE struct error *add_named_stubs(struct plt *plt)
{
	/* Many stubs could share one long name in a hostile file. */
	size_t room = MIB + 2 * elf_file_facts(plt->file)->image.size;

	for (size_t i = 0; i < plt->stubs.count; i++) {
		struct stub stub = plt->stubs.items[i];
		const char *name = *map_find(&plt->slot_names, MAP_KEY(stub.slot));
		size_t length = name ? strnlen(name, LONGEST_NAME) : 0;

		if (!length || length > room)
			continue;
		room -= length;
		if (i + 1 < plt->stubs.count)
			stub.size = MIN(stub.size, plt->stubs.items[i + 1].start - stub.start);
		TRY_ALLOC(name = arena_format(&plt->out->texts, "%.*s@plt", (int)length, name));
		TRY_ALLOC(symtab_add(plt->out, stub.start, stub.size, name,
				     MERIT_SIZED | MERIT_TYPED));
	}
	return NULL;
}

static MUST_USE struct error *read_stubs(struct plt *plt)
{
	enum { MOST_RELOCATION_SECTIONS = 16 };
	const struct elf_section_header *header = header_of(plt->file, ".plt");
	unsigned scanned = 0;

	/* What belongs to no stub is the way into the dynamic linker. */
	if (header)
		TRY_ALLOC(symtab_add(plt->out, header->address, header->size, ".plt", MERIT_SIZED));
	for (size_t i = 0; i < COUNT_OF(stub_sections); i++)
		TRY(find_stubs(plt, elf_file_section(plt->file, stub_sections[i])));
	for (size_t i = 1; (header = elf_file_section_header(plt->file, i)); i++)
		if ((header->type == SHT_RELA || header->type == SHT_REL) &&
		    (header->flags & SHF_ALLOC) && scanned++ < MOST_RELOCATION_SECTIONS)
			name_slots(plt, i);
	return add_named_stubs(plt);
}

struct error *plt_read(struct elf_file *file, const struct symtab *symbols, struct symtab *stubs)
{
	SCOPED(plt) plt = { .file = file, .symbols = symbols, .out = stubs };
	struct error *error = read_stubs(&plt);

	if (!error)
		return symtab_finish(stubs);
	stubs->entries.count = 0;
	return error;
}
