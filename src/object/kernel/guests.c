#include "object/kernel/guests.h"

#include <errno.h>

#include "base/text.h"
#include "object/kernel/running.h"
#include "os/modules.h"

static MUST_USE struct error *read_symbols(struct guest *guest, const char *path,
					   struct notes *notes)
{
	TRY_ALLOC(path);

	struct error *error = kallsyms_read_given(&guest->symbols, path, notes);
	return error ? error_explain(
			       error,
			       "It should be a copy of /proc/kallsyms, made by root in the guest.")
		     : NULL;
}

/* `root` is the guest's own, or NULL. */
static MUST_USE struct error *add_modules(struct guest *guest, struct mapping_list *list,
					  const struct system *root, struct arena *arena)
{
	SCOPED(module_spans) spans = { 0 };

	TRY(module_spans_read(list, &spans));
	vec_for_each(span, &spans.list) {
		struct guest_part module = { .start = span->start,
					     .end = span->end,
					     .name = arena_text(arena, span->name) };

		if (root)
			module.build_id = running_build_id(root, span->name);
		TRY_ALLOC(module.name && vec_push(&guest->parts, module));
	}
	return NULL;
}

static MUST_USE struct error *add_image(struct guest *guest, struct build_id id,
					struct arena *arena)
{
	const uint64_t *references = guest->symbols.references;
	const struct symtab *symbols = &guest->symbols.image;
	const char *symbol =
		references[KALLSYMS_STEXT] && !references[KALLSYMS_TEXT] ? "_stext" : "_text";
	struct guest_part image = {
		.reference = references[KALLSYMS_TEXT] ?: references[KALLSYMS_STEXT],
		.name = guest->pid ? arena_format(arena, "[guest.kernel.kallsyms.%d]%s", guest->pid,
						  symbol)
				   : arena_format(arena, "[guest.kernel.kallsyms]%s", symbol),
		.build_id = id,
	};

	if (symbols->entries.count) {
		image.start = image.reference ?: symbols->entries.items->start;
		image.end = vec_last(&symbols->entries).start + vec_last(&symbols->entries).size;
	}
	TRY_ALLOC(image.name && vec_push(&guest->parts, image));
	return NULL;
}

static MUST_USE struct error *read_vmlinux(const struct guest_files *files, struct notes *notes,
					   struct build_id *id)
{
	AUTO(elf_file) *file = NULL;

	TRY(elf_file_open(files->vmlinux, &file));
	*id = elf_file_facts(file)->build_id;
	if (!files->kallsyms && !files->mount)
		notes_add(
			notes,
			"unless the recording says otherwise, the guest's kernel is taken to lie where %s was linked\n"
			"That holds only if it booted with nokaslr. Otherwise give --guestkallsyms too.",
			files->vmlinux);
	return NULL;
}

static MUST_USE struct error *add_default(const struct guest_files *files, struct notes *notes,
					  struct guests *guests)
{
	struct guest *guest = vec_add(&guests->all);
	SCOPED(mapping_list) modules = { 0 };
	struct build_id id = { 0 };

	TRY_ALLOC(guest);
	if (files->kallsyms)
		TRY(read_symbols(guest, files->kallsyms, notes));
	if (files->vmlinux)
		TRY(read_vmlinux(files, notes, &id));
	TRY(add_image(guest, id, &guests->arena));
	if (!files->modules)
		return NULL;
	if (!(modules.file = fopen(files->modules, "re")))
		return error_system(errno, "%s", files->modules);
	TRY(add_modules(guest, &modules, NULL, &guests->arena));
	if (guest->parts.count == 1)
		notes_add(notes,
			  "%s gives no module's address\n"
			  "It should be a copy of /proc/modules, made by root in the guest.",
			  files->modules);
	return NULL;
}

static MUST_USE struct error *add_mounted(const char *folder, int32_t pid, struct notes *notes,
					  struct guests *guests)
{
	struct guest *guest = vec_add(&guests->all);
	const struct system root = { .root = folder, .process_root = folder };
	SCOPED(mapping_list) modules = { 0 };

	TRY_ALLOC(guest && folder);
	guest->pid = pid;

	/* One guest that has gone leaves the others their names. */
	AUTO(error) *error = read_symbols(
		guest, arena_format(&guests->arena, "%s/proc/kallsyms", folder), notes);
	if (error)
		notes_add(notes, "%s", error->text);
	TRY(add_image(guest, running_build_id(&root, NULL), &guests->arena));
	mapping_list_of_modules(&root, &modules);
	return add_modules(guest, &modules, &root, &guests->arena);
}

static MUST_USE struct error *add_all_mounted(const char *mount, struct notes *notes,
					      struct guests *guests)
{
	const struct system here = { .root = "", .process_root = "" };
	SCOPED(listing) folders = { 0 };
	int result = system_list(&here, &folders, "%s", mount);
	size_t before = guests->all.count;

	if (result < 0)
		return error_system(-result, "--guestmount: %s", mount);
	vec_for_each(name, &folders.names) {
		uint64_t pid;

		if (text_to_u64(*name, &pid) && pid && pid <= INT32_MAX)
			TRY(add_mounted(arena_format(&guests->arena, "%s/%s", mount, *name),
					(int32_t)pid, notes, guests));
	}
	if (guests->all.count == before)
		return error_new(ERROR_NOT_FOUND,
				 "--guestmount: %s has no folder that is named by a pid\n"
				 "Mount each guest's root at %s/PID, where PID is its VMM's.",
				 mount, mount);
	return NULL;
}

struct error *guests_read(const struct guest_files *files, struct notes *notes, struct guests *out)
{
	if (files->modules && !files->kallsyms)
		return error_new(
			ERROR_USAGE,
			"--guestmodules needs --guestkallsyms, which has the modules' symbols");
	if (files->expected || files->kallsyms || files->vmlinux || files->mount)
		TRY(add_default(files, notes, out));
	return files->mount ? add_all_mounted(files->mount, notes, out) : NULL;
}

const struct kallsyms *guests_symbols(const struct guests *guests, int32_t pid)
{
	const struct guest *found = NULL;

	vec_for_each(guest, &guests->all)
		if (guest->pid == pid || guest->pid == ANY_GUEST)
			found = guest;
	return found && (found->symbols.image.entries.count || found->symbols.modules.count)
		       ? &found->symbols
		       : NULL;
}

void guests_release(struct guests *guests)
{
	vec_for_each(guest, &guests->all) {
		kallsyms_release(&guest->symbols);
		vec_release(&guest->parts);
	}
	vec_release(&guests->all);
	arena_release(&guests->arena);
}
