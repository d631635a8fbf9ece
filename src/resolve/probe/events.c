#include "resolve/probe/events.h"

#include <fnmatch.h>

#include "base/text.h"
#include "events/nearest.h"
#include "events/probes.h"
#include "resolve/probe/libraries.h"
#include "resolve/probe/markers.h"
#include "resolve/probe/returns.h"

/* The kernel takes tens of milliseconds to remove each. */
enum { MOST_POINTS = 1024 };

struct point_list {
	VEC(struct probe_point) all;
};

DEFINE_RELEASE(point_list, vec, all)

static size_t count_inlined(const struct probe_sites *sites)
{
	size_t count = 0;

	vec_for_each(site, &sites->list)
		count += site->kind == SITE_INLINED;
	return count;
}

static void note_twin(const struct event *event, const struct probe_file *file,
		      const struct probe_sites *entries, struct notes *notes)
{
	AUTO_FREE char *twin = probe_sites_find_twin(file, event->probe->place, entries);

	if (twin)
		notes_add(notes, "%s also counts the calls of %s, which has the same code",
			  event->name, twin);
}

static MUST_USE struct error *find_returns(const struct event *event, const struct probe_file *file,
					   struct probe_sites *out, struct notes *notes)
{
	SCOPED(probe_sites) entries = { 0 };

	TRY(probe_sites_find(file, event->probe->place, &entries));
	if (entries.list.items[0].kind == SITE_LINE)
		return error_new(ERROR_USAGE, "a line does not return\nName its function.");
	TRY(probe_returns_find(file, &entries, out));
	if (!out->list.count)
		return error_new(ERROR_NOT_FOUND, "the function %s\nProbe its entry, with uprobe:.",
				 count_inlined(&entries) ? "is always inlined" : "never returns");
	note_twin(event, file, &entries, notes);
	if (count_inlined(&entries))
		notes_add(notes, "%s leaves out inlined copies (%zu), which have no return",
			  event->name, count_inlined(&entries));
	return NULL;
}

static MUST_USE struct error *find_sites(const struct event *event, const struct probe_file *file,
					 struct probe_sites *out, struct notes *notes)
{
	if (event->probe->kind == PROBE_MARKER)
		return sdt_find_sites(file, event->probe->place, out);
	if (event->probe->kind == PROBE_RETURN)
		return find_returns(event, file, out, notes);
	TRY(probe_sites_find(file, event->probe->place, out));
	note_twin(event, file, out, notes);
	if (out->list.items[0].kind == SITE_LINE)
		notes_add(notes,
			  "%s counts the line as it was compiled\n"
			  "In an unrolled or vectorised loop, several turns count as one.",
			  event->name);
	if (count_inlined(out))
		notes_add(
			notes,
			"%s includes inlined copies (%zu), whose count may differ from the source's\n"
			"The compiler may have merged them, or moved them out of a loop.",
			event->name, count_inlined(out));
	return NULL;
}

static MUST_USE struct error *find_in_file(struct event_list *list, const struct event *event,
					   const char *name, struct point_list *out,
					   struct notes *notes)
{
	SCOPED(probe_file) file = { 0 };
	SCOPED(probe_sites) sites = { 0 };

	TRY(probe_file_open(name, &file));
	TRY(find_sites(event, &file, &sites, notes));

	const char *path = arena_text(&list->arena, file.path);
	TRY_ALLOC(path);
	vec_for_each(site, &sites.list) {
		struct probe_point point = { .name = path,
					     .offset = site->offset,
					     .semaphore = site->semaphore };

		if (site->arguments)
			TRY_ALLOC(point.arguments = arena_text(&list->arena, site->arguments));
		TRY_ALLOC(vec_push(&out->all, point));
	}
	return NULL;
}

/* For perf's sdt_PROVIDER:NAME, which names no file. */
static MUST_USE struct error *find_marker_in(struct event_list *list, const struct event *event,
					     const struct target_files *files,
					     struct point_list *out, struct notes *notes)
{
	const char *wanted = event->probe->place;
	AUTO_FREE char *siblings = text_format("%.*s:*", (int)strcspn(wanted, ":"), wanted);

	TRY_ALLOC(siblings);
	vec_for_each(file, &files->list)
		if (sdt_file_has(file->path, wanted))
			TRY(find_in_file(list, event, file->path, out, notes));
	if (out->all.count)
		return NULL;
	/* A file of the same provider has the nearest names. */
	vec_for_each(file, &files->list)
		if (sdt_file_has(file->path, siblings))
			return find_in_file(list, event, file->path, out, notes);
	return error_new(ERROR_NOT_FOUND, "%s\nName its file: sdt:FILE:%s",
			 files->list.count
				 ? "neither the program nor its libraries have this marker"
				 : "there is no program to find the marker in",
			 wanted);
}

