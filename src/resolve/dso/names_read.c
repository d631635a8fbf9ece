/* Reads the names section: its list of DSOs at once, and a DSO's names on first use. */
#include "base/sort.h"
#include "dwarf/numbers.h"
#include "object/common/inflate.h"
#include "resolve/dso/internal.h"
#include "resolve/dso/names_format.h"

struct names_read_body {
	struct cursor in;
	VEC(const char *) texts;
};

static void names_read_body_release(struct names_read_body *body)
{
	vec_release(&body->texts);
}

static MUST_USE struct error *damaged(void)
{
	return error_new(ERROR_DAMAGED, "The names stored in the recording are damaged");
}

static struct cursor read_part(struct cursor *in)
{
	return cursor_split(in, read_uleb(in));
}

static struct bytes read_bytes(struct cursor *in)
{
	struct cursor part = read_part(in);

	return cursor_rest(&part);
}

static struct build_id read_build_id(struct cursor *in)
{
	struct bytes bytes = read_bytes(in);
	struct build_id id = { .size = (uint8_t)MIN(bytes.size, BUILD_ID_MAX) };

	memcpy(id.bytes, bytes.data, id.size);
	return id;
}

static MUST_USE struct error *read_entry(struct dsos *dsos, struct cursor *in)
{
	struct stored_dso *stored = arena_new(&dsos->arena, struct stored_dso);
	uint64_t kind = read_uleb(in);
	struct dso_key key = { .path = cursor_text(in) };
	struct lineage *lineage;

	TRY_ALLOC(stored);
	key.build_id = read_build_id(in);
	for (size_t i = 0; i < COUNT_OF(key.words); i++)
		key.words[i] = read_uleb(in);
	stored->since = read_uleb(in);
	stored->build_id = read_build_id(in);
	stored->flags = read_uleb(in);
	stored->trouble = cursor_text(in);
	stored->names = read_part(in);
	stored->frame_tables = read_part(in);
	if (in->overrun || kind >= DSO_KINDS)
		return NULL;
	key.kind = (enum dso_kind)kind;
	TRY(dsos_lineage(dsos, &key, &lineage));
	if (lineage->last_stored)
		lineage->last_stored->later = stored;
	else
		lineage->first_stored = stored;
	lineage->last_stored = stored;
	if (key.kind == DSO_KERNEL)
		dsos->kernel.is_stored =
			(stored->flags & STORED_HAS_SYMTAB) || !cursor_left(&stored->names);
	return NULL;
}

struct error *dsos_note_names(struct dsos *dsos, struct cursor section)
{
	uint64_t version = read_uleb(&section), count = read_uleb(&section);
	bool broken = section.overrun || !version;

	if (!broken && version > NAMES_VERSION) {
		notes_add(
			&dsos->notes,
			"the names stored in the recording were not used\n"
			"A newer tacho wrote them. Names come from the files on this machine instead.");
		return NULL;
	}
	for (; count && !broken; count--) {
		struct cursor entry = read_part(&section);

		TRY(read_entry(dsos, &entry));
		broken = entry.overrun;
	}
	if (broken)
		notes_add(
			&dsos->notes,
			"the names stored in the recording are damaged\n"
			"Those that could not be read come from the files on this machine instead.");
	return NULL;
}

static MUST_USE struct error *unpack(struct cursor packed, uint8_t **bytes, struct cursor *out)
{
	uint64_t size = read_uleb(&packed);
	AUTO(error) *error = inflate_exactly(PACKING_ZSTD, cursor_rest(&packed), size, bytes);

	if (error)
		return error->kind == ERROR_DAMAGED ? damaged() : TAKE(error);
	*out = cursor_over(*bytes, size, false);
	return NULL;
}

/* Checked first, so that a damaged count cannot keep a loop running. */
static uint64_t read_count(struct cursor *in)
{
	uint64_t count = read_uleb(in);

	if (count > cursor_left(in))
		cursor_fail(in);
	return in->overrun ? 0 : count;
}

