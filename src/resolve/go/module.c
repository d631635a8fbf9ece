#include "resolve/go/module.h"

#include "dwarf/numbers.h"

/* Places in the runtime's `moduledata`, in words. */
enum { MODULE_TABLE, MODULE_NAMES, MODULE_CODE_END = 21, MODULE_TEXT, MODULE_WORDS = 48 };
/* The pointer to the functions' data has moved between releases, and will again. */
enum { MODULE_FIRST_DATA_CANDIDATE = 38 };
/* The names follow the table's header. */
enum { LONGEST_HEADER = 128 };

static unsigned word_size_of(const struct elf_file *file)
{
	return elf_file_facts(file)->is_64_bit ? 8 : 4;
}

static bool read_module(const struct elf_file *file, struct cursor in, struct go_table *out)
{
	uint64_t words[MODULE_WORDS];

	for (size_t i = 0; i < MODULE_WORDS; i++)
		words[i] = read_unsigned(&in, word_size_of(file));
	/* Code that the linker has split into several sections does not end where the table says.
	 */
	if (!go_table_read(out,
			   elf_file_cursor(file, elf_file_loaded_at(file, words[MODULE_TABLE])),
			   words[MODULE_TEXT]) ||
	    words[MODULE_CODE_END] - go_table_code_end(out) > 64)
		return false;
	for (size_t i = MODULE_FIRST_DATA_CANDIDATE; i < MODULE_WORDS; i++)
		if (go_table_offer_data(out, elf_file_loaded_at(file, words[i])))
			break;
	return true;
}

static bool search(const struct elf_file *file, struct bytes data, struct go_table *out)
{
	unsigned size = word_size_of(file);
	struct cursor in = elf_file_cursor(file, data);

	for (uint64_t former = 0; cursor_left(&in) >= size;) {
		struct cursor module = in;
		uint64_t word = read_unsigned(&in, size);

		if (former && word - former - 1 < LONGEST_HEADER) {
			module.at -= size;
			if (read_module(file, module, out))
				return true;
		}
		former = word;
	}
	*out = (struct go_table){ 0 };
	return false;
}

/* In position-independent code, lld leaves pointers as zeros, and their values in the relocations.
 */
static MUST_USE struct error *search_relocated(struct elf_file *file, struct elf_section data,
					       struct go_table *out)
{
	struct cursor in = elf_file_cursor(file, elf_file_section(file, ".rela.dyn").bytes);

	if (!cursor_left(&in) || data.bytes.size < sizeof(uint64_t) || word_size_of(file) != 8)
		return NULL;

	AUTO_FREE uint8_t *copy = malloc(data.bytes.size);
	TRY_ALLOC(copy);
	memcpy(copy, data.bytes.data, data.bytes.size);
	while (cursor_left(&in)) {
		uint64_t place = cursor_u64(&in) - data.address, info = cursor_u64(&in);
		const uint8_t *addend = cursor_take(&in, sizeof(uint64_t));

		if (addend && !ELF64_R_SYM(info) && place <= data.bytes.size - sizeof(uint64_t))
			memcpy(copy + place, addend, sizeof(uint64_t));
	}
	search(file, (struct bytes){ copy, data.bytes.size }, out);
	return NULL;
}

struct error *go_module_find_table(struct elf_file *file, struct go_table *out)
{
	struct elf_section data = elf_file_section(
		file, elf_file_has_section(file, ".go.module") ? ".go.module" : ".noptrdata");

	return search(file, data.bytes, out) ? NULL : search_relocated(file, data, out);
}
