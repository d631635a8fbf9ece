/*
 * The recorded kernel's lists of symbols: the user's, the build-id cache's and the running
 * kernel's.
 */
#include "base/pool.h"
#include "base/text.h"
#include "object/cache/layout.h"
#include "object/common/regular_file.h"
#include "object/kernel/running.h"
#include "resolve/kernel/internal.h"

struct error *kernel_lists_open(struct dsos *dsos)
{
	const struct symbol_options *options = &dsos->options;

	TRY_ALLOC(dsos->kernel = arena_new(&dsos->arena, struct kernel_lists));

	struct error *error =
		options->kallsyms ? kallsyms_read_given(&dsos->kernel->lists[KALLSYMS_GIVEN].list,
							options->kallsyms, &dsos->notes)
				  : NULL;
	if (error)
		return error_explain(
			error,
			"It should be a copy of /proc/kallsyms, made by root on the recorded machine.");
	TRY(guests_read(&options->guest, &dsos->notes, &dsos->kernel->guests));
	if (options->vmlinux)
		TRY(elf_file_open(options->vmlinux, &dsos->kernel->vmlinux));
	if (options->guest.vmlinux)
		TRY(elf_file_open(options->guest.vmlinux, &dsos->kernel->guest_vmlinux));
	return NULL;
}

void kernel_lists_release(struct kernel_lists *kernel)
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

const struct guests *dsos_guests(const struct dsos *dsos)
{
	return &dsos->kernel->guests;
}

bool kernel_note_build_id(struct dsos *dsos, const struct build_id_record *entry)
{
	/* The kernel is listed under the path of its vmlinux, if perf found one. */
	if (entry->mode != MODE_KERNEL ||
	    !(text_starts(entry->path, "[kernel.") || strstr(text_basename(entry->path), "vmlinu")))
		return false;
	dsos->kernel->build_id = entry->build_id;
	return true;
}

void kernel_note_stored(struct dsos *dsos, const struct dso_key *key,
			const struct stored_dso *stored)
{
	if (key->kind == DSO_KERNEL)
		dsos->kernel->is_stored =
			(stored->flags & STORED_HAS_SYMTAB) || !cursor_left(&stored->body);
}

static bool is_running(const struct dsos *dsos, const struct build_id *recorded)
{
	struct build_id running = running_build_id(&dsos->system, NULL);

	return recorded->size && running.size ? build_id_equal(recorded, &running)
					      : kernel_seems_running(dsos);
}

static MUST_USE struct error *read_cached_list(struct dsos *dsos, const struct build_id *id,
					       struct kallsyms *list)
{
	AUTO_FREE char *path = build_id_path(dsos->cache_root, id, "/" CACHED_KALLSYMS);
	AUTO_CLOSE int fd = -1;

	TRY_ALLOC(path);
	TRY(regular_file_open(path, &fd));
	return kallsyms_read(list, fd, path, &dsos->kernel->stop);
}

static MUST_USE struct error *read_running_list(struct dsos *dsos, struct kallsyms *list)
{
	AUTO_CLOSE int fd = system_open(&dsos->system, 0, "/proc/kallsyms");

	if (fd < 0)
		return error_system(-fd, "/proc/kallsyms");
	return kallsyms_read(list, fd, "/proc/kallsyms", &dsos->kernel->stop);
}

const struct kallsyms *kernel_list_from(struct dsos *dsos, enum kallsyms_origin origin,
					const struct build_id *id)
{
	struct kernel_list *source = &dsos->kernel->lists[origin];

	if (origin == KALLSYMS_CACHED && (!id->size || dsos->origin.live))
		return NULL;
	if (origin == KALLSYMS_RUNNING && !is_running(dsos, id))
		return NULL;
	if (once_begin(&source->read)) {
		if (origin == KALLSYMS_CACHED)
			source->error = read_cached_list(dsos, id, &source->list);
		else if (origin == KALLSYMS_RUNNING)
			source->error = read_running_list(dsos, &source->list);
		once_end(&source->read);
	}
	return source->list.image.entries.count || source->list.modules.count ? &source->list
									      : NULL;
}

static void *read_ahead(void *context)
{
	struct dsos *dsos = context;

	if (!kernel_list_from(dsos, KALLSYMS_CACHED, &dsos->kernel->reader_build_id))
		kernel_list_from(dsos, KALLSYMS_RUNNING, &dsos->kernel->reader_build_id);
	dsos->kernel->reader_done = true;
	return NULL;
}

void dsos_expect_kernel(struct dsos *dsos)
{
	struct kernel_lists *kernel = dsos->kernel;

	if (kernel->reader_started || kernel->is_stored || dsos->options.kallsyms ||
	    kernel->vmlinux)
		return;
	kernel->reader_build_id = kernel->build_id;
	kernel->reader_started = thread_start(&kernel->reader, read_ahead, dsos) == 0;
}

bool dsos_reading_kernel(const struct dsos *dsos)
{
	return dsos->kernel->reader_started && !dsos->kernel->reader_done;
}
