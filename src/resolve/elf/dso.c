/* The operations of programs, libraries and the vdso. */
#include "base/text.h"
#include "resolve/elf/internal.h"
#include "resolve/stored/entry.h"

/* perf lists the build-id of a 32-bit process's vdso under this path. */
#define COMPAT_VDSO_PATH "[vdso32]"

static bool recognize(const struct mmap_record *record, enum arch arch, struct dso_key *key,
		      struct mapping *mapping)
{
	if (text_equal(record->path, "[vdso]")) {
		bool compat =
			record->start <= UINT32_MAX && (arch == ARCH_X86_64 || arch == ARCH_ARM64);

		key->kind = compat ? DSO_COMPAT_VDSO : DSO_VDSO;
		mapping->bias = record->start;
	} else if (record->path[0] == '/' && record->path[1] != '/') {
		key->kind = DSO_FILE;
		key->device = (uint64_t)record->device_major << 32 | record->device_minor;
		key->inode = record->inode;
		key->generation = record->inode_generation;
		mapping->bias = record->start - record->file_offset;
	} else {
		return false;
	}
	key->build_id = record->build_id;
	return true;
}

static MUST_USE struct error *init(struct dso *dso)
{
	if (dso->key.kind == DSO_COMPAT_VDSO && !dso->key.build_id.size && !dso->stored)
		dso->build_id = dsos_listed_build_id(dso->owner, COMPAT_VDSO_PATH);
	return NULL;
}

static MUST_USE struct error *note_mapping(struct dso *dso, const struct mmap_record *record,
					   uint64_t time)
{
	struct elf_dso *elf = elf_of(dso);
	struct mapped_by *first = &elf->first_mapping;
	struct mapped_by mapping = { .pid = record->pid,
				     .tid = record->tid,
				     .start = record->start,
				     .end = record->start + record->length,
				     .path = first->path };

	if (!first->path) {
		size_t length = strlen(record->path);

		length -= text_ends(record->path, " (deleted)") ? strlen(" (deleted)") : 0;
		TRY_ALLOC(mapping.path = arena_copy(&dso->arena, record->path, length));
		*first = mapping;
	}
	if (record->executable && !elf->code_length && !once_done(&elf->file_sought)) {
		elf->code_offset = record->file_offset;
		elf->code_length = record->length;
		if (!dso->owner->origin.live)
			TRY(other_file_detect(dso));
	}
	if (dso->owner->origin.live && record->executable && !elf->file && !elf->is_other_file)
		live_hold_file(dso, &mapping, time);
	return NULL;
}

static bool is_outdated(struct dso *dso, const struct mmap_record *record __attribute__((unused)))
{
	return dso->owner->origin.live && !dso->key.build_id.size && dso_was_overwritten(dso);
}

static void release(struct dso *dso)
{
	struct elf_dso *elf = elf_of(dso);

	if (dso->owner->origin.live && dso->key.kind == DSO_FILE && elf->file) {
		dso->owner->files_held--;
		if (elf->copied)
			dso->owner->copy_budget += elf_file_facts(elf->file)->image.size;
	}
	for (size_t i = 0; i < CFI_KINDS; i++)
		if (elf->cfi[i])
			cfi_free(elf->cfi[i]);
	symtab_release(&elf->symbols);
	symtab_release(&elf->stubs);
	zip_members_release(&elf->members);
	elf_file_free(elf->mini_debug_file);
	elf_file_free(elf->debug_file);
	elf_file_free(elf->file);
}

static void complete_build_id(struct dso *dso, struct build_id_record *entry)
{
	if (dso->key.kind == DSO_COMPAT_VDSO)
		entry->path = COMPAT_VDSO_PATH;
	if (!entry->build_id.size && elf_dso_file(dso))
		entry->build_id = elf_file_facts(elf_of(dso)->file)->build_id;
}

/* Enough of the file to turn offsets into addresses. */
static struct elf_file *outline_of(struct dso *dso)
{
	return stored_outline(dso) ?: elf_dso_file(dso);
}

