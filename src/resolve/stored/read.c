/* Reads the entries of the names section, and unpacks a DSO's entry on first use. */
#include "base/sort.h"
#include "dwarf/numbers.h"
#include "object/common/inflate.h"
#include "resolve/stored/entry.h"

struct stored_reader {
	struct cursor in;
	VEC(const char *) texts;
};

DEFINE_RELEASE(stored_reader, vec, texts)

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

	return build_id_from(bytes.data, bytes.size);
}

bool stored_read_entry(struct cursor *section, struct dso_key *key, struct stored_dso *out)
{
	struct cursor in = read_part(section);
	uint64_t kind = read_uleb(&in);

	*key = (struct dso_key){ .kind = MIN(kind, DSO_KINDS), .path = cursor_text(&in) };
	key->build_id = read_build_id(&in);
	for (size_t i = 0; i < COUNT_OF(key->words); i++)
		key->words[i] = read_uleb(&in);
	out->since = read_uleb(&in);
	out->build_id = read_build_id(&in);
	out->flags = read_uleb(&in);
	out->trouble = cursor_text(&in);
	out->body = read_part(&in);
	out->frame_tables = read_part(&in);
	out->layout = cursor_left(&in) ? read_part(&in) : in;
	return !in.overrun;
}

/* Bytes that an earlier call left in *bytes are used again. */
static MUST_USE struct error *unpack(struct cursor packed, uint8_t **bytes, struct cursor *out)
{
	uint64_t size = read_uleb(&packed);
	AUTO(error) *error =
		*bytes ? NULL : inflate_exactly(PACKING_ZSTD, cursor_rest(&packed), size, bytes);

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

static MUST_USE struct error *open_body(struct dso *dso, struct stored_reader *body)
{
	struct cursor in;

	TRY(unpack(dso->stored->body, &dso->unpacked->body_bytes, &in));
	for (uint64_t count = read_count(&in); count && !in.overrun; count--)
		TRY_ALLOC(vec_push(&body->texts, cursor_text(&in)));
	body->in = read_part(&in);
	return NULL;
}

static const char *read_reference(struct stored_reader *body)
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

static MUST_USE struct error *read_symbols(struct stored_reader *body, struct symtab *symbols)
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

static MUST_USE struct error *read_addresses(struct stored_reader *body,
					     struct stored_contents *contents)
{
	uint64_t offset = 0;

	for (uint64_t count = read_count(&body->in); count && !body->in.overrun; count--) {
		offset += read_uleb(&body->in);

		uint64_t frames = read_uleb(&body->in);
		if (frames > MAX_SOURCE_FRAMES || contents->frames.count > INT32_MAX)
			return damaged();

		struct stored_address address = { .offset = offset,
						  .first_frame = (uint32_t)contents->frames.count,
						  .frame_count = (uint32_t)frames };
		TRY_ALLOC(vec_push(&contents->addresses, address));
		for (; frames; frames--) {
			struct source_frame frame = { .function = read_reference(body) };

			frame.file = read_reference(body);
			frame.line = (uint32_t)read_uleb(&body->in);
			TRY_ALLOC(vec_push(&contents->frames, frame));
		}
	}
	return NULL;
}

/* Older recordings end before these. */
static void read_start_lines(struct cursor *in, struct stored_contents *contents)
{
	if (!cursor_left(in))
		return;

	struct cursor lines = cursor_split(in, read_uleb(in));
	vec_for_each(frame, &contents->frames)
		frame->start_line = (uint32_t)read_uleb(&lines);
}

static MUST_USE struct error *read_extents(struct cursor *in, struct symtab *extents)
{
	uint64_t start = 0;

	for (uint64_t count = read_count(in); count && !in->overrun; count--) {
		start += read_uleb(in);
		TRY_ALLOC(symtab_add(extents, start, read_uleb(in), "", MERIT_SIZED));
	}
	return symtab_finish(extents);
}

static MUST_USE struct error *read_twins(struct stored_reader *body, struct symtab *symbols)
{
	uint64_t start = 0;

	for (uint64_t count = read_count(&body->in); count && !body->in.overrun; count--) {
		start += read_uleb(&body->in);
		TRY_ALLOC(vec_push(&symbols->twins,
				   (struct symtab_twin){ start, read_reference(body) ?: "" }));
	}
	TRY_ALLOC(sort_by_first_word(symbols->twins.items, symbols->twins.count,
				     sizeof(struct symtab_twin)));
	return NULL;
}

static MUST_USE struct error *read_body(struct dso *dso, struct stored_contents *contents)
{
	SCOPED(stored_reader) body = { 0 };

	TRY(open_body(dso, &body));
	TRY(read_outline(&body.in, &dso->build_id, &contents->outline));
	TRY(read_symbols(&body, &contents->symbols));
	TRY(read_addresses(&body, contents));
	read_start_lines(&body.in, contents);
	contents->lists_extents = cursor_left(&body.in);
	if (contents->lists_extents) {
		TRY(read_extents(&body.in, &contents->extents));
		TRY(read_twins(&body, &contents->symbols));
	}
	return body.in.overrun ? damaged() : NULL;
}

/* NULL if nothing usable is stored. */
static inline struct stored_contents *contents_of(struct dso *dso)
{
	struct stored_contents *contents = dso->unpacked;

	if (!dso->stored || !cursor_left(&dso->stored->body))
		return NULL;
	if (once_begin(&contents->body_unpacked)) {
		contents->body_usable = !dso_fails(dso, read_body(dso, contents));
		once_end(&contents->body_unpacked);
	}
	return contents->body_usable ? contents : NULL;
}

static const struct stored_address *address_at(const struct stored_contents *contents,
					       uint64_t offset)
{
	const struct stored_address *addresses = contents->addresses.items;
	size_t before =
		count_up_to(addresses, contents->addresses.count, sizeof(*addresses), offset);

	return before && addresses[before - 1].offset == offset ? &addresses[before - 1] : NULL;
}

bool stored_symbol(struct dso *dso, uint64_t offset, struct symbol *out,
		   dso_symbol_finder *in_files)
{
	const struct stored_contents *contents = contents_of(dso);

	if (contents && symbol_in_table(&contents->symbols, offset, offset, out))
		return true;
	/* A recorder with the whole table knew best. Otherwise debug files may have come since. */
	if (contents && stored_has(dso, STORED_HAS_SYMTAB) && address_at(contents, offset))
		return false;
	return in_files(dso, offset, out);
}

static bool extent_in_tables(struct dso *dso, uint64_t offset, struct symbol *out)
{
	uint64_t address = dso_link_address(dso, offset);
	struct cfi_row row;
	struct symbol named;

	if (!dso_find_cfi(dso, address, &row))
		return false;

	uint64_t start = offset - (address - row.start), size = row.end - row.start;
	/* One entry may span named code too, as in the PLT. Those samples are shown there. */
	if (dso_symbol(dso, start, &named) || dso_symbol(dso, start + size - 1, &named))
		return false;
	*out = (struct symbol){ .start = start, .size = size };
	return true;
}

bool stored_extent(struct dso *dso, uint64_t offset, struct symbol *out)
{
	/* A JIT's entry has another layout, and its code no tables. */
	if (!dso->ops->cfi)
		return false;

	const struct stored_contents *contents = contents_of(dso);
	if (contents && symbol_in_table(&contents->extents, offset, offset, out)) {
		out->name = NULL;
		return true;
	}
	if (contents && contents->lists_extents && stored_has(dso, STORED_HAD_FILE) &&
	    address_at(contents, offset))
		return false;
	return extent_in_tables(dso, offset, out);
}

size_t stored_source(struct dso *dso, uint64_t offset, enum source_detail detail,
		     struct source_frame *out, dso_source_finder *in_files)
{
	struct stored_contents *contents = contents_of(dso);
	const struct stored_address *known = contents && stored_has(dso, STORED_HAS_SOURCE)
						     ? address_at(contents, offset)
						     : NULL;

	if (!known)
		return in_files(dso, offset, detail, out);
	/* What the recorder lacked may be there now. */
	if (stored_has(dso, STORED_SOURCE_PARTIAL)) {
		size_t count = in_files(dso, offset, detail, out);

		contents->used_partial_source = true;
		if (count >= known->frame_count)
			return count;
	}
	for (uint32_t i = 0; i < known->frame_count; i++)
		out[i] = contents->frames.items[known->first_frame + i];
	return known->frame_count;
}

struct elf_file *stored_outline(struct dso *dso)
{
	return contents_of(dso) ? dso->unpacked->outline : NULL;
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
					  struct stored_contents *contents)
{
	const struct elf_facts *facts = elf_file_facts(contents->outline);
	struct cursor in;

	TRY(unpack(stored->frame_tables, &contents->table_bytes, &in));
	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
		struct cfi_input *table = &contents->tables[kind];

		*table = (struct cfi_input){ .kind = kind,
					     .swapped = facts->swapped,
					     .is_32_bit = !facts->is_64_bit };
		table->frames_address = read_uleb(&in);
		table->frames = read_bytes(&in);
		table->index_address = read_uleb(&in);
		table->index = read_bytes(&in);
	}
	if (cursor_left(&in))
		TRY(read_code(&in, contents->outline));
	return in.overrun ? damaged() : NULL;
}

