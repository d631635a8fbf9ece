/* An input is an ELF file, with a Go runtime's description of its module. */
#include "fuzz.h"

#include "resolve/go/module.h"

enum { CODE_BYTES = 256 };

static void look_up(const struct go_table *table, uint64_t address)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct go_function function;
	volatile size_t read = 0;

	if (!go_function_at(table, address, &function))
		return;
	if (address < function.start || address >= function.end)
		abort();
	read += strlen(function.name) + (size_t)go_frame_size(table, &function, address);
	for (size_t i = go_source_at(table, address, SOURCE_CALLS, frames); i--;)
		read += strlen(frames[i].function) + strlen(frames[i].file ?: "");
	(void)read;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(elf_file) *file = NULL;
	struct go_table table = { 0 };
	AUTO(error) *error = elf_file_from_memory((struct bytes){ data, size }, "input", &file)
				     ?: go_module_find_table(file, &table);

	for (uint64_t offset = 0; !error && offset < CODE_BYTES; offset += 3)
		look_up(&table, table.text + offset);
	return 0;
}
