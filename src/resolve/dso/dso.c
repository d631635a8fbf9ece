/* The questions about one object. The names section answers first, and then the object's files. */
#include "base/text.h"
#include "resolve/dso/internal.h"

uint32_t object_number(const struct object *object)
{
	return object->number;
}

const char *object_path(const struct object *object)
{
	return object->path;
}

const char *object_short_name(const struct object *object)
{
	return object->short_name;
}

void object_set_trouble(struct object *object, const char *format, ...)
{
	char *text = object->trouble ? NULL : TEXT_FROM_ARGUMENTS(format), *none = NULL;

	if (text && !atomic_compare_exchange_strong(&object->trouble, &none, text))
		free(text);
}

bool object_fails(struct object *object, struct error *error)
{
	if (!error)
		return false;
	object_set_trouble(object, "%s.", error->text);
	object->damaged = true;
	error_free(error);
	return true;
}

void object_free(struct object *object)
{
	for (size_t i = 0; i < CFI_KINDS; i++)
		if (object->cfi[i])
			cfi_free(object->cfi[i]);
	if (object->source)
		debug_info_free(object->source);
	if (object->jit)
		jit_names_release(object->jit);
	symtab_release(&object->symbols);
	symtab_release(&object->stubs);
	stored_names_release(&object->from_section);
	elf_file_free(object->mini_debug_file);
	elf_file_free(object->debug_file);
	elf_file_free(object->file);
	free(object->trouble);
	arena_release(&object->arena);
	free(object);
}

bool object_build_id(struct object *object, struct build_id_record *out)
{
	enum object_kind kind = object->key.kind;
	bool guest = object_in_guest(object);

	*out = (struct build_id_record){
		.pid = guest ? (int32_t)object->key.guest_pid : -1,
		.mode = guest			   ? MODE_GUEST_KERNEL
			: object_in_kernel(object) ? MODE_KERNEL
						   : MODE_USER,
		.build_id = object->build_id,
		.path = kind == OBJECT_COMPAT_VDSO ? "[vdso32]" : object->path,
	};
	if (!out->build_id.size && object_real_file(object))
		out->build_id = elf_file_facts(object->file)->build_id;
	else if (!out->build_id.size && out->mode == MODE_KERNEL &&
		 kernel_seems_running(object->owner))
		out->build_id = kernel_running_build_id(object);
	return out->build_id.size;
}

/* Enough of the file to turn offsets into addresses. */
static struct elf_file *outline_of(struct object *object)
{
	const struct stored_names *stored = object_is_elf(object) ? stored_names_of(object) : NULL;

	return stored && stored->outline ? stored->outline : object_real_file(object);
}

uint64_t object_link_address(struct object *object, uint64_t offset)
{
	if (object->jit)
		return jit_address(object, offset);

	const struct elf_file *file = outline_of(object);
	uint64_t address;
	return file && elf_file_address_of(file, offset, &address) ? address : offset;
}

bool object_is_nameless(const struct object *object)
{
	return object->key.kind == OBJECT_NAMELESS;
}

bool object_is_zero_filled(struct object *object, uint64_t offset)
{
	const struct elf_file *file = object->key.kind == OBJECT_FILE ? outline_of(object) : NULL;

	return file && elf_file_is_zero_filled(file, offset);
}

static struct elf_file *file_with(struct object *object, const char *section)
{
	struct elf_file *file = object_real_file(object);

	if (file && !elf_file_has_section(file, section))
		file = object_debug_file(object);
	return file && elf_file_has_section(file, section) ? file : NULL;
}

static struct error *open_source(struct object *object)
{
	struct companion_finder finder = object_companion_finder(object);
	struct elf_file *file = object_in_kernel(object) ? kernel_find_vmlinux(object)
							 : file_with(object, ".debug_info");

	if (!file || (object_in_kernel(object) &&
		      !kernel_vmlinux_shift(object, file, &object->source_shift)))
		return NULL;
	object->source_file = file;
	return debug_info_new(file, &finder, &object->source);
}

struct debug_info *object_debug_info(struct object *object)
{
	if (!object_in_kernel(object) && !object_real_file(object))
		return NULL;
	if (once_begin(&object->source_opened)) {
		object_fails(object, open_source(object));
		once_end(&object->source_opened);
	}
	return object->source;
}

static size_t source_from_files(struct object *object, uint64_t offset, enum source_detail detail,
				struct source_frame *out)
{
	struct debug_info *info = object_debug_info(object);
	uint64_t address = offset + (info ? object->source_shift : 0);

	if (!info ||
	    (!object_in_kernel(object) && !elf_file_address_of(object->file, offset, &address)))
		return 0;
	return debug_info_find(info, address, detail, out);
}

size_t object_source(struct object *object, uint64_t offset, enum source_detail detail,
		     struct source_frame out[MAX_SOURCE_FRAMES])
{
	if (object->jit)
		return jit_source(object, offset, out);

	const struct stored_names *stored = stored_names_of(object);
	const struct stored_address *known = stored && (object->stored->flags & STORED_HAS_SOURCE)
						     ? stored_address_at(stored, offset)
						     : NULL;
	if (!known)
		return source_from_files(object, offset, detail, out);
	/* What the recorder lacked may be there now. */
	if (object->stored->flags & STORED_SOURCE_PARTIAL) {
		size_t count = source_from_files(object, offset, detail, out);

		object->used_partial_source = true;
		if (count >= known->frame_count)
			return count;
	}
	for (uint32_t i = 0; i < known->frame_count; i++)
		out[i] = stored->frames.items[known->first_frame + i];
	return known->frame_count;
}

struct elf_file *object_file(struct object *object)
{
	return object_is_elf(object) && stored_table_of(object, CFI_EH_FRAME)
		       ? outline_of(object)
		       : object_real_file(object);
}

bool object_cfi_source(struct object *object, enum cfi_kind kind, struct cfi_source *out)
{
	struct elf_file *file =
		kind == CFI_EH_FRAME ? object_real_file(object) : file_with(object, ".debug_frame");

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

const struct cfi *object_cfi(struct object *object, enum cfi_kind kind)
{
	if (!object_file(object))
		return NULL;
	if (once_begin(&object->cfi_made[kind])) {
		const struct cfi_source *stored = stored_table_of(object, kind);
		struct cfi_source source;

		if (stored ? stored->frames.size : object_cfi_source(object, kind, &source))
			object_fails(object, cfi_new(stored ?: &source, &object->cfi[kind]));
		once_end(&object->cfi_made[kind]);
	}
	return object->cfi[kind];
}
