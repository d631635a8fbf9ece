#include "analysis/kvm/threads.h"

#include "base/text.h"
#include "os/kvm.h"

static struct kvm_thread *find(const struct kvm_threads *threads, int32_t tid)
{
	uint32_t number = keyset_find(&threads->tids, &(uint64_t){ (uint32_t)tid }, 1);

	return number == KEY_NONE ? NULL : &threads->all.items[threads->newest.items[number]];
}

static struct kvm_thread *add(struct kvm_threads *threads, struct kvm_thread thread)
{
	uint32_t number = keyset_add(&threads->tids, &(uint64_t){ (uint32_t)thread.task.tid }, 1);

	if (number == KEY_NONE || (number == threads->newest.count && !vec_add(&threads->newest)) ||
	    !vec_push(&threads->all, thread))
		return NULL;
	threads->newest.items[number] = (uint32_t)threads->all.count - 1;
	return &vec_last(&threads->all);
}

static struct kvm_thread *add_new(struct kvm_threads *threads, struct task_id task)
{
	return add(threads,
		   (struct kvm_thread){
			   .task = task, .vcpu = VCPU_UNKNOWN, .count = 1, .place = USE_UNKNOWN });
}

struct kvm_thread *kvm_thread_of(struct kvm_threads *threads, struct task_id task)
{
	return find(threads, task.tid) ?: add_new(threads, task);
}

struct kvm_thread *kvm_thread_begin(struct kvm_threads *threads, struct task_id task)
{
	struct kvm_thread *former = find(threads, task.tid);

	if (former && !former->last_time)
		return former;
	if (former)
		former->ended = true;
	return add_new(threads, task);
}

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

int32_t kvm_thread_owner(const struct kvm_threads *threads, const struct kvm_thread *thread)
{
	if (!thread->is_vhost || thread->task.pid != thread->task.tid)
		return thread->task.pid;

	int32_t tid = vhost_owner(thread->name);
	const struct kvm_thread *owner = find(threads, tid);
	return owner ? owner->task.pid : tid;
}

bool kvm_threads_find_machines(const struct kvm_threads *threads, struct keyset *pids)
{
	vec_for_each(thread, &threads->all)
		if (thread->is_vcpu &&
		    keyset_add(pids, &(uint64_t){ (uint32_t)thread->task.pid }, 1) == KEY_NONE)
			return false;
	return true;
}

static MUST_USE struct error *merge(struct kvm_threads *kept, struct keyset *groups,
				    uint32_t *places, const struct kvm_thread *thread)
{
	uint64_t key[] = { (uint32_t)thread->task.pid,
			   hash_bytes(thread->name, strlen(thread->name)) };
	uint32_t known = groups->count, group = keyset_add(groups, key, COUNT_OF(key));

	TRY_ALLOC(group != KEY_NONE);
	if (group == known) {
		places[group] = (uint32_t)kept->all.count;
		TRY_ALLOC(add(kept, *thread));
		return NULL;
	}

	struct kvm_thread *first = &kept->all.items[places[group]];
	first->count += thread->count;
	first->times.of[USE_CPU] += thread->times.of[USE_CPU];
	first->times_before.of[USE_CPU] += thread->times_before.of[USE_CPU];
	return NULL;
}

struct error *kvm_threads_shrink(struct kvm_threads *threads, uint64_t time)
{
	AUTO_FREE uint32_t *places = calloc(threads->all.count + 1, sizeof(*places));
	SCOPED(keyset) machines = { 0 };
	SCOPED(keyset) groups = { 0 };
	SCOPED(kvm_threads) kept = { 0 };

	TRY_ALLOC(places && kvm_threads_find_machines(threads, &machines));
	vec_for_each(thread, &threads->all) {
		uint64_t owner = (uint32_t)kvm_thread_owner(threads, thread);

		if (!thread->ended || thread->last_time >= time || thread->is_vcpu)
			TRY_ALLOC(add(&kept, *thread));
		else if (keyset_find(&machines, &owner, 1) != KEY_NONE)
			TRY(merge(&kept, &groups, places, thread));
	}

	struct kvm_threads former = *threads;
	*threads = kept;
	kept = former;
	return NULL;
}

void kvm_threads_release(struct kvm_threads *threads)
{
	vec_release(&threads->all);
	keyset_release(&threads->tids);
	vec_release(&threads->newest);
}
