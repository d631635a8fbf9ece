/*
 * name_offsets FILE: for each hexadecimal file offset on standard input, prints the link address,
 * the distance into the symbol and its name, or "-" for both. It asks the file, and then a names
 * section made from it, and fails if the two differ.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/text.h"
#include "resolve/dso/dsos.h"
#include "resolve/stored/section.h"

static struct error *open_dso(const char *path, const struct buffer *section, struct dsos **dsos,
			      struct mapping *out)
{
	struct symbol_options sources = { .symfs = section ? "/proc" : NULL };
	struct mmap_record record = {
		.length = BIT(40), .mode = MODE_USER, .executable = true, .path = path
	};

	TRY(dsos_new(&sources, &(struct recording_origin){ 0 }, dsos));
	if (section)
		TRY(dsos_note_names_section(*dsos,
					    cursor_over(section->data, section->size, false)));
	return dsos_map(*dsos, &record, 0, out);
}

static void describe(struct buffer *out, struct dso *dso, uint64_t offset)
{
	struct symbol symbol;

	buffer_printf(out, "%" PRIx64, dso_link_address(dso, offset));
	if (dso_symbol(dso, offset, &symbol))
		buffer_printf(out, " %" PRIx64 " %s\n", offset - symbol.start, symbol.name);
	else
		buffer_text(out, " - -\n");
}

static struct error *run(const char *path)
{
	AUTO_VEC(struct sampled_address) addresses = { 0 };
	SCOPED(buffer) section = { 0 };
	SCOPED(buffer) from_file = { 0 };
	SCOPED(buffer) from_section = { 0 };
	AUTO(pool) *pool = pool_new(1);
	AUTO(dsos) *writer = NULL;
	AUTO(dsos) *reader = NULL;
	struct mapping real, stored;
	char line[64];

	TRY_ALLOC(pool);
	TRY(open_dso(path, NULL, &writer, &real));
	while (fgets(line, sizeof(line), stdin))
		TRY_ALLOC(vec_push(&addresses,
				   (struct sampled_address){ real.dso, strtoull(line, NULL, 16) }));
	TRY(names_section_write(writer, addresses.items, addresses.count, true, pool, &section));
	TRY(open_dso(path, &section, &reader, &stored));
	vec_for_each(address, &addresses) {
		describe(&from_file, real.dso, address->offset);
		describe(&from_section, stored.dso, address->offset);
	}
	if (!text_equal(buffer_as_text(&from_file), buffer_as_text(&from_section)))
		return error_new(ERROR_DAMAGED, "the names section answers differently");
	return buffer_write(&from_file, STDOUT_FILENO, "standard output");
}

int main(int argc, char **argv)
{
	AUTO(error) *error = argc == 2 ? run(argv[1]) : error_new(ERROR_USAGE, "needs one file");

	if (error)
		fprintf(stderr, "name_offsets: %s\n", error->text);
	return error ? 1 : 0;
}
