#include "resolve/dso/code.h"

#include <inttypes.h>

#include "object/kernel/running.h"
#include "resolve/dso/internal.h"

#define LARGEST_FUNCTION (16 * MIB)

bool object_find_cfi(struct object *object, uint64_t address, struct cfi_row *out)
{
	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++) {
		const struct cfi *cfi = object_cfi(object, kind);

		if (cfi && cfi_find(cfi, address, out))
			return true;
	}
	return false;
}

bool object_unnamed_function(struct object *object, uint64_t offset, struct arena *arena,
			     struct symbol *out)
{
	uint64_t address = object_link_address(object, offset);
	struct cfi_row row;
	struct symbol named;

	if (!object_is_elf(object) || !object_find_cfi(object, address, &row))
		return false;

	uint64_t start = offset - (address - row.start), size = row.end - row.start;
	/* One entry may span named code too, as in the PLT. Those samples are shown there. */
	if (object_symbol(object, start, &named) || object_symbol(object, start + size - 1, &named))
		return false;
	*out = (struct symbol){ arena_format(arena, "[unnamed 0x%" PRIx64 "]", row.start), start,
				size };
	return out->name;
}

static struct error *code_in_file(const struct elf_file *file, uint64_t address, uint64_t size,
				  struct code *out)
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
	*out = (struct code){
		address, { loaded.data, MIN(size, loaded.size) }, facts->machine, facts->is_64_bit
	};
	return NULL;
}

bool object_was_overwritten(const struct object *object)
{
	return object->overwritten || live_file_changed(object);
}

static struct error *user_code(struct object *object, struct symbol symbol, struct notes *notes,
			       struct code *out)
{
	const struct elf_file *file = object_real_file(object);
	uint64_t address = 0;

	if (object_was_overwritten(object))
		return error_new(ERROR_NOT_FOUND, "The file was overwritten after it was mapped.");
	if (!file)
		return error_new(ERROR_NOT_FOUND, "%s", object->trouble ?: "Its file is missing.");
	if (!elf_file_address_of(file, symbol.start, &address))
		return error_new(ERROR_DAMAGED, "It lies outside the file's segments.");
	if (elf_file_facts(file)->machine == EM_ARM)
		notes_add(notes,
			  "32-bit Arm code is read as A32\nFor Thumb code, give -M force-thumb.");
	return code_in_file(file, address, symbol.size, out);
}

/* Memory shows the code as it is patched, but only until the next boot or a module's unloading. */
static bool code_in_memory(struct object *object, struct symbol symbol, struct arena *arena,
			   struct code *out)
{
	const struct objects *objects = object->owner;
	enum object_kind kind = object->key.kind;

	if ((kind != OBJECT_KERNEL && kind != OBJECT_MODULE) || !kernel_is_in_memory(object))
		return false;

	uint8_t *bytes = arena_alloc(arena, symbol.size);
	*out = (struct code){ symbol.start, { bytes, symbol.size }, .is_64_bit = true };
	return bytes &&
	       running_code(&objects->system, symbol.start, bytes, symbol.size, &out->machine);
}

static struct error *no_kernel_image(const struct object *object)
{
	switch (object->key.kind) {
	case OBJECT_KERNEL:
		return error_new(
			ERROR_NOT_FOUND,
			"No image of the recorded kernel was found, and /proc/kcore does not show it.\n"
			"Install the kernel's debug package (Debian: linux-image-RELEASE-dbg), or give --vmlinux FILE.");
	case OBJECT_MODULE:
		return error_new(
			ERROR_NOT_FOUND,
			"A module's code is read from /proc/kcore, which does not show it.\n"
			"Annotate as root on the recorded machine, while the module is still loaded.");
	case OBJECT_GUEST_KERNEL:
		return error_new(
			ERROR_NOT_FOUND,
			"A guest kernel's code is in its image.\nGive --guestvmlinux FILE.");
	default:
		return error_new(ERROR_UNSUPPORTED, "The code of a guest's modules is not read.");
	}
}

static struct error *kernel_code(struct object *object, struct symbol symbol, struct arena *arena,
				 struct notes *notes, struct code *out)
{
	struct elf_file *image = kernel_find_vmlinux(object);
	uint64_t shift = 0;

	if (image && kernel_vmlinux_shift(object, image, &shift)) {
		notes_add(notes,
			  "the kernel's code is shown as %s has it\n"
			  "The kernel patches some instructions when it boots.",
			  elf_file_facts(image)->path);
		return code_in_file(image, symbol.start + shift, symbol.size, out);
	}
	if (object->trouble && kernel_given_vmlinux(object))
		return error_new(ERROR_NOT_FOUND, "%s", object->trouble);
	return code_in_memory(object, symbol, arena, out) ? NULL : no_kernel_image(object);
}

struct error *object_code(struct object *object, struct symbol symbol, struct arena *arena,
			  struct notes *notes, struct code *out)
{
	if (!symbol.size || symbol.size > LARGEST_FUNCTION)
		return error_new(ERROR_LIMIT, "Its size is unknown, or over %zu MiB.",
				 LARGEST_FUNCTION / MIB);
	if (object_in_kernel(object))
		return kernel_code(object, symbol, arena, notes, out);
	if (object_is_elf(object))
		return user_code(object, symbol, notes, out);
	if (object->jit)
		return error_new(
			ERROR_UNSUPPORTED,
			"It was generated while the program ran.\n"
			"If the runtime writes a jitdump (node --perf-prof), run \"tacho inject --jit\" and annotate its output.");
	return error_new(ERROR_UNSUPPORTED, "The kernel generated it, and kept no copy.");
}

bool object_code_offset(struct object *object, struct symbol symbol, const struct code *code,
			uint64_t address, uint64_t *offset)
{
	*offset = symbol.start + (address - code->address);
	if (object_in_kernel(object) || elf_file_offset_of(object->file, address, offset))
		return true;

	size_t count;
	const struct elf_segment *last = elf_file_segments(object->file, &count);
	last += count - 1;
	*offset = address - last->address + last->offset;
	return elf_file_is_zero_filled(object->file, *offset);
}

struct timespec object_built_by(struct object *object)
{
	const struct recording_origin *origin = &object->owner->origin;
	const struct elf_file *file =
		object_in_kernel(object) ? kernel_find_vmlinux(object) : object_real_file(object);
	struct stat status;

	/* A copy in a cache is younger than the build, and may be younger than the recording. */
	if (file && stat(elf_file_facts(file)->path, &status) == 0 &&
	    !changed_after_recording(object->owner, status.st_mtim))
		return status.st_mtim;
	return (struct timespec){ origin->made_at, origin->made_at_ns ?: NS_PER_SECOND - 1 };
}

const char *object_source_root(const struct object *object)
{
	return object->owner->sources.symfs ?: object->root;
}
