/* The questions about one DSO. The names section answers first, and then the DSO's files. */
#include "base/text.h"
#include "resolve/dso/internal.h"

uint32_t dso_number(const struct dso *dso)
{
	return dso->number;
}

const char *dso_path(const struct dso *dso)
{
	return dso->path;
}

const char *dso_short_name(const struct dso *dso)
{
	return dso->short_name;
}

void dso_set_trouble(struct dso *dso, const char *format, ...)
{
	char *text = dso->trouble ? NULL : TEXT_FROM_ARGUMENTS(format), *none = NULL;

	if (text && !atomic_compare_exchange_strong(&dso->trouble, &none, text))
		free(text);
}

bool dso_fails(struct dso *dso, struct error *error)
{
	if (!error)
		return false;
	dso_set_trouble(dso, "%s.", error->text);
	dso->damaged = true;
	error_free(error);
	return true;
}

void dso_free(struct dso *dso)
{
	for (size_t i = 0; i < CFI_KINDS; i++)
		if (dso->cfi[i])
			cfi_free(dso->cfi[i]);
	if (dso->source)
		debug_info_free(dso->source);
	if (dso->jit)
		jit_names_release(dso->jit);
	symtab_release(&dso->symbols);
	symtab_release(&dso->stubs);
	stored_names_release(&dso->from_section);
	elf_file_free(dso->mini_debug_file);
	elf_file_free(dso->debug_file);
	elf_file_free(dso->file);
	free(dso->trouble);
	arena_release(&dso->arena);
	free(dso);
}

bool dso_build_id(struct dso *dso, struct build_id_record *out)
{
	enum dso_kind kind = dso->key.kind;
	bool guest = dso_in_guest(dso);

	*out = (struct build_id_record){
		.pid = guest ? (int32_t)dso->key.guest_pid : -1,
		.mode = guest		     ? MODE_GUEST_KERNEL
			: dso_in_kernel(dso) ? MODE_KERNEL
					     : MODE_USER,
		.build_id = dso->build_id,
		.path = kind == DSO_COMPAT_VDSO ? "[vdso32]" : dso->path,
	};
	if (!out->build_id.size && dso_real_file(dso))
		out->build_id = elf_file_facts(dso->file)->build_id;
	else if (!out->build_id.size && out->mode == MODE_KERNEL &&
		 kernel_seems_running(dso->owner))
		out->build_id = kernel_running_build_id(dso);
	return out->build_id.size;
}

/* Enough of the file to turn offsets into addresses. */
static struct elf_file *outline_of(struct dso *dso)
{
	const struct stored_names *stored = dso_is_elf(dso) ? stored_names_of(dso) : NULL;

	return stored && stored->outline ? stored->outline : dso_real_file(dso);
}

uint64_t dso_link_address(struct dso *dso, uint64_t offset)
{
	if (dso->jit)
		return jit_address(dso, offset);

	const struct elf_file *file = outline_of(dso);
	uint64_t address;
	return file && elf_file_address_of(file, offset, &address) ? address : offset;
}

bool dso_is_nameless(const struct dso *dso)
{
	return dso->key.kind == DSO_NAMELESS;
}

bool dso_is_zero_filled(struct dso *dso, uint64_t offset)
{
	const struct elf_file *file = dso->key.kind == DSO_FILE ? outline_of(dso) : NULL;

	return file && elf_file_is_zero_filled(file, offset);
}

static struct elf_file *file_with(struct dso *dso, const char *section)
{
	struct elf_file *file = dso_real_file(dso);

	if (file && !elf_file_has_section(file, section))
		file = dso_debug_file(dso);
	return file && elf_file_has_section(file, section) ? file : NULL;
}

static MUST_USE struct error *open_source(struct dso *dso)
{
	struct companion_finder finder = dso_companion_finder(dso);
	struct elf_file *file =
		dso_in_kernel(dso) ? kernel_find_vmlinux(dso) : file_with(dso, ".debug_info");

	if (!file || (dso_in_kernel(dso) && !kernel_vmlinux_shift(dso, file, &dso->source_shift)))
		return NULL;
	dso->source_file = file;
	return debug_info_new(file, &finder, &dso->source);
}

struct debug_info *dso_debug_info(struct dso *dso)
{
	if (!dso_in_kernel(dso) && !dso_real_file(dso))
		return NULL;
	if (once_begin(&dso->source_opened)) {
		dso_fails(dso, open_source(dso));
		once_end(&dso->source_opened);
	}
	return dso->source;
}

static size_t source_from_files(struct dso *dso, uint64_t offset, enum source_detail detail,
				struct source_frame *out)
{
	struct debug_info *info = dso_debug_info(dso);
	uint64_t address = offset + (info ? dso->source_shift : 0);

	if (!info || (!dso_in_kernel(dso) && !elf_file_address_of(dso->file, offset, &address)))
		return 0;
	return debug_info_find(info, address, detail, out);
}

size_t dso_source(struct dso *dso, uint64_t offset, enum source_detail detail,
		  struct source_frame out[MAX_SOURCE_FRAMES])
{
	if (dso->jit)
		return jit_source(dso, offset, out);

	const struct stored_names *stored = stored_names_of(dso);
	const struct stored_address *known = stored && (dso->stored->flags & STORED_HAS_SOURCE)
						     ? stored_address_at(stored, offset)
						     : NULL;
	if (!known)
		return source_from_files(dso, offset, detail, out);
	/* What the recorder lacked may be there now. */
	if (dso->stored->flags & STORED_SOURCE_PARTIAL) {
		size_t count = source_from_files(dso, offset, detail, out);

		dso->used_partial_source = true;
		if (count >= known->frame_count)
			return count;
	}
	for (uint32_t i = 0; i < known->frame_count; i++)
		out[i] = stored->frames.items[known->first_frame + i];
	return known->frame_count;
}

struct elf_file *dso_file(struct dso *dso)
{
	return dso_is_elf(dso) && stored_table_of(dso, CFI_EH_FRAME) ? outline_of(dso)
								     : dso_real_file(dso);
}

bool dso_cfi_source(struct dso *dso, enum cfi_kind kind, struct cfi_source *out)
{
	struct elf_file *file =
		kind == CFI_EH_FRAME ? dso_real_file(dso) : file_with(dso, ".debug_frame");

	if (!file)
		return false;

	struct elf_section frames =
		elf_file_section(file, kind == CFI_EH_FRAME ? ".eh_frame" : ".debug_frame");
	struct elf_section index = kind == CFI_EH_FRAME ? elf_file_section(file, ".eh_frame_hdr")
							: (struct elf_section){ 0 };
	*out = (struct cfi_source){ .kind = kind,
				    .swapped = elf_file_facts(file)->swapped,
				    .is_32_bit = !elf_file_facts(file)->is_64_bit,
				    .frames = frames.bytes,
				    .frames_address = frames.address,
				    .index = index.bytes,
				    .index_address = index.address };
	return frames.bytes.size;
}

const struct cfi *dso_cfi(struct dso *dso, enum cfi_kind kind)
{
	if (!dso_file(dso))
		return NULL;
	if (once_begin(&dso->cfi_made[kind])) {
		const struct cfi_source *stored = stored_table_of(dso, kind);
		struct cfi_source source;

		if (stored ? stored->frames.size : dso_cfi_source(dso, kind, &source))
			dso_fails(dso, cfi_new(stored ?: &source, &dso->cfi[kind]));
		once_end(&dso->cfi_made[kind]);
	}
	return dso->cfi[kind];
}
