/* tacho buildid-list: the build-ids of a recording, a program or the running kernel. */
#include <inttypes.h>

#include "base/text.h"
#include "cmd/common/input.h"
#include "cmd/files/build_ids.h"
#include "object/kernel/kallsyms.h"
#include "object/kernel/running.h"
#include "os/mappings.h"

static void add_kernel_map(struct buffer *out, struct build_id id, uint64_t start, uint64_t end,
			   const char *name)
{
	buffer_printf(out, "%-40s %16" PRIx64 " %16" PRIx64 " %s\n", build_id_spell(&id).text,
		      start, end, name);
}

static MUST_USE struct error *list_kernel_maps(const struct system *system, struct buffer *out)
{
	AUTO_CLOSE int fd = system_open(system, 0, "/proc/kallsyms");
	SCOPED(mapping_list) modules = { 0 };
	SCOPED(kallsyms) symbols = { 0 };
	struct listed_mapping module;
	atomic_bool never = false;

	if (fd < 0)
		return error_system(-fd, "cannot read /proc/kallsyms");
	TRY(kallsyms_read(&symbols, fd, "/proc/kallsyms", &never));
	add_kernel_map(out, running_build_id(system, NULL),
		       symbols.references[KALLSYMS_TEXT] ?: symbols.references[KALLSYMS_STEXT],
		       symbols.references[KALLSYMS_ETEXT], "[kernel.kallsyms]");
	mapping_list_of_modules(system, &modules);
	while (mapping_list_next_module(&modules, &module)) {
		AUTO_FREE char *name = text_format("[%s]", module.path);

		TRY_ALLOC(name);
		add_kernel_map(out, running_build_id(system, name), module.start, module.end, name);
	}
	return NULL;
}

static bool is_elf(const char *path)
{
	AUTO(elf_file) *file = NULL;

	error_free(elf_file_open(path, &file));
	return file;
}

static MUST_USE struct error *list_recording(struct invocation *invocation,
					     const struct buildid_list_settings *settings,
					     struct buffer *out)
{
	SCOPED(build_ids) list = { 0 };

	TRY(load_build_ids(invocation, settings->input, settings->force,
			   settings->with_hits ? BUILD_IDS_HIT : BUILD_IDS_LISTED, &list));
	vec_for_each(entry, &list.entries)
		add_build_id_line(out, &entry->build_id, entry->path);
	if (settings->verbose)
		notes_add(&invocation->notes, "objects with a build-id: %zu", list.entries.count);
	return NULL;
}

struct error *buildid_list_run(const struct buildid_list_settings *settings,
			       struct invocation *invocation)
{
	SCOPED(buffer) out = { 0 };
	AUTO(elf_file) *file = NULL;
	struct build_id id = { 0 };

	if (settings->kernel) {
		id = running_build_id(invocation->system, NULL);
		if (!id.size)
			return error_new(ERROR_NOT_FOUND,
					 "/sys/kernel/notes gives no build-id for this kernel");
	} else if (settings->kernel_maps) {
		TRY(list_kernel_maps(invocation->system, &out));
	} else if (settings->input && is_elf(settings->input)) {
		TRY(open_identifiable(settings->input, &file));
		id = elf_file_facts(file)->build_id;
	} else {
		TRY(list_recording(invocation, settings, &out));
	}
	if (id.size)
		buffer_printf(&out, "%s\n", build_id_spell(&id).text);
	return print_paged(invocation, &out);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct buildid_list_settings settings = { 0 };

	TRY(parse_arguments(invocation, &settings));
	return buildid_list_run(&settings, invocation);
}

#define S struct buildid_list_settings
const struct option buildid_list_options[] = {
	INPUT_OPTION(S, input, "perf.data; or an ELF file"),
	FLAG('H', "with-hits", S, with_hits, "only objects in which samples fell"),
	FLAG('k', "kernel", S, kernel, "the running kernel's build-id"),
	FLAG('m', "kernel-maps", S, kernel_maps, "the same, with modules and addresses"),
	FORCE_OPTION(S, force),
	FLAG('v', "verbose", S, verbose, "also say how many there are"),
	END_OF_OPTIONS,
};

const struct command command_buildid_list = {
	.name = "buildid-list",
	.usage = "[OPTIONS]",
	.summary = "List the build-ids of the programs in a recording",
	.examples = "  tacho buildid-list --with-hits -i perf.data\n"
		    "  tacho buildid-list -i /usr/bin/make\n",
	.options = buildid_list_options,
	.run = run,
};
