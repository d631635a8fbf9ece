#include "analysis/kvm/threads.h"

#include "base/text.h"
#include "os/kvm.h"

/* arm64's events do not number the vCPUs, but VMMs do: "CPU 3/KVM", "fc_vcpu 3", "vcpu3". */
static uint64_t number_in_name(const char *name)
{
	const char *cpu = strcasestr(name, "cpu");
	uint64_t number;

	if (!cpu)
		return VCPU_UNKNOWN;
	cpu += strlen("cpu");
	return text_scan_scaled(cpu + strspn(cpu, " -_"), 1, &number) ? number : VCPU_UNKNOWN;
}

void kvm_thread_rename(struct kvm_thread *thread, struct bytes name)
{
	size_t length = MIN(name.size, sizeof(thread->name) - 1);

	/* No record tells a worker's name: later it seems to have its parent's. */
	if (thread->is_vhost || !length)
		return;
	memcpy(thread->name, name.data, length);
	thread->name[length] = '\0';
	thread->is_vhost = vhost_owner(thread->name);
	if (!thread->is_numbered)
		thread->vcpu = number_in_name(thread->name);
}

int32_t kvm_thread_owner(const struct thread_table *threads, const struct kvm_thread *thread)
{
	if (!thread->is_vhost || thread->base.task.pid != thread->base.task.tid)
		return thread->base.task.pid;

	int32_t tid = vhost_owner(thread->name);
	const struct kvm_thread *owner = thread_table_find(threads, tid);
	return owner ? owner->base.task.pid : tid;
}

/* Adds the pids of the processes that have a vCPU. */
static MUST_USE bool find_machines(const struct thread_table *threads, struct keyset *pids)
{
	thread_table_for_each(struct kvm_thread, thread, threads)
		if (thread->is_vcpu &&
		    keyset_add(pids, &(uint64_t){ (uint32_t)thread->base.task.pid }, 1) == KEY_NONE)
			return false;
	return true;
}

static MUST_USE struct error *merge(struct thread_table *kept, struct keyset *groups,
				    uint32_t *places, const struct kvm_thread *thread)
{
	uint64_t key[] = { (uint32_t)thread->base.task.pid,
			   hash_bytes(thread->name, strlen(thread->name)) };
	uint32_t known = groups->count, group = keyset_add(groups, key, COUNT_OF(key));

	TRY_ALLOC(group != KEY_NONE);
	if (group == known) {
		places[group] = (uint32_t)kept->count;
		TRY_ALLOC(thread_table_add(kept, thread, thread->base.task));
		return NULL;
	}

	struct kvm_thread *first = (struct kvm_thread *)kept->entries + places[group];
	first->count += thread->count;
	first->times.of[USE_CPU] += thread->times.of[USE_CPU];
	first->times_before.of[USE_CPU] += thread->times_before.of[USE_CPU];
	return NULL;
}

struct error *kvm_threads_shrink(struct thread_table *threads, uint64_t time)
{
	AUTO_FREE uint32_t *places = calloc(threads->count + 1, sizeof(*places));
	SCOPED(keyset) machines = { 0 };
	SCOPED(keyset) groups = { 0 };
	SCOPED(thread_table) kept = { .blank = threads->blank, .entry_size = threads->entry_size };

	TRY_ALLOC(places && find_machines(threads, &machines));
	thread_table_for_each(struct kvm_thread, thread, threads) {
		uint64_t owner = (uint32_t)kvm_thread_owner(threads, thread);

		if (!thread->base.ended || thread->base.last_time >= time || thread->is_vcpu)
			TRY_ALLOC(thread_table_add(&kept, thread, thread->base.task));
		else if (keyset_find(&machines, &owner, 1) != KEY_NONE)
			TRY(merge(&kept, &groups, places, thread));
	}

	struct thread_table former = *threads;
	*threads = kept;
	kept = former;
	return NULL;
}
