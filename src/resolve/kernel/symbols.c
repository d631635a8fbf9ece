/* Finds the symbols of a kernel or a module, in a vmlinux or in one of the kallsyms lists. */
#include <errno.h>

#include "base/text.h"
#include "object/cache/layout.h"
#include "object/elf/symbols.h"
#include "object/kernel/running.h"
#include "resolve/elf/internal.h"
#include "resolve/kernel/internal.h"

enum { PAGE = 4096 };

struct build_id kernel_running_build_id(const struct dso *dso)
{
	return running_build_id(&dso->owner->system,
				dso->key.kind == DSO_MODULE ? dso->short_name : NULL);
}

static const char *reference_name(const struct dso *dso)
{
	const char *bracket = strchr(dso->key.path, ']');

	return bracket && bracket[1] ? bracket + 1 : "_text";
}

bool kernel_vmlinux_shift(const struct dso *dso, struct elf_file *vmlinux, uint64_t *shift)
{
	uint64_t reference = elf_symbol_value(vmlinux, reference_name(dso));

	*shift = dso->key.start ? reference - dso->key.start : 0;
	return reference;
}

static struct elf_file *search_vmlinux(struct dso *dso)
{
	static const char *const locations[][2] = {
		{ "/usr/lib/debug/boot/vmlinux-", "" },
		{ "/usr/lib/debug/lib/modules/", "/vmlinux" },
		{ "/boot/vmlinux-", "" },
		{ "/lib/modules/", "/build/vmlinux" },
	};
	const struct dsos *dsos = dso->owner;
	const char *release = dsos->origin.kernel_release, *root = dsos->options.symfs ?: "";
	const struct build_id *id = &dso->build_id;
	struct elf_file *file = NULL;

	/* Unless the recording says where the kernel was, link addresses are of no use. */
	if (!id->size || !dso->key.start || dsos->options.no_vmlinux_search)
		return NULL;
	for (size_t i = 0; !file && release && i < COUNT_OF(locations); i++)
		file = open_with_build_id(
			dso,
			text_format("%s%s%s%s", root, locations[i][0], release, locations[i][1]),
			id);
	return file
		       ?: open_with_build_id(
				  dso, build_id_path(dsos->cache_root, id, "/" CACHED_ELF), id);
}

struct elf_file *kernel_find_vmlinux(struct dso *dso)
{
	struct kernel_dso *kernel = kernel_of(dso);
	struct elf_file *given = kernel->given_vmlinux;

	if (given && dso->build_id.size &&
	    !build_id_equal(&elf_file_facts(given)->build_id, &dso->build_id)) {
		dso_set_trouble(dso, "%s is not the recorded kernel, whose build-id is %s.",
				elf_file_facts(given)->path, build_id_spell(&dso->build_id).text);
		return NULL;
	}
	if (!given && dso->key.kind == DSO_KERNEL && once_begin(&kernel->vmlinux_sought)) {
		kernel->found_vmlinux = search_vmlinux(dso);
		once_end(&kernel->vmlinux_sought);
	}
	return given ?: kernel->found_vmlinux;
}

static bool use_vmlinux(struct dso *dso)
{
	struct kernel_dso *kernel = kernel_of(dso);
	struct elf_file *vmlinux = kernel_find_vmlinux(dso);

	if (!vmlinux)
		return false;
	if (!kernel_vmlinux_shift(dso, vmlinux, &kernel->shift)) {
		dso_set_trouble(dso, "%s has no symbol %s.\nUse a vmlinux that is not stripped.",
				elf_file_facts(vmlinux)->path, reference_name(dso));
		return false;
	}
	if (dso_fails(dso, elf_symbols_add(&kernel->symbols, vmlinux, SHT_SYMTAB, vmlinux)) ||
	    dso_fails(dso, symtab_finish(&kernel->symbols)))
		return false;
	kernel->table = &kernel->symbols;
	return true;
}

static const struct kallsyms *list_for(const struct dso *dso, enum kallsyms_origin origin,
				       const struct build_id *id)
{
	return kernel_of(dso)->in_guest ? kernel_of(dso)->guest_list
					: kernel_list_from(dso->owner, origin, id);
}

