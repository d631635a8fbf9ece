#include "os/kvm.h"

#include <errno.h>

#include "base/text.h"
#include "os/mappings.h"

bool kvm_is_loaded(const struct system *system)
{
	return system_has(system, "/sys/class/misc/kvm");
}

enum guest_sighting kvm_look_for_guest(const struct system *system,
				       const struct thread_list *threads)
{
	enum guest_sighting sighting = GUEST_ABSENT;

	vec_for_each(thread, &threads->ids) {
		SCOPED(mapping_list) list = { 0 };

		if (thread > threads->ids.items && thread->pid == thread[-1].pid)
			continue;

		int code = mapping_list_of_thread(system, *thread, &list);
		if (code == EACCES || code == EPERM)
			sighting = GUEST_HIDDEN;
		for (struct listed_mapping listed; mapping_list_next(&list, &listed);)
			if (text_starts(listed.path, "anon_inode:kvm-vcpu"))
				return GUEST_RUNNING;
	}
	return sighting;
}

int32_t vhost_owner(const char *name)
{
	uint64_t tid;

	return text_starts(name, "vhost-") && text_to_u64(name + strlen("vhost-"), &tid) &&
			       tid <= INT32_MAX
		       ? (int32_t)tid
		       : 0;
}

bool vhost_works_in_owner(const char *release)
{
	return release && strverscmp(release, "6.4") >= 0;
}

struct error *vhost_list_workers(const struct system *system, const struct thread_list *owners,
				 struct thread_list *out)
{
	SCOPED(thread_list) everything = { 0 };

	TRY(process_list_all(system, &everything));
	vec_for_each(process, &everything.ids) {
		struct thread_status status;
		int32_t tid = thread_status_read(system, process->tid, &status)
				      ? vhost_owner(status.name)
				      : 0;

		for (size_t i = 0; tid && i < owners->ids.count; i++)
			if (owners->ids.items[i].tid == tid)
				TRY_ALLOC(vec_push(&out->ids, *process));
	}
	return NULL;
}
