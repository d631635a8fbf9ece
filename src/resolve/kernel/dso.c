/* The operations of kernels and their modules. */
#include "base/text.h"
#include "object/kernel/running.h"
#include "resolve/elf/internal.h"
#include "resolve/kernel/internal.h"

/* Where ".ko" stands in a module's file name, which may go on with ".xz" or the like. */
static const char *module_suffix(const char *path)
{
	const char *suffix = strstr(text_basename(path), ".ko");

	return suffix && (!suffix[3] || suffix[3] == '.') ? suffix : NULL;
}

/* "/lib/modules/6.1/kernel/sound/snd-pcm.ko.xz" is "[snd_pcm]". */
static const char *module_name(struct arena *arena, const char *path)
{
	const char *name = text_basename(path), *suffix = module_suffix(path);

	if (!suffix)
		return path;

	char *label = arena_format(arena, "[%.*s]", (int)(suffix - name), name);
	for (char *dash = label; dash && (dash = strchr(dash, '-'));)
		*dash = '_';
	return label;
}

static bool recognize(const struct mmap_record *record, enum arch arch __attribute__((unused)),
		      struct dso_key *key, struct mapping *mapping)
{
	bool guest = record->mode == MODE_GUEST_KERNEL;

	if (!guest && record->mode != MODE_KERNEL)
		return false;
	key->build_id = record->build_id;
	key->guest_pid = guest ? (uint32_t)MAX(record->pid, ANY_GUEST) : 0;
	if (text_starts(key->path, "[kernel.") || text_starts(key->path, "[guest.kernel")) {
		key->kind = guest ? DSO_GUEST_KERNEL : DSO_KERNEL;
		key->start = record->file_offset;
		/* A kernel that hides its addresses is recorded with an empty map. */
		if (!record->length)
			mapping->end = UINT64_MAX;
	} else if (key->path[0] == '[' || module_suffix(key->path)) {
		key->kind = guest ? DSO_GUEST_MODULE : DSO_MODULE;
		key->start = record->start;
		key->size = record->length;
	}
	return true;
}

static MUST_USE struct error *init_image(struct dso *dso)
{
	struct kernel_dso *kernel = kernel_of(dso);
	struct kernel_lists *lists = dso->owner->kernel;

	/* In the record's path, the reference symbol follows the bracket. */
	dso->path = arena_format(&dso->arena, "%.*s]", (int)strcspn(dso->path, "]"), dso->path);
	TRY_ALLOC(dso->short_name = dso->path);
	if (!dso->key.build_id.size && !dso->stored)
		dso->build_id = kernel->in_guest ? dsos_listed_build_id(dso->owner, dso->path)
						 : lists->build_id;
	if (!kernel->in_guest)
		lists->build_id = dso->build_id;
	kernel->given_vmlinux = kernel->in_guest ? lists->guest_vmlinux : lists->vmlinux;
	return NULL;
}

static MUST_USE struct error *init(struct dso *dso)
{
	struct kernel_dso *kernel = kernel_of(dso);
	enum dso_kind kind = dso->key.kind;

	kernel->in_guest = kind == DSO_GUEST_KERNEL || kind == DSO_GUEST_MODULE;
	kernel->is_module = kind == DSO_MODULE || kind == DSO_GUEST_MODULE;
	if (kernel->in_guest)
		kernel->guest_list =
			guests_symbols(dsos_guests(dso->owner), (int32_t)dso->key.guest_pid);
	if (!kernel->is_module)
		return init_image(dso);
	kernel->kernel_build_id = dso->owner->kernel->build_id;
	TRY_ALLOC(dso->short_name = module_name(&dso->arena, dso->path));
	return NULL;
}

static void release(struct dso *dso)
{
	symtab_release(&kernel_of(dso)->symbols);
	elf_file_free(kernel_of(dso)->found_vmlinux);
}

static void complete_build_id(struct dso *dso, struct build_id_record *entry)
{
	entry->mode = kernel_of(dso)->in_guest ? MODE_GUEST_KERNEL : MODE_KERNEL;
	if (kernel_of(dso)->in_guest)
		entry->pid = (int32_t)dso->key.guest_pid;
	else if (!entry->build_id.size && kernel_seems_running(dso->owner))
		entry->build_id = kernel_running_build_id(dso);
}

static bool find_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	const struct kernel_dso *kernel = kernel_of(dso);

	if (kernel->given_vmlinux || kernel->guest_list ||
	    (!kernel->in_guest && dso->owner->options.kallsyms))
		return kernel_symbol_in_files(dso, offset, out);
	return stored_symbol(dso, offset, out, kernel_symbol_in_files);
}