static bool use_image(struct dso *dso, enum kallsyms_origin origin)
{
	bool given = origin == KALLSYMS_GIVEN;
	const struct kallsyms *list = list_for(dso, origin, &dso->build_id);
	uint64_t recorded = dso->key.start;
	uint64_t listed = list ? kallsyms_address(list, reference_name(dso)) : 0;

	/* Each boot moves the kernel. Unless that can be undone, only this boot's list will do. */
	if (!list || (!given && !(recorded && listed) &&
		      !(origin == KALLSYMS_RUNNING && recorded_since_boot(dso->owner))))
		return false;
	if (!given && !dso->build_id.size && recorded && listed != recorded)
		return false;
	kernel_of(dso)->shift = recorded && listed ? listed - recorded : 0;
	kernel_of(dso)->table = &list->image;
	return true;
}

static bool use_module(struct dso *dso, enum kallsyms_origin origin)
{
	struct kernel_dso *kernel = kernel_of(dso);
	const struct kallsyms *list = list_for(dso, origin, &kernel->kernel_build_id);
	const struct kallsyms_module *module = list ? kallsyms_module(list, dso->short_name) : NULL;
	bool proven = origin == KALLSYMS_GIVEN;

	if (!module)
		return false;
	if (origin == KALLSYMS_RUNNING && dso->build_id.size) {
		struct build_id loaded = kernel_running_build_id(dso);

		if (!build_id_equal(&loaded, &dso->build_id))
			return false;
		proven = true;
	}
	/* A module's code starts its map, wherever each loading puts that. */
	if (module->first_code - dso->key.start >= PAGE) {
		if (!proven)
			return false;
		kernel->shift = (module->first_code & -(uint64_t)PAGE) - dso->key.start;
	}
	kernel->table = &module->symbols;
	return true;
}

bool kernel_is_in_memory(struct dso *dso)
{
	struct dsos *dsos = dso->owner;
	bool is_module = dso->key.kind == DSO_MODULE;
	struct build_id loaded = kernel_running_build_id(dso);

	if (!recorded_since_boot(dsos) ||
	    (dso->build_id.size && !build_id_equal(&loaded, &dso->build_id)))
		return false;

	const struct kallsyms *list =
		kernel_list_from(dsos, KALLSYMS_RUNNING,
				 is_module ? &kernel_of(dso)->kernel_build_id : &dso->build_id);
	if (!list || !is_module)
		return list && kallsyms_address(list, reference_name(dso)) == dso->key.start;

	const struct kallsyms_module *module = kallsyms_module(list, dso->short_name);
	return module && module->first_code - dso->key.start < PAGE;
}

static void explain(struct dso *dso)
{
	const struct kernel_list *running = &dso->owner->kernel->lists[KALLSYMS_RUNNING];
	const struct error *error = once_done(&running->read) ? running->error : NULL;
	bool denied = error && (error->system_code == EPERM || error->system_code == EACCES);

	if (denied)
		dso_set_trouble(
			dso,
			"/proc/kallsyms hides the kernel's addresses from this user.\n"
			"Run as root, or set the sysctls kernel.kptr_restrict to 0 and kernel.perf_event_paranoid to 1.");
	else
		dso_set_trouble(
			dso,
			"%s.\nCopy /proc/kallsyms from the recorded machine, and use --kallsyms FILE.",
			error ? error->text
			      : "It is not the one that runs here, nor in the build-id cache");
}

static void find_table(struct dso *dso)
{
	const struct kernel_dso *kernel = kernel_of(dso);
	bool (*use)(struct dso *, enum kallsyms_origin) =
		kernel->is_module ? use_module : use_image;

	if (kernel->given_vmlinux) {
		use_vmlinux(dso);
	} else if (kernel->in_guest) {
		if (!use(dso, KALLSYMS_GIVEN))
			dso_set_trouble(dso,
					"A guest's symbols are only in the guest.\n"
					"Copy its /proc/kallsyms, and use --guestkallsyms FILE.");
	} else if (dso->owner->options.kallsyms) {
		if (!use(dso, KALLSYMS_GIVEN))
			dso_set_trouble(dso, "%s does not list it.", dso->owner->options.kallsyms);
	} else if (!use(dso, KALLSYMS_CACHED) && !use(dso, KALLSYMS_RUNNING) && !use_vmlinux(dso)) {
		explain(dso);
	}
}

bool kernel_symbol_in_files(struct dso *dso, uint64_t offset, struct symbol *out)
{
	struct kernel_dso *kernel = kernel_of(dso);

	if (once_begin(&kernel->symbols_read)) {
		find_table(dso);
		once_end(&kernel->symbols_read);
	}
	return symbol_in_table(kernel->table, offset + kernel->shift, offset, out);
}