static uint64_t link_address(struct dso *dso, uint64_t offset)
{
	const struct elf_file *file = outline_of(dso);
	uint64_t address;

	return file && elf_file_address_of(file, offset, &address) ? address : offset;
}

bool dso_is_zero_filled(struct dso *dso, uint64_t offset)
{
	const struct elf_file *file = dso->key.kind == DSO_FILE ? outline_of(dso) : NULL;

	return file && elf_file_is_zero_filled(file, offset);
}

bool dso_has_code_for(struct dso *dso, uint64_t offset, uint64_t length)
{
	enum { LARGEST_PAGE = 64 * KIB };
	const struct elf_file *file = dso->key.kind == DSO_FILE ? outline_of(dso) : NULL;
	size_t count = 0;
	const struct elf_segment *segments = file ? elf_file_segments(file, &count) : NULL;

	for (size_t i = 0; i < count; i++) {
		uint64_t start = segments[i].offset, end = start + segments[i].file_size;

		if (segments[i].executable && offset < end && offset + length > start &&
		    offset + LARGEST_PAGE > start && offset + length < end + LARGEST_PAGE)
			return true;
	}
	return false;
}

static bool find_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	return stored_symbol(dso, offset, out, elf_dso_symbol_in_files);
}

static struct elf_file *file_with(struct dso *dso, const char *section)
{
	struct elf_file *file = elf_dso_file(dso);

	if (file && !elf_file_has_section(file, section))
		file = elf_dso_debug_file(dso);
	return file && elf_file_has_section(file, section) ? file : NULL;
}

static struct debug_info *dwarf_of(struct dso *dso)
{
	if (!elf_dso_file(dso))
		return NULL;
	if (once_begin(&dso->dwarf_opened)) {
		dso_open_dwarf(dso, file_with(dso, ".debug_info"));
		once_end(&dso->dwarf_opened);
	}
	return dso->dwarf;
}

static bool has_source(struct dso *dso)
{
	return dwarf_of(dso) || dso_go_table(dso);
}

struct elf_file *dso_debug_file(struct dso *dso)
{
	return dso->ops == &elf_dso_ops ? elf_dso_debug_file(dso) : NULL;
}

struct debug_info *dso_debug_info(struct dso *dso)
{
	return dso->ops == &elf_dso_ops ? dwarf_of(dso) : NULL;
}

static size_t source_in_files(struct dso *dso, uint64_t offset, enum source_detail detail,
			      struct source_frame *out)
{
	uint64_t address;

	if (!has_source(dso) || !elf_file_address_of(elf_of(dso)->file, offset, &address))
		return 0;

	size_t count = dwarf_of(dso) ? debug_info_find(dso->dwarf, address, detail, out) : 0;
	return count || !dso_go_table(dso) ? count
					   : go_source_at(dso_go_table(dso), address, detail, out);
}

static size_t find_source(struct dso *dso, uint64_t offset, enum source_detail detail,
			  struct source_frame *out)
{
	return stored_source(dso, offset, detail, out, source_in_files);
}

static struct elf_file *file_to_unwind_by(struct dso *dso)
{
	return stored_frame_table(dso, CFI_EH_FRAME) ? stored_outline(dso) : elf_dso_file(dso);
}

/* It is empty if the DSO's files have no such table. */
static struct cfi_input frame_table_in_files(struct dso *dso, enum cfi_kind kind)
{
	struct elf_file *file =
		kind == CFI_EH_FRAME ? elf_dso_file(dso) : file_with(dso, ".debug_frame");

	if (!file)
		return (struct cfi_input){ 0 };

