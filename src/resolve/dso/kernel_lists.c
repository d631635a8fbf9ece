/* The recorded kernel's list of symbols: from the build-id cache, or from the running kernel. */
#include <sys/utsname.h>

#include "base/pool.h"
#include "base/text.h"
#include "object/cache/layout.h"
#include "object/common/regular_file.h"
#include "object/kernel/running.h"
#include "resolve/dso/internal.h"

bool recorded_since_boot(const struct objects *objects)
{
	return objects->origin.live ||
	       (objects->same_host && objects->origin.made_at >= machine_booted_at());
}

bool kernel_seems_running(const struct objects *objects)
{
	const char *release = objects->origin.kernel_release;
	struct utsname machine = { 0 };

	uname(&machine);
	if (release && !text_equal(release, machine.release))
		return false;
	/* A pipe has no date. Its kernel must still lie where the running one does. */
	return recorded_since_boot(objects) || (!objects->origin.made_at && release &&
						objects->origin.hostname && objects->same_host);
}

static bool is_running(const struct objects *objects, const struct build_id *recorded)
{
	struct build_id running = running_build_id(&objects->system, NULL);

	return recorded->size && running.size ? build_id_equal(recorded, &running)
					      : kernel_seems_running(objects);
}

static struct error *read_cached_list(struct objects *objects, const struct build_id *id,
				      struct kallsyms *list)
{
	AUTO_FREE char *path = build_id_path(objects->cache_root, id, "/" CACHED_KALLSYMS);
	AUTO_CLOSE int fd = -1;

	TRY_ALLOC(path);
	TRY(regular_file_open(path, &fd));
	return kallsyms_read(list, fd, path, &objects->kernel.stop);
}

static struct error *read_running_list(struct objects *objects, struct kallsyms *list)
{
	AUTO_CLOSE int fd = system_open(&objects->system, 0, "/proc/kallsyms");

	if (fd < 0)
		return error_system(-fd, "/proc/kallsyms");
	return kallsyms_read(list, fd, "/proc/kallsyms", &objects->kernel.stop);
}

const struct kallsyms *kernel_list_from(struct objects *objects, enum kallsyms_origin origin,
					const struct build_id *id)
{
	struct kernel_list *source = &objects->kernel.lists[origin];

	if (origin == KALLSYMS_CACHED && (!id->size || objects->origin.live))
		return NULL;
	if (origin == KALLSYMS_RUNNING && !is_running(objects, id))
		return NULL;
	if (once_begin(&source->read)) {
		if (origin == KALLSYMS_CACHED)
			source->error = read_cached_list(objects, id, &source->list);
		else if (origin == KALLSYMS_RUNNING)
			source->error = read_running_list(objects, &source->list);
		once_end(&source->read);
	}
	return source->list.image.entries.count || source->list.modules.count ? &source->list
									      : NULL;
}

static void *read_ahead(void *context)
{
	struct objects *objects = context;

	if (!kernel_list_from(objects, KALLSYMS_CACHED, &objects->kernel.reader_build_id))
		kernel_list_from(objects, KALLSYMS_RUNNING, &objects->kernel.reader_build_id);
	objects->kernel.reader_done = true;
	return NULL;
}

void objects_expect_kernel(struct objects *objects)
{
	struct kernel_names *kernel = &objects->kernel;

	if (kernel->reader_started || kernel->is_stored || objects->sources.kallsyms ||
	    kernel->vmlinux)
		return;
	kernel->reader_build_id = kernel->build_id;
	kernel->reader_started = thread_start(&kernel->reader, read_ahead, objects) == 0;
}

bool objects_reading_kernel(const struct objects *objects)
{
	return objects->kernel.reader_started && !objects->kernel.reader_done;
}
