/* Names for the kernel and its modules, from the recorded kernel's kallsyms or vmlinux. */
#include <errno.h>

#include "base/text.h"
#include "object/cache/layout.h"
#include "object/elf/symbols.h"
#include "object/kernel/running.h"
#include "resolve/dso/internal.h"

enum { PAGE = 4096 };

struct error *kernel_names_open(struct objects *objects)
{
	const struct name_sources *sources = &objects->sources;
	struct error *error =
		sources->kallsyms ? kallsyms_read_given(&objects->kernel.lists[KALLSYMS_GIVEN].list,
							sources->kallsyms, &objects->notes)
				  : NULL;
	if (error)
		return error_explain(
			error,
			"It should be a copy of /proc/kallsyms, made by root on the recorded machine.");
	TRY(guests_read(&sources->guest, &objects->notes, &objects->kernel.guests));
	if (sources->vmlinux)
		TRY(elf_file_open(sources->vmlinux, &objects->kernel.vmlinux));
	if (sources->guest.vmlinux)
		TRY(elf_file_open(sources->guest.vmlinux, &objects->kernel.guest_vmlinux));
	return NULL;
}

void kernel_names_release(struct kernel_names *kernel)
{
	kernel->stop = true;
	if (kernel->reader_started)
		pthread_join(kernel->reader, NULL);
	for (size_t i = 0; i < KALLSYMS_ORIGINS; i++) {
		kallsyms_release(&kernel->lists[i].list);
		error_free(kernel->lists[i].error);
	}
	elf_file_free(kernel->vmlinux);
	elf_file_free(kernel->guest_vmlinux);
	guests_release(&kernel->guests);
}

const struct guests *objects_guests(const struct objects *objects)
{
	return &objects->kernel.guests;
}

const struct kallsyms *kernel_guest_symbols(const struct object *object)
{
	return guests_symbols(&object->owner->kernel.guests, (int32_t)object->key.guest_pid);
}

struct build_id kernel_running_build_id(const struct object *object)
{
	return running_build_id(&object->owner->system,
				object->key.kind == OBJECT_MODULE ? object->short_name : NULL);
}

static const char *reference_name(const struct object *object)
{
	const char *bracket = strchr(object->key.path, ']');

	return bracket && bracket[1] ? bracket + 1 : "_text";
}

bool kernel_vmlinux_shift(const struct object *object, struct elf_file *vmlinux, uint64_t *shift)
{
	uint64_t reference = elf_symbol_value(vmlinux, reference_name(object));

	*shift = object->key.start ? reference - object->key.start : 0;
	return reference;
}

static struct elf_file *search_vmlinux(const struct object *object)
{
	static const char *const places[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const struct objects *objects = object->owner;
	const char *release = objects->origin.kernel_release, *root = objects->sources.symfs ?: "";
	const struct build_id *id = &object->build_id;
	struct elf_file *file = NULL;

	/* Unless the recording says where the kernel was, link addresses are of no use. */
	if (!id->size || !object->key.start || objects->sources.no_vmlinux_search)
		return NULL;
	for (size_t i = 0; !file && release && i < COUNT_OF(places); i++)
		file = open_with_build_id(
			text_format("%s%s%s%s", root, places[i][0], release, places[i][1]), id);
	return file
		       ?: open_with_build_id(build_id_path(objects->cache_root, id, "/" CACHED_ELF),
					     id);
}

struct elf_file *kernel_given_vmlinux(const struct object *object)
{
	const struct kernel_names *kernel = &object->owner->kernel;

	if (object->key.kind == OBJECT_KERNEL)
		return kernel->vmlinux;
	return object->key.kind == OBJECT_GUEST_KERNEL ? kernel->guest_vmlinux : NULL;
}

struct elf_file *kernel_find_vmlinux(struct object *object)
{
	struct elf_file *given = kernel_given_vmlinux(object);

