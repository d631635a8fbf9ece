/* Writes the names section. */
#include <zstd.h>

#include "base/sort.h"
#include "resolve/dso/excerpts.h"
#include "resolve/dso/internal.h"
#include "resolve/dso/names_format.h"
#include "resolve/dso/names_section.h"

enum { PACKING_LEVEL = 3 };

struct names_write_entry {
	struct dso *dso;
	VEC(uint64_t) offsets;
	struct buffer bytes;
};

struct names_write_writing {
	struct dsos *dsos;
	bool with_frame_tables;
	VEC(struct names_write_entry) entries;
};

/* One DSO's names, on their way to being packed. */
struct names_write_body {
	struct textset texts;
	struct buffer out;
};

static void names_write_writing_release(struct names_write_writing *writing)
{
	vec_for_each(entry, &writing->entries) {
		vec_release(&entry->offsets);
		buffer_release(&entry->bytes);
	}
	vec_release(&writing->entries);
}

static void names_write_body_release(struct names_write_body *body)
{
	textset_release(&body->texts);
	buffer_release(&body->out);
}

static void put_bytes(struct buffer *out, const void *bytes, size_t size)
{
	buffer_varint(out, size);
	if (bytes)
		buffer_add(out, bytes, size);
}

static void put_buffer(struct buffer *out, const struct buffer *part)
{
	put_bytes(out, part->data, part->size);
	out->failed |= part->failed;
}

static void put_packed(struct buffer *out, const struct buffer *plain)
{
	SCOPED(buffer) packed = { .failed = plain->failed };

	if (plain->size) {
		size_t bound = ZSTD_compressBound(plain->size);

		buffer_varint(&packed, plain->size);

		char *room = buffer_room(&packed, bound);
		size_t size =
			room ? ZSTD_compress(room, bound, plain->data, plain->size, PACKING_LEVEL)
			     : 0;
		if (ZSTD_isError(size))
			packed.failed = true;
		else
			packed.size += size;
	}
	put_buffer(out, &packed);
}

static void put_reference(struct names_write_body *body, const char *text)
{
	uint32_t number = text ? textset_add(&body->texts, text, strlen(text)) : 0;

	body->out.failed |= number == KEY_NONE;
	buffer_varint(&body->out, text ? (uint64_t)number + 1 : 0);
}

static void put_outline(struct buffer *out, const struct elf_file *file)
{
	if (!file) {
		buffer_varint(out, 0);
		return;
	}

	const struct elf_facts *facts = elf_file_facts(file);
	size_t count;
	const struct elf_segment *segments = elf_file_segments(file, &count);
	buffer_varint(out, OUTLINE_PRESENT | (facts->is_64_bit ? OUTLINE_64_BIT : 0) |
				   (facts->swapped != HOST_IS_BIG_ENDIAN ? OUTLINE_BIG_ENDIAN : 0));
	buffer_varint(out, facts->machine);
	buffer_varint(out, facts->type);
	buffer_varint(out, facts->entry);
	buffer_varint(out, count);
	for (size_t i = 0; i < count; i++) {
		buffer_varint(out, segments[i].offset);
		buffer_varint(out, segments[i].address);
		buffer_varint(out, segments[i].file_size);
		buffer_varint(out, segments[i].memory_size);
		buffer_varint(out, segments[i].executable);
	}
}

static void put_symbols(struct names_write_body *body, const struct names_write_entry *entry)
{
	AUTO_VEC(struct symbol) symbols = { 0 };
	uint64_t previous = 0;

	vec_for_each(offset, &entry->offsets) {
		struct symbol symbol;

		if (dso_symbol(entry->dso, *offset, &symbol) &&
		    !(symbols.count && vec_last(&symbols).start == symbol.start))
			body->out.failed |= !vec_push(&symbols, symbol);
	}
	buffer_varint(&body->out, symbols.count);
	vec_for_each(symbol, &symbols) {
		buffer_varint(&body->out, symbol->start - previous);
		buffer_varint(&body->out, symbol->size << 1 | symbol->is_label);
		put_reference(body, symbol->name);
		previous = symbol->start;
	}
}

