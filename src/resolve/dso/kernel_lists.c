/* The recorded kernel's list of symbols: from the build-id cache, or from the running kernel. */
#include <sys/utsname.h>

#include "base/pool.h"
#include "base/text.h"
#include "object/cache/layout.h"
#include "object/common/regular_file.h"
#include "object/kernel/running.h"
#include "resolve/dso/internal.h"

bool recorded_since_boot(const struct dsos *dsos)
{
	return dsos->origin.live ||
	       (dsos->same_host && dsos->origin.made_at >= machine_booted_at());
}

bool kernel_seems_running(const struct dsos *dsos)
{
	const char *release = dsos->origin.kernel_release;
	struct utsname machine = { 0 };

	uname(&machine);
	if (release && !text_equal(release, machine.release))
		return false;
	/* A pipe has no date. Its kernel must still lie where the running one does. */
	return recorded_since_boot(dsos) ||
	       (!dsos->origin.made_at && release && dsos->origin.hostname && dsos->same_host);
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
	return kallsyms_read(list, fd, path, &dsos->kernel.stop);
}

static MUST_USE struct error *read_running_list(struct dsos *dsos, struct kallsyms *list)
{
	AUTO_CLOSE int fd = system_open(&dsos->system, 0, "/proc/kallsyms");

	if (fd < 0)
		return error_system(-fd, "/proc/kallsyms");
	return kallsyms_read(list, fd, "/proc/kallsyms", &dsos->kernel.stop);
}

const struct kallsyms *kernel_list_from(struct dsos *dsos, enum kallsyms_origin origin,
					const struct build_id *id)
{
	struct kernel_list *source = &dsos->kernel.lists[origin];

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

	if (!kernel_list_from(dsos, KALLSYMS_CACHED, &dsos->kernel.reader_build_id))
		kernel_list_from(dsos, KALLSYMS_RUNNING, &dsos->kernel.reader_build_id);
	dsos->kernel.reader_done = true;
	return NULL;
}

void dsos_expect_kernel(struct dsos *dsos)
{
	struct kernel_names *kernel = &dsos->kernel;

	if (kernel->reader_started || kernel->is_stored || dsos->sources.kallsyms ||
	    kernel->vmlinux)
		return;
	kernel->reader_build_id = kernel->build_id;
	kernel->reader_started = thread_start(&kernel->reader, read_ahead, dsos) == 0;
}

bool dsos_reading_kernel(const struct dsos *dsos)
{
	return dsos->kernel.reader_started && !dsos->kernel.reader_done;
}