static MUST_USE struct error *open_body(struct dso *dso, struct names_read_body *body)
{
	struct cursor in;

	TRY(unpack(dso->stored->names, &dso->from_section.bytes, &in));
	for (uint64_t count = read_count(&in); count && !in.overrun; count--)
		TRY_ALLOC(vec_push(&body->texts, cursor_text(&in)));
	body->in = read_part(&in);
	return NULL;
}

static const char *read_reference(struct names_read_body *body)
{
	uint64_t number = read_uleb(&body->in);

	if (number > body->texts.count)
		cursor_fail(&body->in);
	return number && number <= body->texts.count ? body->texts.items[number - 1] : NULL;
}

static MUST_USE struct error *read_outline(struct cursor *in, const struct build_id *id,
					   struct elf_file **out)
{
	AUTO_VEC(struct elf_segment) segments = { 0 };
	uint64_t flags = read_uleb(in);
	struct elf_facts facts = { .is_64_bit = flags & OUTLINE_64_BIT,
				   .swapped = !!(flags & OUTLINE_BIG_ENDIAN) != HOST_IS_BIG_ENDIAN,
				   .build_id = *id };

	if (!(flags & OUTLINE_PRESENT))
		return NULL;
	facts.machine = (uint16_t)read_uleb(in);
	facts.type = (uint16_t)read_uleb(in);
	facts.entry = read_uleb(in);
	for (uint64_t count = read_count(in); count && !in->overrun; count--) {
		struct elf_segment segment = { .offset = read_uleb(in) };

		segment.address = read_uleb(in);
		segment.file_size = read_uleb(in);
		segment.memory_size = read_uleb(in);
		segment.executable = read_uleb(in);
		TRY_ALLOC(vec_push(&segments, segment));
	}
	if (segments.count > UINT16_MAX)
		return damaged();
	return elf_file_describe(&facts, segments.items, segments.count, out);
}

static MUST_USE struct error *read_symbols(struct names_read_body *body, struct symtab *symbols)
{
	uint64_t start = 0;

	for (uint64_t count = read_count(&body->in); count && !body->in.overrun; count--) {
		start += read_uleb(&body->in);

		uint64_t size = read_uleb(&body->in);
		TRY_ALLOC(symtab_add(symbols, start, size >> 1, read_reference(body), MERIT_SIZED));
		vec_last(&symbols->entries).is_label = size & 1;
	}
	return symtab_finish(symbols);
}

static MUST_USE struct error *read_addresses(struct names_read_body *body,
					     struct stored_names *names)
{
	uint64_t offset = 0;

	for (uint64_t count = read_count(&body->in); count && !body->in.overrun; count--) {
		offset += read_uleb(&body->in);

		uint64_t frames = read_uleb(&body->in);
		if (frames > MAX_SOURCE_FRAMES || names->frames.count > INT32_MAX)
			return damaged();
		TRY_ALLOC(vec_push(&names->addresses,
				   (struct stored_address){ offset, (uint32_t)names->frames.count,
							    (uint32_t)frames }));
		for (; frames; frames--) {
			struct source_frame frame = { .function = read_reference(body) };

			frame.file = read_reference(body);
			frame.line = (uint32_t)read_uleb(&body->in);
			TRY_ALLOC(vec_push(&names->frames, frame));
		}
	}
	return NULL;
}

static MUST_USE struct error *read_names(struct dso *dso, struct stored_names *names)
{
	SCOPED(names_read_body) body = { 0 };

	TRY(open_body(dso, &body));
	TRY(read_outline(&body.in, &dso->build_id, &names->outline));
	TRY(read_symbols(&body, &names->symbols));
	TRY(read_addresses(&body, names));
	return body.in.overrun ? damaged() : NULL;
}

const struct stored_names *stored_names_of(struct dso *dso)
{
	struct stored_names *names = &dso->from_section;

	if (!dso->stored || !cursor_left(&dso->stored->names))
		return NULL;
	if (once_begin(&names->unpacked)) {
		names->usable = !dso_fails(dso, read_names(dso, names));
		once_end(&names->unpacked);
	}
	return names->usable ? names : NULL;
}

