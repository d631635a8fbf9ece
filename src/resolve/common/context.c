#include "resolve/common/context.h"

#include <sys/utsname.h>

#include "base/text.h"
#include "os/process_view.h"

struct build_id dsos_listed_build_id(const struct dsos *dsos, const char *path)
{
	uint32_t number = textset_find(&dsos->paths, path, strlen(path));

	return number == KEY_NONE ? (struct build_id){ 0 } : dsos->path_build_ids.items[number];
}

bool changed_after_recording(const struct dsos *dsos, struct timespec change)
{
	const struct recording_origin *origin = &dsos->origin;

	if (origin->live || !origin->made_at)
		return false;
	if (change.tv_sec != origin->made_at)
		return change.tv_sec > origin->made_at;
	return origin->made_at_ns && change.tv_nsec > origin->made_at_ns;
}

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
