#include "resolve/dso/code.h"

#include <inttypes.h>

#include "object/kernel/running.h"
#include "resolve/dso/internal.h"

#define LARGEST_FUNCTION (16 * MIB)

bool dso_find_cfi(struct dso *dso, uint64_t address, struct cfi_row *out)
{
	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
		const struct cfi *cfi = dso_cfi(dso, kind);

		if (cfi && cfi_find(cfi, address, out))
			return true;
	}
	return false;
}

bool dso_unnamed_function(struct dso *dso, uint64_t offset, struct arena *arena, struct symbol *out)
{
	uint64_t address = dso_link_address(dso, offset);
	struct cfi_row row;
	struct symbol named;

	if (!dso_is_elf(dso) || !dso_find_cfi(dso, address, &row))
		return false;

	uint64_t start = offset - (address - row.start), size = row.end - row.start;
	/* One entry may span named code too, as in the PLT. Those samples are shown there. */
	if (dso_symbol(dso, start, &named) || dso_symbol(dso, start + size - 1, &named))
		return false;
	*out = (struct symbol){ .name = arena_format(arena, "[unnamed 0x%" PRIx64 "]", row.start),
				.start = start,
				.size = size };
	return out->name;
}

static MUST_USE struct error *code_in_file(const struct elf_file *file, uint64_t address,
					   uint64_t size, struct code_run *out)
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

bool dso_was_overwritten(const struct dso *dso)
{
	return dso->overwritten || live_file_changed(dso);
}

static MUST_USE struct error *user_code(struct dso *dso, struct symbol symbol, struct notes *notes,
					struct code_run *out)
{
	const struct elf_file *file = dso_real_file(dso);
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

/* Memory shows the code as it is patched, but only until the next boot or a module's unloading. */
static bool code_in_memory(struct dso *dso, struct symbol symbol, struct arena *arena,
			   struct code_run *out)
{
	const struct dsos *dsos = dso->owner;
	enum dso_kind kind = dso->key.kind;

	if ((kind != DSO_KERNEL && kind != DSO_MODULE) || !kernel_is_in_memory(dso))
		return false;

	uint8_t *bytes = arena_alloc(arena, symbol.size);
	*out = (struct code_run){ .address = symbol.start,
				  .bytes = { bytes, symbol.size },
				  .is_64_bit = true };
	return bytes &&
	       running_code(&dsos->system, symbol.start, bytes, symbol.size, &out->machine);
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

static MUST_USE struct error *kernel_code(struct dso *dso, struct symbol symbol,
					  struct arena *arena, struct notes *notes,
					  struct code_run *out)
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
	if (dso->trouble && kernel_given_vmlinux(dso))
		return error_new(ERROR_NOT_FOUND, "%s", dso->trouble);
	return code_in_memory(dso, symbol, arena, out) ? NULL : no_kernel_image(dso);
}

struct error *dso_code(struct dso *dso, struct symbol symbol, struct arena *arena,
		       struct notes *notes, struct code_run *out)
{
	if (!symbol.size || symbol.size > LARGEST_FUNCTION)
		return error_new(ERROR_LIMIT, "Its size is unknown, or over %zu MiB.",
				 LARGEST_FUNCTION / MIB);
	if (dso_in_kernel(dso))
		return kernel_code(dso, symbol, arena, notes, out);
	if (dso_is_elf(dso))
		return user_code(dso, symbol, notes, out);
	if (dso->jit)
		return error_new(
			ERROR_UNSUPPORTED,
			"It was generated while the program ran.\n"
			"If the runtime writes a jitdump (node --perf-prof), run \"tacho inject --jit\" and annotate its output.");
	return error_new(ERROR_UNSUPPORTED, "The kernel generated it, and kept no copy.");
}

bool dso_code_offset(struct dso *dso, struct symbol symbol, const struct code_run *code,
		     uint64_t address, uint64_t *offset)
{
	*offset = symbol.start + (address - code->address);
	if (dso_in_kernel(dso) || elf_file_offset_of(dso->file, address, offset))
		return true;

	size_t count;
	const struct elf_segment *last = elf_file_segments(dso->file, &count);
	last += count - 1;
	*offset = address - last->address + last->offset;
	return elf_file_is_zero_filled(dso->file, *offset);
}

struct timespec dso_built_by(struct dso *dso)
{
	const struct recording_origin *origin = &dso->owner->origin;
	const struct elf_file *file =
		dso_in_kernel(dso) ? kernel_find_vmlinux(dso) : dso_real_file(dso);
	struct stat status;

	/* A copy in a cache is younger than the build, and may be younger than the recording. */
	if (file && stat(elf_file_facts(file)->path, &status) == 0 &&
	    !changed_after_recording(dso->owner, status.st_mtim))
		return status.st_mtim;
	return (struct timespec){ origin->made_at, origin->made_at_ns ?: NS_PER_SECOND - 1 };
}

const char *dso_source_root(const struct dso *dso)
{
	return dso->owner->sources.symfs ?: dso->root;
}