static void put_addresses(struct names_write_body *body, const struct names_write_entry *entry,
			  bool with_source)
{
	uint64_t previous = 0;

	buffer_varint(&body->out, entry->offsets.count);
	vec_for_each(offset, &entry->offsets) {
		struct source_frame frames[MAX_SOURCE_FRAMES];
		size_t count =
			with_source ? dso_source(entry->dso, *offset, SOURCE_CALLS, frames) : 0;

		buffer_varint(&body->out, *offset - previous);
		buffer_varint(&body->out, count);
		for (size_t i = 0; i < count; i++) {
			put_reference(body, frames[i].function);
			put_reference(body, frames[i].file);
			buffer_varint(&body->out, frames[i].line);
		}
		previous = *offset;
	}
}

static bool was_sampled(const struct names_write_entry *entry, const struct jit_piece *piece)
{
	size_t before = count_up_to(entry->offsets.items, entry->offsets.count, sizeof(uint64_t),
				    piece->address + piece->size - 1);

	return before && entry->offsets.items[before - 1] >= piece->address;
}

static void put_pieces(struct names_write_body *body, const struct names_write_entry *entry,
		       const struct jit_code *code)
{
	size_t count = 0;

	vec_for_each(piece, &code->pieces)
		count += was_sampled(entry, piece);
	buffer_varint(&body->out, count);
	vec_for_each(piece, &code->pieces) {
		if (!was_sampled(entry, piece))
			continue;
		buffer_varint(&body->out, piece->since);
		buffer_varint(&body->out, piece->address);
		buffer_varint(&body->out, piece->size);
		put_reference(body, piece->name);
		buffer_varint(&body->out, piece->line_count);
		for (size_t i = 0; i < piece->line_count; i++) {
			buffer_varint(&body->out, piece->lines[i].offset);
			put_reference(body, piece->lines[i].file);
			buffer_varint(&body->out, piece->lines[i].line);
		}
	}
}

static uint64_t source_flags(const struct dso *dso)
{
	struct debug_gaps gaps = debug_info_gaps(dso->source);
	bool partial = gaps.missing_file || gaps.damaged || gaps.no_memory ||
		       elf_file_trouble(dso->source_file);

	return STORED_HAS_SOURCE | (partial ? STORED_SOURCE_PARTIAL : 0);
}

/* Returns the entry's flags. */
static uint64_t fill_body(struct names_write_body *body, const struct names_write_entry *entry)
{
	struct dso *dso = entry->dso;

	if (dso->jit) {
		const struct jit_names *jit = jit_names_of(dso);

		put_pieces(body, entry, &jit->listed);
		put_pieces(body, entry, &jit->dumped);
		return (jit->listed.pieces.count || jit->dumped.pieces.count ? STORED_HAD_FILE
									     : 0) |
		       (jit->dump.path && system_has(&dso->owner->system, "/proc/%d", jit->dump.pid)
				? STORED_DUMP_UNFINISHED
				: 0);
	}

	/* The kernel's debug information is too large to read while the user waits. */
	struct elf_file *file = dso_real_file(dso);
	bool with_source = file && dso_debug_info(dso);
	put_outline(&body->out, file);
	put_symbols(body, entry);
	put_addresses(body, entry, with_source);
	return (with_source ? source_flags(dso) : 0) | (file ? STORED_HAD_FILE : 0) |
	       ((file && dso->has_symtab) || (dso_in_kernel(dso) && dso->table) ? STORED_HAS_SYMTAB
										: 0);
}

static void put_frame_tables(struct buffer *out, struct dso *dso)
{
	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
		struct cfi_source source = { 0 };

		dso_cfi_source(dso, kind, &source);
		buffer_varint(out, source.frames_address);
		put_bytes(out, source.frames.data, source.frames.size);
		buffer_varint(out, source.index_address);
		put_bytes(out, source.index.data, source.index.size);
	}
}

static void put_code(struct buffer *out, const struct names_write_entry *entry)
{
	const struct elf_file *file = dso_real_file(entry->dso);
	size_t sections = MIN(elf_file_section_count(file), MOST_STORED_SECTIONS);
	SCOPED(excerpts) excerpts = { 0 };
	uint64_t previous = 0;

	buffer_varint(out, sections);
	for (size_t i = 0; i < sections; i++) {
		const struct elf_section_header *section = elf_file_section_header(file, i);

		buffer_terminated_text(out, section->name);
		buffer_varint(out, section->address);
		buffer_varint(out, section->size);
	}
	out->failed |=
		!excerpts_choose(file, entry->offsets.items, entry->offsets.count, &excerpts);
	buffer_varint(out, excerpts.list.count);
	vec_for_each(excerpt, &excerpts.list) {
		buffer_varint(out, excerpt->address - previous);
		put_bytes(out, excerpt->bytes.data, excerpt->bytes.size);
		previous = excerpt->address;
	}
}