	if (given && object->build_id.size &&
	    !build_id_equal(&elf_file_facts(given)->build_id, &object->build_id)) {
		object_set_trouble(object, "%s is not the recorded kernel, whose build-id is %s.",
				   elf_file_facts(given)->path,
				   build_id_spell(&object->build_id).text);
		return NULL;
	}
	if (!given && object->key.kind == OBJECT_KERNEL && once_begin(&object->debug_file_sought)) {
		object->debug_file = search_vmlinux(object);
		once_end(&object->debug_file_sought);
	}
	return given ?: object->debug_file;
}

static bool use_vmlinux(struct object *object)
{
	struct elf_file *vmlinux = kernel_find_vmlinux(object);

	if (!vmlinux)
		return false;
	if (!kernel_vmlinux_shift(object, vmlinux, &object->shift)) {
		object_set_trouble(object,
				   "%s has no symbol %s.\nUse a vmlinux that is not stripped.",
				   elf_file_facts(vmlinux)->path, reference_name(object));
		return false;
	}
	if (object_fails(object, elf_symbols_add(&object->symbols, vmlinux, SHT_SYMTAB, vmlinux)) ||
	    object_fails(object, symtab_finish(&object->symbols)))
		return false;
	object->table = &object->symbols;
	return true;
}

static const struct kallsyms *list_for(const struct object *object, enum kallsyms_origin origin,
				       const struct build_id *id)
{
	return origin == KALLSYMS_GUEST ? kernel_guest_symbols(object)
					: kernel_list_from(object->owner, origin, id);
}

static bool use_image(struct object *object, enum kallsyms_origin origin)
{
	bool given = origin == KALLSYMS_GIVEN || origin == KALLSYMS_GUEST;
	const struct kallsyms *list = list_for(object, origin, &object->build_id);
	uint64_t recorded = object->key.start;
	uint64_t listed = list ? kallsyms_address(list, reference_name(object)) : 0;

	/* Each boot moves the kernel. Unless that can be undone, only this boot's list will do. */
	if (!list || (!given && !(recorded && listed) &&
		      !(origin == KALLSYMS_RUNNING && recorded_since_boot(object->owner))))
		return false;
	if (!given && !object->build_id.size && recorded && listed != recorded)
		return false;
	object->shift = recorded && listed ? listed - recorded : 0;
	object->table = &list->image;
	return true;
}

static bool use_module(struct object *object, enum kallsyms_origin origin)
{
	const struct kallsyms *list = list_for(object, origin, &object->kernel_build_id);
	const struct kallsyms_module *module =
		list ? kallsyms_module(list, object->short_name) : NULL;
	bool proven = origin == KALLSYMS_GIVEN || origin == KALLSYMS_GUEST;

	if (!module)
		return false;
	if (origin == KALLSYMS_RUNNING && object->build_id.size) {
		struct build_id loaded = kernel_running_build_id(object);

		if (!build_id_equal(&loaded, &object->build_id))
			return false;
		proven = true;
	}
	/* A module's code starts its map, wherever each loading puts that. */
	if (module->first_code - object->key.start >= PAGE) {
		if (!proven)
			return false;
		object->shift = (module->first_code & -(uint64_t)PAGE) - object->key.start;
	}
	object->table = &module->symbols;
	return true;
}

bool kernel_is_in_memory(struct object *object)
{
	struct objects *objects = object->owner;
	bool is_module = object->key.kind == OBJECT_MODULE;
	struct build_id loaded = kernel_running_build_id(object);

	if (!recorded_since_boot(objects) ||
	    (object->build_id.size && !build_id_equal(&loaded, &object->build_id)))
		return false;

	const struct kallsyms *list =
		kernel_list_from(objects, KALLSYMS_RUNNING,
				 is_module ? &object->kernel_build_id : &object->build_id);
	if (!list || !is_module)
		return list && kallsyms_address(list, reference_name(object)) == object->key.start;

	const struct kallsyms_module *module = kallsyms_module(list, object->short_name);
	return module && module->first_code - object->key.start < PAGE;
}

static void explain(struct object *object)
{
	const struct kernel_list *running = &object->owner->kernel.lists[KALLSYMS_RUNNING];
	const struct error *error = once_done(&running->read) ? running->error : NULL;
	bool denied = error && (error->system_code == EPERM || error->system_code == EACCES);

	if (denied)
		object_set_trouble(
			object,
			"/proc/kallsyms hides the kernel's addresses from this user.\n"
			"Run as root, or set the sysctls kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1.");
	else
		object_set_trouble(
			object,
			"%s.\nCopy /proc/kallsyms from the recorded machine, and use --kallsyms FILE.",
			error ? error->text
			      : "It is not the one that runs here, nor in the build-id cache");
}

void kernel_find_table(struct object *object)
{
	enum object_kind kind = object->key.kind;
	bool (*use)(struct object *, enum kallsyms_origin) =
		kind == OBJECT_KERNEL || kind == OBJECT_GUEST_KERNEL ? use_image : use_module;

	if (kernel_given_vmlinux(object)) {
		use_vmlinux(object);
	} else if (object_in_guest(object)) {
		if (!use(object, KALLSYMS_GUEST))
			object_set_trouble(
				object, "A guest's symbols are only in the guest.\n"
					"Copy its /proc/kallsyms, and use --guestkallsyms FILE.");
	} else if (object->owner->sources.kallsyms) {
		if (!use(object, KALLSYMS_GIVEN))
			object_set_trouble(object, "%s does not list it.",
					   object->owner->sources.kallsyms);
	} else if (!use(object, KALLSYMS_CACHED) && !use(object, KALLSYMS_RUNNING) &&
		   !use_vmlinux(object)) {
		explain(object);
	}
}
