/* An input is an ELF file, which also stands in for every file that it refers to. */
#include "fuzz.h"

#include "dwarf/debug_info.h"
#include "object/elf/file.h"

enum { CODE_ADDRESS = 0x1000, CODE_BYTES = 256 };

static struct elf_file *open_image(void *image, enum companion_kind kind __attribute__((unused)),
				   const char *path __attribute__((unused)),
				   const struct build_id *id __attribute__((unused)))
{
	struct elf_file *file = NULL;

	error_free(elf_file_from_memory(*(const struct bytes *)image, "input", &file));
	return file;
}

/* Reads each text to its end, for the sanitizer to see. */
static void check_text(const char *text, size_t limit)
{
	if (text && strlen(text) > limit)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes image = { data, size };
	struct companion_finder finder = { open_image, &image };
	AUTO(elf_file) *file = open_image(&image, COMPANION_SHARED, NULL, NULL);
	AUTO(debug_info) *info = NULL;
	AUTO(error) *error = file ? debug_info_new(file, &finder, &info) : NULL;
	struct source_frame frames[MAX_SOURCE_FRAMES];

	for (uint64_t at = CODE_ADDRESS; info && at < CODE_ADDRESS + CODE_BYTES; at += 5) {
		size_t count = debug_info_find(info, at, SOURCE_CALLS, frames);

		for (size_t i = 0; i < count; i++) {
			check_text(frames[i].function, UINT32_MAX);
			check_text(frames[i].file, 4 * KIB);
		}
	}
	return 0;
}