const struct stored_address *stored_address_at(const struct stored_names *names, uint64_t offset)
{
	const struct stored_address *addresses = names->addresses.items;
	size_t before = count_up_to(addresses, names->addresses.count, sizeof(*addresses), offset);

	return before && addresses[before - 1].offset == offset ? &addresses[before - 1] : NULL;
}

static MUST_USE struct error *read_code(struct cursor *in, struct elf_file *outline)
{
	AUTO_VEC(struct elf_section_header) sections = { 0 };
	AUTO_VEC(struct elf_excerpt) excerpts = { 0 };
	uint64_t address = 0, count = read_count(in);

	if (count > MOST_STORED_SECTIONS)
		return damaged();
	for (; count && !in->overrun; count--) {
		struct elf_section_header section = { .name = cursor_text(in) };

		section.address = read_uleb(in);
		section.size = read_uleb(in);
		TRY_ALLOC(vec_push(&sections, section));
	}
	for (count = read_count(in); count && !in->overrun; count--) {
		address += read_uleb(in);
		TRY_ALLOC(vec_push(&excerpts, (struct elf_excerpt){ address, read_bytes(in) }));
	}
	if (in->overrun)
		return damaged();
	return elf_file_furnish(outline, sections.items, sections.count, excerpts.items,
				excerpts.count);
}

static MUST_USE struct error *read_tables(const struct stored_dso *stored,
					  struct stored_names *names)
{
	const struct elf_facts *facts = elf_file_facts(names->outline);
	struct cursor in;

	TRY(unpack(stored->frame_tables, &names->table_bytes, &in));
	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
		struct cfi_source *table = &names->tables[kind];

		*table = (struct cfi_source){ .kind = kind,
					      .swapped = facts->swapped,
					      .is_32_bit = !facts->is_64_bit };
		table->frames_address = read_uleb(&in);
		table->frames = read_bytes(&in);
		table->index_address = read_uleb(&in);
		table->index = read_bytes(&in);
	}
	if (cursor_left(&in))
		TRY(read_code(&in, names->outline));
	return in.overrun ? damaged() : NULL;
}

const struct cfi_source *stored_table_of(struct dso *dso, enum cfi_kind kind)
{
	struct stored_names *names = &dso->from_section;

	if (!stored_names_of(dso) || !names->outline || !cursor_left(&dso->stored->frame_tables))
		return NULL;
	if (once_begin(&names->tables_unpacked)) {
		names->tables_usable = !dso_fails(dso, read_tables(dso->stored, names));
		once_end(&names->tables_unpacked);
	}
	return names->tables_usable ? &names->tables[kind] : NULL;
}

static MUST_USE struct error *read_pieces(struct names_read_body *body, struct jit_code *code)
{
	struct cursor *in = &body->in;

	for (uint64_t count = read_count(in); count && !in->overrun; count--) {
		struct jit_piece piece = { .since = read_uleb(in) };

		piece.address = read_uleb(in);
		piece.size = read_uleb(in);
		piece.name = read_reference(body) ?: "";
		piece.line_count = read_count(in);

		struct jit_line *lines =
			arena_array(&code->arena, piece.line_count, sizeof(*lines));
		TRY_ALLOC(piece.lines = lines);
		for (size_t i = 0; i < piece.line_count; i++) {
			lines[i].offset = read_uleb(in);
			lines[i].file = read_reference(body);
			lines[i].line = (uint32_t)read_uleb(in);
		}
		if (!in->overrun)
			TRY(jit_code_add(code, piece));
	}
	return in->overrun ? damaged() : NULL;
}

struct error *stored_jit_read(struct dso *dso)
{
	SCOPED(names_read_body) body = { 0 };

	if (!cursor_left(&dso->stored->names))
		return NULL;
	TRY(open_body(dso, &body));
	TRY(read_pieces(&body, &dso->jit->listed));
	return read_pieces(&body, &dso->jit->dumped);
}

void stored_names_release(struct stored_names *names)
{
	free(names->bytes);
	free(names->table_bytes);
	elf_file_free(names->outline);
	symtab_release(&names->symbols);
	vec_release(&names->addresses);
	vec_release(&names->frames);
}
