#include "resolve/probe/markers.h"

#include <fnmatch.h>

#include "base/text.h"
#include "events/nearest.h"

enum { NOTE_STAPSDT = 3, NOTE_ALIGNMENT = 4 };

struct sdt_reader sdt_reader_of(struct elf_file *file)
{
	return (struct sdt_reader){
		.notes = elf_file_cursor(file, elf_file_section(file, ".note.stapsdt").bytes),
		.base = elf_file_section(file, ".stapsdt.base").address,
		.is_64_bit = elf_file_facts(file)->is_64_bit,
	};
}

static struct cursor split_padded(struct cursor *in, uint32_t size)
{
	struct cursor part = cursor_split(in, size);

	cursor_skip(in, MIN(-size % NOTE_ALIGNMENT, cursor_left(in)));
	return part;
}

bool sdt_read(struct sdt_reader *reader, struct sdt_marker *out)
{
	for (struct cursor *in = &reader->notes; cursor_left(in);) {
		uint32_t owner_size = cursor_u32(in), size = cursor_u32(in), type = cursor_u32(in);
		struct cursor owner = split_padded(in, owner_size), body = split_padded(in, size);

		if (type != NOTE_STAPSDT || !text_equal(cursor_text(&owner), "stapsdt"))
			continue;

		uint64_t address = cursor_elf_word(&body, reader->is_64_bit);
		uint64_t base = cursor_elf_word(&body, reader->is_64_bit);
		uint64_t semaphore = cursor_elf_word(&body, reader->is_64_bit);
		uint64_t moved = reader->base && base ? reader->base - base : 0;

		out->address = address + moved;
		out->semaphore = semaphore ? semaphore + moved : 0;
		out->provider = cursor_text(&body);
		out->name = cursor_text(&body);
		out->arguments = cursor_text(&body);
		return !body.overrun;
	}
	return false;
}

bool sdt_read_argument(const char **arguments, struct sdt_argument *out)
{
	const char *at = *arguments + strspn(*arguments, " "), *size = at + (*at == '-');

	*out = (struct sdt_argument){ 0 };
	if (!*at)
		return false;
	if (*size && strchr("1248", *size) && (size[1] == '@' || text_starts(size + 1, "f@"))) {
		out->size = (uint8_t)(*size - '0');
		out->is_signed = *at == '-';
		out->is_float = size[1] == 'f';
		at = strchr(size, '@') + 1;
	}

	/* Arm's operands hold spaces: "[sp, 12]". */
	size_t length = *at == '[' ? strcspn(at, "]") : 0;
	length += strcspn(at + length, " ");
	out->operand = (struct bytes){ (const uint8_t *)at, length };
	*arguments = at + length;
	return true;
}

bool sdt_file_has(const char *path, const char *wanted)
{
	AUTO(elf_file) *file = NULL;
	struct sdt_marker marker;

	error_free(elf_file_open(path, &file));
	if (!file)
		return false;
	for (struct sdt_reader reader = sdt_reader_of(file); sdt_read(&reader, &marker);) {
		AUTO_FREE char *name = text_format("%s:%s", marker.provider, marker.name);

		/* Without memory, the closer look that follows will say so. */
		if (!name || fnmatch(wanted, name, 0) == 0)
			return true;
	}
	return false;
}

struct error *sdt_find_sites(const struct probe_file *file, const char *wanted,
			     struct probe_sites *out)
{
	struct sdt_reader reader = sdt_reader_of(file->elf);
	struct nearest nearest = { .typed = wanted };
	size_t count = 0;

	for (struct sdt_marker marker; sdt_read(&reader, &marker); count++) {
		struct probe_site site = {
			.address = marker.address,
			.kind = SITE_MARKER,
			.arguments = marker.arguments,
			.name = arena_format(&out->names, "%s:%s", marker.provider, marker.name),
		};

		TRY_ALLOC(site.name);
		nearest_offer(&nearest, site.name);
		if (fnmatch(wanted, site.name, 0) != 0)
			continue;
		if (marker.semaphore &&
		    (!elf_file_offset_of(file->elf, marker.semaphore, &site.semaphore) ||
		     site.semaphore > UINT32_MAX))
			return error_new(ERROR_UNSUPPORTED,
					 "the kernel cannot reach the semaphore of %s in %s",
					 site.name, file->path);
		TRY_ALLOC(probe_sites_add(out, file, site));
	}
	probe_sites_finish(out);
	if (out->list.count)
		return NULL;
	if (!count)
		return error_new(ERROR_NOT_FOUND, "%s has no static markers", file->path);
	return nearest_explain(
		&nearest, error_new(ERROR_NOT_FOUND, "%s has no marker '%s'", file->path, wanted));
}