const struct cfi_input *stored_frame_table(struct dso *dso, enum cfi_kind kind)
{
	struct stored_contents *contents = dso->unpacked;

	if (!stored_outline(dso) || !cursor_left(&dso->stored->frame_tables))
		return NULL;
	if (once_begin(&contents->tables_unpacked)) {
		contents->tables_usable = !dso_fails(dso, read_tables(dso->stored, contents));
		once_end(&contents->tables_unpacked);
	}
	return contents->tables_usable ? &contents->tables[kind] : NULL;
}

static MUST_USE struct error *read_pieces(struct stored_reader *body, struct jit_code *code)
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

struct error *stored_read_pieces(struct dso *dso, struct jit_code *listed, struct jit_code *dumped)
{
	SCOPED(stored_reader) body = { 0 };

	if (!cursor_left(&dso->stored->body))
		return NULL;
	TRY(open_body(dso, &body));
	TRY(read_pieces(&body, listed));
	return read_pieces(&body, dumped);
}

void stored_contents_release(struct stored_contents *contents)
{
	free(contents->body_bytes);
	free(contents->table_bytes);
	elf_file_free(contents->outline);
	symtab_release(&contents->symbols);
	symtab_release(&contents->extents);
	vec_release(&contents->addresses);
	vec_release(&contents->frames);
}