static void put_key(struct buffer *out, const struct dso_key *key)
{
	buffer_varint(out, key->kind);
	buffer_terminated_text(out, key->path);
	put_bytes(out, key->build_id.bytes, key->build_id.size);
	for (size_t i = 0; i < COUNT_OF(key->words); i++)
		buffer_varint(out, key->words[i]);
}

static MUST_USE struct error *write_entry(void *context, size_t item,
					  unsigned worker __attribute__((unused)))
{
	const struct names_write_writing *writing = context;
	struct names_write_entry *entry = &writing->entries.items[item];
	struct dso *dso = entry->dso;
	SCOPED(names_write_body) body = { 0 };
	SCOPED(buffer) names = { 0 };
	SCOPED(buffer) tables = { 0 };
	struct build_id_record identity;
	uint64_t flags = 0;

	if (entry->offsets.count) {
		flags = fill_body(&body, entry);
		buffer_varint(&names, body.texts.texts.count);
		vec_for_each(text, &body.texts.texts)
			buffer_terminated_text(&names, text->text);
		put_buffer(&names, &body.out);
		if (writing->with_frame_tables && dso_real_file(dso)) {
			put_frame_tables(&tables, dso);
			put_code(&tables, entry);
		}
	}
	dso_build_id(dso, &identity);
	put_key(&entry->bytes, &dso->key);
	buffer_varint(&entry->bytes, dso->since);
	put_bytes(&entry->bytes, identity.build_id.bytes, identity.build_id.size);
	buffer_varint(&entry->bytes, flags);
	buffer_terminated_text(&entry->bytes, dso->trouble ?: "");
	put_packed(&entry->bytes, &names);
	put_packed(&entry->bytes, &tables);
	return NULL;
}

static MUST_USE struct error *prepare_entry(void *context, size_t item,
					    unsigned worker __attribute__((unused)))
{
	struct names_write_entry *entry =
		&((struct names_write_writing *)context)->entries.items[item];
	struct dso *dso = entry->dso;

	TRY_ALLOC(sort_distinct_words(entry->offsets.items, &entry->offsets.count));
	if (entry->offsets.count && dso->owner->origin.live)
		dso_check_file(dso);
	return NULL;
}

static MUST_USE struct error *plan_entries(struct names_write_writing *writing,
					   const struct sampled_address *addresses, size_t count)
{
	vec_for_each(dso, &writing->dsos->all)
		TRY_ALLOC(vec_push(&writing->entries, (struct names_write_entry){ .dso = *dso }));
	for (size_t i = 0; i < count && writing->entries.items; i++) {
		const struct dso *dso = addresses[i].dso;

		if (!dso || dso->key.kind == DSO_NAMELESS || dso->key.kind == DSO_KSYMBOL)
			continue;
		for (; dso; dso = dso->jit ? dso->jit->parent : NULL)
			TRY_ALLOC(vec_push(&writing->entries.items[dso->number].offsets,
					   addresses[i].offset));
	}
	return NULL;
}

/* The kernel comes last: its list may still be on its way. */
static MUST_USE struct error *write_in_turn(void *context, size_t item, unsigned worker)
{
	const struct names_write_writing *writing = context;

	return write_entry(context, writing->entries.count - 1 - item, worker);
}

struct error *names_section_write(struct dsos *dsos, const struct sampled_address *addresses,
				  size_t count, bool with_frame_tables, struct pool *pool,
				  struct buffer *out)
{
	SCOPED(names_write_writing)
	writing = { .dsos = dsos, .with_frame_tables = with_frame_tables };

	TRY(plan_entries(&writing, addresses, count));
	TRY(pool_run(pool, writing.entries.count, prepare_entry, &writing));
	TRY(pool_run(pool, writing.entries.count, write_in_turn, &writing));
	buffer_varint(out, NAMES_VERSION);
	buffer_varint(out, writing.entries.count);
	vec_for_each(entry, &writing.entries)
		put_buffer(out, &entry->bytes);
	TRY_ALLOC(!out->failed);
	return NULL;
}
