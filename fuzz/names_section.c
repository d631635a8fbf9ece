/*
 * The names section. Compression would hide most of it from the fuzzer, so the input is tried as a
 * whole section, and also as the unpacked names and tables of a file and of a JIT.
 */
#include "fuzz.h"

#include <zstd.h>

#include "resolve/dso/internal.h"
#include "resolve/dso/names_section.h"

static void ask(struct object *object, uint64_t offset)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct symbol symbol;

	offset = object_generated_offset(object, offset, offset);
	if (object_symbol(object, offset, &symbol) &&
	    (!symbol.name || offset - symbol.start >= symbol.size))
		abort();
	object_source(object, offset, SOURCE_CALLS, frames);
	object_link_address(object, offset);
	object_cfi(object, offset % CFI_KINDS);
}

static void try_section(struct cursor section, const struct stored_object *stand_in)
{
	static const char *const paths[] = { "/absent", "//anon" };
	struct name_sources sources = { .symfs = "/proc" };
	AUTO(objects) *objects = NULL;
	SCOPED(notes) notes = { 0 };

	error_free(objects_new(&sources, &(struct recording_origin){ 0 }, &objects));
	if (!objects)
		return;
	error_free(objects_note_names(objects, section));
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct mmap_record record = {
			.length = 4096, .mode = MODE_USER, .executable = true, .path = paths[i]
		};
		struct mapping mapping = { 0 };

		error_free(objects_map(objects, &record, 1, &mapping));
		if (mapping.object && stand_in)
			mapping.object->stored = stand_in;
		for (uint64_t offset = 0; mapping.object && offset < 64; offset += 3)
			ask(mapping.object, offset);
	}
	objects_explain(objects, &notes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	enum { LONGEST = 1 << 14 }; /* its size takes two bytes */
	uint8_t packed[2 + ZSTD_COMPRESSBOUND(LONGEST)] = { (uint8_t)(size | 0x80),
							    (uint8_t)(size >> 7) };

	try_section(cursor_over(data, size, false), NULL);
	if (size >= LONGEST)
		return 0;

	struct cursor body = cursor_over(
		packed, 2 + ZSTD_compress(packed + 2, sizeof(packed) - 2, data, size, 1), false);
	try_section(cursor_over(NULL, 0, false), &(struct stored_object){ .flags = UINT64_MAX,
									  .trouble = "",
									  .names = body,
									  .frame_tables = body });
	return 0;
}