static void warn_of_leak_checker(const char *program, struct notes *notes)
{
	AUTO(elf_file) *file = NULL;

	error_free(elf_file_open(program, &file));

	struct bytes names = file ? elf_file_section(file, ".dynstr").bytes : (struct bytes){ 0 };
	if (names.size && (memmem(names.data, names.size, "__asan_init", sizeof("__asan_init")) ||
			   memmem(names.data, names.size, "__lsan_init", sizeof("__lsan_init"))))
		notes_add(
			notes,
			"LeakSanitizer fails at the program's exit, since probes follow new tasks by ptrace\n"
			"Set ASAN_OPTIONS=detect_leaks=0, or use --no-inherit or -a.");
}

/* The target's own copy of a library comes before the system's. */
static MUST_USE struct error *find_in_target(struct event_list *list, const struct event *event,
					     const struct target *target, struct point_list *out,
					     struct notes *notes)
{
	const char *name = event->probe->file;
	SCOPED(target_files) files = { 0 };

	TRY(target_files_find(list->system, target, &files));
	if (files.list.count && target->inherit && target->kind != TARGET_CPUS)
		warn_of_leak_checker(files.list.items[0].path, notes);
	if (!name)
		return find_marker_in(list, event, &files, out, notes);
	return find_in_file(list, event, target_files_path_of(&files, name) ?: name, out, notes);
}

/* A line of kallsyms is "ADDRESS TYPE NAME", and perhaps a tab and the module. */
static MUST_USE struct error *find_in_kernel(struct event_list *list, const char *wanted,
					     struct point_list *out)
{
	SCOPED(buffer) symbols = { 0 };
	AUTO_VEC(const char *) names = { 0 };
	struct nearest nearest = { .typed = wanted };
	size_t literal = strcspn(wanted, "*?[\\");
	int code = system_read(list->system, &symbols, "/proc/kallsyms");
	char *rest = (char *)buffer_as_text(&symbols), *line;

	if (code)
		return error_system(-code, "cannot read /proc/kallsyms");
	while (symbols.size && (line = strsep(&rest, "\n"))) {
		uint64_t address = strtoull(line, &line, 16);

		if (!text_starts(line, " t ") && !text_starts(line, " T ") &&
		    !text_starts(line, " W "))
			continue;

		char *name = line + strlen(" t ");
		name[strcspn(name, "\t")] = '\0';
		if (text_starts(name, "__pfx_"))
			continue;
		TRY_ALLOC(vec_push(&names, name));
		if (strncmp(name, wanted, literal) != 0 || probe_is_second_entry(name))
			continue;

		AUTO_FREE char *source = probe_source_name(name);
		TRY_ALLOC(source);
		if (!text_equal(wanted, name) && fnmatch(wanted, source, 0) != 0)
			continue;

		/* Static functions share names, so the address is better where it is not hidden. */
		struct probe_point point = { .offset = address };
		if (!address)
			TRY_ALLOC(point.name = arena_text(&list->arena, name));
		if (!address || !out->all.count || vec_last(&out->all).offset != address)
			TRY_ALLOC(vec_push(&out->all, point));
	}
	if (out->all.count)
		return NULL;
	vec_for_each(name, &names)
		nearest_offer(&nearest, *name);
	return error_explain(
		nearest_explain(&nearest, error_new(ERROR_NOT_FOUND,
						    "the kernel has no function '%s'", wanted)),
		"It may be inlined, or in a module that is not loaded.");
}

static MUST_USE struct error *resolve(struct event_list *list, size_t index,
				      const struct target *target, struct notes *notes)
{
	const struct event *event = &list->events.items[index];
	struct event_probe *probe = event->probe;
	SCOPED(point_list) points = { 0 };

	if (events_group_size(list, event->leader) > 1 || (event->modifiers & MODIFIER_SAMPLE_READ))
		return error_new(ERROR_UNSUPPORTED,
				 "probes in groups, and with :S, are not built yet");
	if (probe->kind == PROBE_KERNEL || probe->kind == PROBE_KERNEL_RETURN)
		TRY(find_in_kernel(list, probe->place, &points));
	else
		TRY(find_in_target(list, event, target, &points, notes));
	if (points.all.count > MOST_POINTS)
		return error_new(ERROR_LIMIT,
				 "it stands for %zu places, and at most %d can be probed\n"
				 "Narrow the pattern, or probe a caller.",
				 points.all.count, MOST_POINTS);
	probe->points = arena_copy(&list->arena, points.all.items,
				   points.all.count * sizeof(*probe->points));
	TRY_ALLOC(probe->points);
	probe->point_count = points.all.count;
	return NULL;
}

struct error *probe_events_resolve(struct event_list *list, const struct target *target,
				   struct notes *notes)
{
	for (size_t i = 0; i < list->events.count; i++) {
		const struct event *event = &list->events.items[i];
		struct error *error = event->probe && !event->probe->point_count
					      ? resolve(list, i, target, notes)
					      : NULL;

		if (error)
			return error_context(error, "%s", event->name);
	}
	return NULL;
}