/* No source lines are stored: the kernel's DWARF is too large to read while the recorder waits. */
static size_t find_source(struct dso *dso, uint64_t offset, enum source_detail detail,
			  struct source_frame *out)
{
	uint64_t *shift = &kernel_of(dso)->dwarf_shift;

	if (once_begin(&dso->dwarf_opened)) {
		struct elf_file *vmlinux = kernel_find_vmlinux(dso);

		if (vmlinux && kernel_vmlinux_shift(dso, vmlinux, shift))
			dso_open_dwarf(dso, vmlinux);
		once_end(&dso->dwarf_opened);
	}
	return dso->dwarf ? debug_info_find(dso->dwarf, offset + *shift, detail, out) : 0;
}

/* Memory shows the code as it is patched, but only until the next boot or a module's unloading. */
static bool code_in_memory(struct dso *dso, struct symbol symbol, struct arena *arena,
			   struct code_run *out)
{
	if (kernel_of(dso)->in_guest || !kernel_is_in_memory(dso))
		return false;

	uint8_t *bytes = arena_alloc(arena, symbol.size);
	*out = (struct code_run){ .address = symbol.start,
				  .bytes = { bytes, symbol.size },
				  .is_64_bit = true };
	return bytes &&
	       running_code(&dso->owner->system, symbol.start, bytes, symbol.size, &out->machine);
}

static MUST_USE struct error *no_kernel_image(const struct dso *dso)
{
	switch (dso->key.kind) {
	case DSO_KERNEL:
		return error_new(
			ERROR_NOT_FOUND,
			"No image of the recorded kernel was found, and /proc/kcore does not show it.\n"
			"Install the kernel's debug package (Debian: linux-image-RELEASE-dbg), or give --vmlinux FILE.");
	case DSO_MODULE:
		return error_new(
			ERROR_NOT_FOUND,
			"A module's code is read from /proc/kcore, which does not show it.\n"
			"Annotate as root on the recorded machine, while the module is still loaded.");
	case DSO_GUEST_KERNEL:
		return error_new(
			ERROR_NOT_FOUND,
			"A guest kernel's code is in its image.\nGive --guestvmlinux FILE.");
	default:
		return error_new(ERROR_UNSUPPORTED, "The code of a guest's modules is not read.");
	}
}

static MUST_USE struct error *read_code(struct dso *dso, struct symbol symbol, struct arena *arena,
					struct notes *notes, struct code_run *out)
{
	struct elf_file *image = kernel_find_vmlinux(dso);
	uint64_t shift = 0;

	if (image && kernel_vmlinux_shift(dso, image, &shift)) {
		notes_add(notes,
			  "the kernel's code is shown as %s has it\n"
			  "The kernel patches some instructions when it boots.",
			  elf_file_facts(image)->path);
		return code_in_file(image, symbol.start + shift, symbol.size, out);
	}
	if (dso->trouble && kernel_of(dso)->given_vmlinux)
		return error_new(ERROR_NOT_FOUND, "%s", dso->trouble);
	return code_in_memory(dso, symbol, arena, out) ? NULL : no_kernel_image(dso);
}

uint64_t kernel_relative_address(const struct dso *dso, uint64_t address)
{
	if (dso->ops != &kernel_dso_ops)
		return address;
	return dso->key.start && address >= dso->key.start ? address - dso->key.start : 0;
}

static uint64_t store(struct dso *dso, struct stored_writer *writer)
{
	stored_put_addresses(writer, NULL, false);
	return kernel_of(dso)->table ? STORED_HAS_SYMTAB : 0;
}

static const char *explain(const struct dso *dso)
{
	if (dso->key.kind == DSO_GUEST_KERNEL && kernel_of(dso)->table)
		return "They lie outside the symbols given. For modules, add --guestmodules FILE.\n"
		       "The files must come from the same boot of the guest as the recording.";
	if (kernel_of(dso)->table || stored_has(dso, STORED_HAS_SYMTAB))
		return NULL;
	return stored_trouble(dso) ?: dso->trouble;
}

const struct dso_ops kernel_dso_ops = {
	.state_size = sizeof(struct kernel_dso),
	.is_kernel = true,
	.recognize = recognize,
	.init = init,
	.explain = explain,
	.release = release,
	.symbol = find_symbol,
	.source = find_source,
	.build_id = complete_build_id,
	.code = read_code,
	.code_file = kernel_find_vmlinux,
	.store = store,
};
