/* Writes the names section: an entry for each DSO, whose kind fills it in. */
#include <zstd.h>

#include "base/sort.h"
#include "resolve/stored/entry.h"
#include "resolve/stored/excerpts.h"
#include "resolve/stored/section.h"

enum { PACKING_LEVEL = 3 };

struct section_entry {
	VEC(uint64_t) offsets;
	struct buffer bytes;
};

struct section_writer {
	struct dsos *dsos;
	bool with_frame_tables;
	VEC(struct section_entry) entries; /* by the number of a DSO */
};

static void section_writer_release(struct section_writer *section)
{
	vec_for_each(entry, &section->entries) {
		vec_release(&entry->offsets);
		buffer_release(&entry->bytes);
	}
	vec_release(&section->entries);
}

static void stored_writer_release(struct stored_writer *writer)
{
	textset_release(&writer->texts);
	buffer_release(&writer->body);
	buffer_release(&writer->tables);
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

static void put_reference(struct stored_writer *writer, const char *text)
{
	uint32_t number = text ? textset_add(&writer->texts, text, strlen(text)) : 0;

	writer->body.failed |= number == KEY_NONE;
	buffer_varint(&writer->body, text ? (uint64_t)number + 1 : 0);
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

struct sampled_functions {
	VEC(struct symbol) named, unnamed;
	size_t twin_count;
};

static void sampled_functions_release(struct sampled_functions *functions)
{
	vec_release(&functions->named);
	vec_release(&functions->unnamed);
}

static bool find_functions(const struct stored_writer *writer, struct sampled_functions *out)
{
	struct symbol symbol, extent = { 0 };

	for (size_t at = 0; at < writer->offset_count; at++) {
		uint64_t offset = writer->offsets[at];

		if (!dso_symbol(writer->dso, offset, &symbol)) {
			if (offset - extent.start >= extent.size &&
			    stored_extent(writer->dso, offset, &extent) &&
			    !vec_push(&out->unnamed, extent))
				return false;
		} else if (!out->named.count || vec_last(&out->named).start != symbol.start) {
			out->twin_count += symbol.twin_count;
			if (!vec_push(&out->named, symbol))
				return false;
		}
	}
	return true;
}

static void put_symbols(struct stored_writer *writer, const struct sampled_functions *functions)
{
	uint64_t previous = 0;

	buffer_varint(&writer->body, functions->named.count);
	vec_for_each(symbol, &functions->named) {
		buffer_varint(&writer->body, symbol->start - previous);
		buffer_varint(&writer->body, symbol->size << 1 | symbol->is_label);
		put_reference(writer, symbol->name);
		previous = symbol->start;
	}
}

static void put_extents(struct stored_writer *writer, const struct sampled_functions *functions)
{
	uint64_t previous = 0;

	buffer_varint(&writer->body, functions->unnamed.count);
	vec_for_each(extent, &functions->unnamed) {
		buffer_varint(&writer->body, extent->start - previous);
		buffer_varint(&writer->body, extent->size);
		previous = extent->start;
	}
}

static void put_twins(struct stored_writer *writer, const struct sampled_functions *functions)
{
	uint64_t previous = 0;

	buffer_varint(&writer->body, functions->twin_count);
	vec_for_each(symbol, &functions->named)
		for (uint32_t i = 0; i < symbol->twin_count; i++) {
			buffer_varint(&writer->body, symbol->start - previous);
			put_reference(writer, symbol->twins[i].name);
			previous = symbol->start;
		}
}

static void put_source(struct stored_writer *writer, bool with_source)
{
	SCOPED(buffer) start_lines = { 0 };
	uint64_t previous = 0;

	buffer_varint(&writer->body, writer->offset_count);
	for (size_t at = 0; at < writer->offset_count; at++) {
		struct source_frame frames[MAX_SOURCE_FRAMES];
		size_t count = with_source ? dso_source(writer->dso, writer->offsets[at],
							SOURCE_CALLS, frames)
					   : 0;

		buffer_varint(&writer->body, writer->offsets[at] - previous);
		buffer_varint(&writer->body, count);
		for (size_t i = 0; i < count; i++) {
			put_reference(writer, frames[i].function);
			put_reference(writer, frames[i].file);
			buffer_varint(&writer->body, frames[i].line);
			buffer_varint(&start_lines, frames[i].start_line);
		}
		previous = writer->offsets[at];
	}
	put_buffer(&writer->body, &start_lines);
}

static bool was_sampled(const struct stored_writer *writer, const struct jit_piece *piece)
{
	size_t before = count_up_to(writer->offsets, writer->offset_count, sizeof(uint64_t),
				    piece->address + piece->size - 1);

	return before && writer->offsets[before - 1] >= piece->address;
}

void stored_put_pieces(struct stored_writer *writer, const struct jit_code *code)
{
	size_t count = 0;

	vec_for_each(piece, &code->pieces)
		count += was_sampled(writer, piece);
	buffer_varint(&writer->body, count);
	vec_for_each(piece, &code->pieces) {
		if (!was_sampled(writer, piece))
			continue;
		buffer_varint(&writer->body, piece->since);
		buffer_varint(&writer->body, piece->address);
		buffer_varint(&writer->body, piece->size);
		put_reference(writer, piece->name);
		buffer_varint(&writer->body, piece->line_count);
		for (size_t i = 0; i < piece->line_count; i++) {
			buffer_varint(&writer->body, piece->lines[i].offset);
			put_reference(writer, piece->lines[i].file);
			buffer_varint(&writer->body, piece->lines[i].line);
		}
	}
}

uint64_t stored_put_addresses(struct stored_writer *writer, const struct elf_file *file,
			      bool with_source)
{
	uint64_t flags = file ? STORED_HAD_FILE : 0;
	SCOPED(sampled_functions) functions = { 0 };

	writer->body.failed |= !find_functions(writer, &functions);
	put_outline(&writer->body, file);
	put_symbols(writer, &functions);
	put_source(writer, with_source);
	put_extents(writer, &functions);
	put_twins(writer, &functions);
	if (!with_source)
		return flags;
	if (!writer->dso->dwarf)
		return flags | STORED_HAS_SOURCE;

	struct debug_gaps gaps = debug_info_gaps(writer->dso->dwarf);
	bool partial = gaps.missing_file || gaps.damaged || gaps.no_memory ||
		       elf_file_trouble(writer->dso->dwarf_file);
	return flags | STORED_HAS_SOURCE | (partial ? STORED_SOURCE_PARTIAL : 0);
}

static void put_code(struct stored_writer *writer, const struct elf_file *file)
{
	struct buffer *out = &writer->tables;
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
	out->failed |= !excerpts_choose(writer->dso, file, writer->offsets, writer->offset_count,
					&excerpts);
	buffer_varint(out, excerpts.list.count);
	vec_for_each(excerpt, &excerpts.list) {
		buffer_varint(out, excerpt->address - previous);
		put_bytes(out, excerpt->bytes.data, excerpt->bytes.size);
		previous = excerpt->address;
	}
}

void stored_put_frame_tables(struct stored_writer *writer, const struct elf_file *file,
			     const struct cfi_input tables[CFI_KINDS])
{
	for (const struct cfi_input *table = tables; table < tables + CFI_KINDS; table++) {
		buffer_varint(&writer->tables, table->frames_address);
		put_bytes(&writer->tables, table->frames.data, table->frames.size);
		buffer_varint(&writer->tables, table->index_address);
		put_bytes(&writer->tables, table->index.data, table->index.size);
	}
	put_code(writer, file);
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
	const struct section_writer *section = context;
	/* Backwards, so that the kernel comes last: its symbols may still be on their way. */
	struct dso *dso = section->dsos->all.items[section->entries.count - 1 - item];
	struct section_entry *entry = &section->entries.items[dso->number];

	TRY_ALLOC(sort_distinct_words(entry->offsets.items, &entry->offsets.count));

	SCOPED(stored_writer)
	writer = { .dso = dso,
		   .offsets = entry->offsets.items,
		   .offset_count = entry->offsets.count,
		   .wants_frame_tables = section->with_frame_tables };
	SCOPED(buffer) body = { 0 };
	struct build_id_record identity;
	uint64_t flags = 0;
	if (writer.offset_count) {
		flags = dso->ops->store(dso, &writer);
		buffer_varint(&body, writer.texts.texts.count);
		vec_for_each(text, &writer.texts.texts)
			buffer_terminated_text(&body, text->text);
		put_buffer(&body, &writer.body);
	}
	/* What was not read for lack of memory would be stored as missing from the file. */
	TRY_ALLOC(!dso->lacked_memory);
	dso_build_id(dso, &identity);
	put_key(&entry->bytes, &dso->key);
	buffer_varint(&entry->bytes, dso->since);
	put_bytes(&entry->bytes, identity.build_id.bytes, identity.build_id.size);
	buffer_varint(&entry->bytes, flags);
	buffer_terminated_text(&entry->bytes, dso->trouble ?: "");
	put_packed(&entry->bytes, &body);
	put_packed(&entry->bytes, &writer.tables);

	SCOPED(buffer) layout = { 0 };
	if (dso->ops->store_layout)
		dso->ops->store_layout(dso, &layout);
	put_buffer(&entry->bytes, &layout);
	return NULL;
}

struct error *names_section_write(struct dsos *dsos, const struct sampled_address *addresses,
				  size_t count, bool with_frame_tables, struct pool *pool,
				  struct buffer *out)
{
	SCOPED(section_writer) section = { .dsos = dsos, .with_frame_tables = with_frame_tables };

	while (section.entries.count < dsos->all.count)
		TRY_ALLOC(vec_add(&section.entries));
	for (size_t i = 0; i < count && section.entries.items; i++)
		for (const struct dso *dso = addresses[i].dso; dso && dso->ops->store;
		     dso = dso->parent)
			TRY_ALLOC(vec_push(&section.entries.items[dso->number].offsets,
					   addresses[i].offset));
	TRY(pool_run(pool, section.entries.count, write_entry, &section));
	buffer_varint(out, NAMES_SECTION_VERSION);
	buffer_varint(out, section.entries.count);
	vec_for_each(entry, &section.entries)
		put_buffer(out, &entry->bytes);
	TRY_ALLOC(!out->failed);
	return NULL;
}
