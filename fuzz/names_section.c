/*
 * The names section. Compression would hide most of it from the fuzzer, so the input is tried as a
 * whole section, and also as the unpacked names and tables of a file and of a JIT.
 */
#include "fuzz.h"

#include <zstd.h>

#include "resolve/dso/dsos.h"
#include "resolve/stored/entry.h"

static void ask(struct dso *dso, uint64_t offset)
{
	struct source_frame frames[MAX_SOURCE_FRAMES];
	struct symbol symbol;

	offset = dso_generated_offset(dso, offset, offset);
	if (dso_symbol(dso, offset, &symbol) &&
	    (!symbol.name || offset - symbol.start >= symbol.size))
		abort();
	dso_source(dso, offset, SOURCE_CALLS, frames);
	dso_link_address(dso, offset);
	dso_cfi(dso, offset % CFI_KINDS);
}

static void try_section(struct cursor section, const struct stored_dso *stand_in)
{
	static const char *const paths[] = { "/absent", "//anon" };
	struct symbol_options sources = { .symfs = "/proc" };
	AUTO(dsos) *dsos = NULL;
	SCOPED(notes) notes = { 0 };

	error_free(dsos_new(&sources, &(struct recording_origin){ 0 }, &dsos));
	if (!dsos)
		return;
	error_free(dsos_note_names_section(dsos, section));
	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct mmap_record record = {
			.length = 4096, .mode = MODE_USER, .executable = true, .path = paths[i]
		};
		struct mapping mapping = { 0 };

		error_free(dsos_map(dsos, &record, 1, &mapping));
		if (mapping.dso && stand_in)
			mapping.dso->stored = stand_in;
		for (uint64_t offset = 0; mapping.dso && offset < 64; offset += 3)
			ask(mapping.dso, offset);
	}
	dsos_explain(dsos, &notes);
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
	try_section(cursor_over(NULL, 0, false), &(struct stored_dso){ .flags = UINT64_MAX,
								       .trouble = "",
								       .body = body,
								       .frame_tables = body });
	return 0;
}