	struct elf_section frames =
		elf_file_section(file, kind == CFI_EH_FRAME ? ".eh_frame" : ".debug_frame");
	struct elf_section index = kind == CFI_EH_FRAME ? elf_file_section(file, ".eh_frame_hdr")
							: (struct elf_section){ 0 };
	return (struct cfi_input){ .kind = kind,
				   .swapped = elf_file_facts(file)->swapped,
				   .is_32_bit = !elf_file_facts(file)->is_64_bit,
				   .frames = frames.bytes,
				   .frames_address = frames.address,
				   .index = index.bytes,
				   .index_address = index.address };
}

static const struct cfi *find_cfi(struct dso *dso, enum cfi_kind kind)
{
	struct elf_dso *elf = elf_of(dso);

	if (!file_to_unwind_by(dso))
		return NULL;
	if (once_begin(&elf->cfi_made[kind])) {
		const struct cfi_input *stored = stored_frame_table(dso, kind);
		struct cfi_input table = stored ? *stored : frame_table_in_files(dso, kind);

		if (table.frames.size)
			dso_fails(dso, cfi_new(&table, &elf->cfi[kind]));
		once_end(&elf->cfi_made[kind]);
	}
	return elf->cfi[kind];
}

struct error *code_in_file(const struct elf_file *file, uint64_t address, uint64_t size,
			   struct code_run *out)
{
	const struct elf_facts *facts = elf_file_facts(file);
	struct bytes loaded = elf_file_loaded_at(file, address);

	if (facts->swapped)
		return error_new(ERROR_UNSUPPORTED, "Its byte order is not this machine's.");
	if (!loaded.size)
		return error_new(
			ERROR_NOT_FOUND,
			"%s describes the code, but does not hold it.\n"
			"Add the program itself by \"tacho buildid-cache -a FILE\", or use --symfs.",
			facts->path);
	*out = (struct code_run){ .address = address,
				  .bytes = { loaded.data, MIN(size, loaded.size) },
				  .machine = facts->machine,
				  .is_64_bit = facts->is_64_bit };
	return NULL;
}

static MUST_USE struct error *read_code(struct dso *dso, struct symbol symbol,
					struct arena *arena __attribute__((unused)),
					struct notes *notes, struct code_run *out)
{
	const struct elf_file *file = elf_dso_file(dso);
	uint64_t address = 0;

	if (dso_was_overwritten(dso))
		return error_new(ERROR_NOT_FOUND, "The file was overwritten after it was mapped.");
	if (!file)
		return error_new(ERROR_NOT_FOUND, "%s", dso->trouble ?: "Its file is missing.");
	if (!elf_file_address_of(file, symbol.start, &address))
		return error_new(ERROR_DAMAGED, "It lies outside the file's segments.");
	if (elf_file_facts(file)->machine == EM_ARM)
		notes_add(notes,
			  "32-bit Arm code is read as A32\nFor Thumb code, give -M force-thumb.");
	return code_in_file(file, address, symbol.size, out);
}

static uint64_t store(struct dso *dso, struct stored_writer *writer)
{
	if (dso->owner->origin.live)
		dso_check_file(dso);

	struct elf_file *file = elf_dso_file(dso);
	uint64_t flags = stored_put_addresses(writer, file, has_source(dso));
	if (file && writer->wants_frame_tables) {
		struct cfi_input tables[CFI_KINDS];

		for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++)
			tables[kind] = frame_table_in_files(dso, kind);
		stored_put_frame_tables(writer, file, tables);
	}
	return flags | (file && elf_of(dso)->has_symtab ? STORED_HAS_SYMTAB : 0);
}

const struct dso_ops elf_dso_ops = {
	.state_size = sizeof(struct elf_dso),
	.recognize = recognize,
	.init = init,
	.note_mapping = note_mapping,
	.is_outdated = is_outdated,
	.explain = elf_dso_explain,
	.add_doubts = elf_dsos_add_doubts,
	.release = release,
	.symbol = find_symbol,
	.source = find_source,
	.link_address = link_address,
	.file = file_to_unwind_by,
	.cfi = find_cfi,
	.build_id = complete_build_id,
	.code = read_code,
	.code_file = elf_dso_file,
	.store = store,
	.store_layout = other_file_store,
};
