#include "cmd/common/target.h"

static MUST_USE struct error *add_cgroups(void *field, const char *value)
{
	struct cgroup_lists *lists = field;

	if (lists->count == MAX_CGROUP_OPTIONS)
		return error_new(ERROR_USAGE, "given over %d times; join the names with commas",
				 MAX_CGROUP_OPTIONS);
	lists->texts[lists->count++] = value;
	return NULL;
}

const struct option target_options[] = {
	TEXT('p', "pid", "PID,...", struct target_request, pids, "running processes"),
	FLAG(0, "tree", struct target_request, tree, "with -p, their running descendants too"),
	UNABBREVIATED("tree"),
	TEXT('t', "tid", "TID,...", struct target_request, tids, "running threads"),
	TEXT('u', "uid", "USER", struct target_request, user, "the running processes of a user"),
	FLAG('a', "all-cpus", struct target_request, all_cpus, "everything on every CPU"),
	TEXT('C', "cpu", "LIST", struct target_request, cpus, "everything on these CPUs: 0-3,8"),
	CALL('G', "cgroup", "NAME,...", struct target_request, cgroups, add_cgroups,
	     "only tasks in a cgroup: one name for all events, or one for each"),
	FLAG('i', "no-inherit", struct target_request, no_inherit,
	     "leave out new threads and child processes"),
	END_OF_OPTIONS,
};
