#include "capture/target.h"

#include "base/keyset.h"
#include "base/linkage.h"
#include "base/text.h"
#include "os/cgroup.h"
#include "os/process_tree.h"

void target_release(struct target *target)
{
	thread_list_release(&target->threads);
	vec_release(&target->first_seen);
	vec_release(&target->processes);
	vec_release(&target->cgroups);
	cpus_release(&target->cpus);
	vec_release(&target->cpu_incarnations);
	vec_release(&target->cgroup_incarnations);
	arena_release(&target->arena);
}

/* Drops each thread that stands earlier in the list too. */
static MUST_USE struct error *drop_repeats(struct thread_list *threads)
{
	SCOPED(keyset) seen = { 0 };

	vec_for_each(id, &threads->ids) {
		uint32_t place = keyset_add(&seen, &(uint64_t){ (uint64_t)id->tid }, 1);

		TRY_ALLOC(place != KEY_NONE);
		threads->ids.items[place] = *id;
	}
	threads->ids.count = seen.count;
	return NULL;
}

static MUST_USE struct error *add_descendants(const struct system *system, struct target *target)
{
	SCOPED(process_tree) tree = { 0 };

	TRY(process_tree_read(system, &tree));
	vec_for_each(pid, &target->processes)
		process_tree_choose(&tree, *pid);
	vec_for_each(pid, &target->processes) {
		struct process_node *known = process_tree_find(&tree, *pid);

		if (known)
			known->chosen = false;
	}
	vec_for_each(node, &tree.nodes)
		TRY_ALLOC(!node->chosen || vec_push(&target->processes, node->pid));
	return NULL;
}

struct error *target_add_new_threads(const struct system *system, struct target *target)
{
	size_t seen = target->first_seen.count;

	if (target->tree)
		TRY(add_descendants(system, target));
	vec_for_each(pid, &target->processes)
		TRY(process_list_threads(system, *pid, &target->threads));
	TRY(drop_repeats(&target->threads));
	for (; seen < target->threads.ids.count; seen++) {
		struct thread_status status;

		if (!thread_status_read(system, target->threads.ids.items[seen].tid, &status))
			status = (struct thread_status){ .ended = true };
		TRY_ALLOC(vec_push(&target->first_seen, status));
	}
	return NULL;
}

static MUST_USE struct error *add_process(struct target *target, int32_t pid)
{
	vec_for_each(known, &target->processes)
		if (*known == pid)
			return NULL;
	TRY_ALLOC(vec_push(&target->processes, pid));
	return NULL;
}

static MUST_USE struct error *add_tasks(const struct system *system, const char *list,
					bool whole_processes, struct target *target)
{
	const char *noun = whole_processes ? "process" : "thread";
	char *rest = arena_text(&target->arena, list);
	TRY_ALLOC(rest);

	for (const char *word; (word = strsep(&rest, ","));) {
		struct thread_status status;
		uint64_t id;

		if (!text_to_u64(word, &id) || !id || id > INT32_MAX)
			return error_new(ERROR_USAGE, "'%s' is not a %s id", word, noun);
		if (!thread_status_read(system, (int32_t)id, &status))
			return error_new(ERROR_NOT_FOUND,
					 "there is no %s %s\n"
					 "It has ended, or has this id only inside a container.",
					 noun, word);
		if (whole_processes)
			TRY(add_process(target, status.id.pid));
		else
			TRY_ALLOC(vec_push(&target->threads.ids, status.id));
	}
	return NULL;
}

static MUST_USE struct error *find_user(const char *name, uid_t *out)
{
	uint64_t number;

	if (text_to_u64(name, &number) && number < UINT32_MAX)
		*out = (uid_t)number;
	else if (!user_by_name(name, out))
		return error_new(
			ERROR_NOT_FOUND, "there is no user '%s'%s", name,
			linkage_is_static()
				? " in /etc/passwd\nThe static build looks nowhere else: give the user's number."
				: "");
	return NULL;
}

/* With no name, the processes of every user. */
static MUST_USE struct error *add_user(const struct system *system, const char *name,
				       struct target *target)
{
	SCOPED(thread_list) all = { 0 };
	uid_t user = 0;

	if (name)
		TRY(find_user(name, &user));
	TRY(process_list_all(system, &all));
	vec_for_each(id, &all.ids) {
		struct thread_status status;

		if (id->pid != getpid() && thread_status_read(system, id->pid, &status) &&
		    (!name || status.user == user))
			TRY_ALLOC(vec_push(&target->processes, id->pid));
	}
	if (!target->processes.count && !name)
		return error_new(ERROR_NOT_FOUND, "no other process is running");
	if (!target->processes.count)
		return error_new(ERROR_NOT_FOUND, "the user '%s' has no running process", name);
	target->by_user = true;
	return NULL;
}

static MUST_USE struct error *add_cgroups(const struct cgroup_lists *lists, struct target *target)
{
	for (size_t i = 0; i < lists->count; i++) {
		char *rest = arena_text(&target->arena, lists->texts[i]);
		TRY_ALLOC(rest);

		for (const char *name; (name = strsep(&rest, ","));)
			TRY_ALLOC(vec_push(&target->cgroups, name));
	}
	return NULL;
}

static MUST_USE struct error *choose_cpus(const struct system *system, const char *list,
					  struct target *target)
{
	SCOPED(cpus) online = { 0 };

	if (!list)
		return cpus_online(system, &target->cpus);
	TRY(cpus_parse(list, &target->cpus));
	TRY(cpus_online(system, &online));
	vec_for_each(cpu, &target->cpus.numbers)
		if (!cpus_has(&online, *cpu)) {
			SCOPED(buffer) spelt = { 0 };

			cpus_spell(&online, &spelt);
			return error_new(ERROR_NOT_FOUND, "CPU %d is not online\nThese are: %s",
					 *cpu, buffer_as_text(&spelt));
		}
	target->cpus_chosen = true;
	return NULL;
}

static MUST_USE struct error *note_incarnations(const struct system *system, struct target *target)
{
	vec_for_each(cpu, &target->cpus.numbers)
		TRY_ALLOC(vec_push(&target->cpu_incarnations, cpu_incarnation(system, *cpu)));
	vec_for_each(name, &target->cgroups)
		TRY_ALLOC(
			vec_push(&target->cgroup_incarnations, cgroup_incarnation(system, *name)));
	return NULL;
}

struct error *check_own_proc(void)
{
	char link[16] = "";
	uint64_t pid;

	if (readlink("/proc/self", link, sizeof(link) - 1) > 0 && text_to_u64(link, &pid) &&
	    pid == (uint64_t)getpid())
		return NULL;
	return error_new(
		ERROR_UNSUPPORTED,
		"/proc does not show this process under its own id\n"
		"Threads and mappings are read there. Mount it in this pid namespace, as unshare --mount-proc does.");
}

struct error *target_resolve(const struct system *system, const struct target_request *request,
			     struct target *out)
{
	bool of_threads = request->pids || request->tids || request->user || request->all_threads;

	if (of_threads && (request->all_cpus || request->cgroups.count))
		return error_new(ERROR_USAGE,
				 "%s cannot go with -p, -t or -u\n"
				 "It measures whole CPUs. Leave one of them out.",
				 request->all_cpus ? "-a" : "-G");
	if (request->user && (request->pids || request->tids))
		return error_new(ERROR_USAGE, "-u cannot go with -p or -t");
	if (request->tree && !request->pids)
		return error_new(ERROR_USAGE, "--tree needs -p\n"
					      "The children of a command are measured without it.");
	if (of_threads)
		TRY(check_own_proc());

	out->kind = of_threads			? TARGET_THREADS
		    : target_requested(request) ? TARGET_CPUS
						: TARGET_COMMAND;
	/* As in perf, -t means those threads and no others. */
	out->inherit = out->kind != TARGET_CPUS && !request->no_inherit &&
		       (request->pids || !request->tids);
	out->tree = request->tree;
	TRY(choose_cpus(system, request->cpus, out));
	TRY(add_cgroups(&request->cgroups, out));
	if (out->kind == TARGET_CPUS)
		TRY(note_incarnations(system, out));
	if (request->pids)
		TRY(add_tasks(system, request->pids, true, out));
	if (request->tids)
		TRY(add_tasks(system, request->tids, false, out));
	if (request->user || request->all_threads)
		TRY(add_user(system, request->user, out));
	return target_add_new_threads(system, out);
}

/* A CPU that goes offline loses its own events for good. Those of a thread come back with it. */
static bool has_restarted(const struct system *system, const struct target *target, size_t index)
{
	uint64_t then = target->cpu_incarnations.count ? target->cpu_incarnations.items[index] : 0;
	uint64_t now = then ? cpu_incarnation(system, target->cpus.numbers.items[index]) : 0;

	return now && now != then;
}

void target_missed_cpus(const struct system *system, const struct target *target, struct cpus *out)
{
	const int *opened = target->cpus.numbers.items;
	size_t count = target->cpus.numbers.count, at = 0, kept = 0;

	out->numbers.count = 0;
	error_free(cpus_online(system, out));
	/* Both lists rise. */
	vec_for_each(cpu, &out->numbers) {
		while (at < count && opened[at] < *cpu)
			at++;
		if (at < count && opened[at] == *cpu ? has_restarted(system, target, at)
						     : !target->cpus_chosen)
			out->numbers.items[kept++] = *cpu;
	}
	out->numbers.count = kept;
}

void target_explain_missed(const struct system *system, const struct target *target,
			   struct notes *notes)
{
	SCOPED(cpus) missed = { 0 };

	target_missed_cpus(system, target, &missed);
	cpus_explain_missed(&missed, notes);
	target_explain_new_cgroups(system, target, notes);
}

void target_explain_new_cgroups(const struct system *system, const struct target *target,
				struct notes *notes)
{
	for (size_t i = 0; i < target->cgroup_incarnations.count; i++) {
		uint64_t now = cgroup_incarnation(system, target->cgroups.items[i]);

		if (now && now != target->cgroup_incarnations.items[i])
			notes_add(
				notes,
				"the cgroup '%s' was removed and made again, and what ran in the new one is missing\n"
				"A restart of a service does that. To measure across it, name the cgroup above.",
				target->cgroups.items[i]);
	}
}

static bool thread_is_alive(const struct system *system, int32_t tid)
{
	struct thread_status status;

	return thread_status_read(system, tid, &status) && !status.ended;
}

static bool process_is_alive(const struct system *system, int32_t pid)
{
	SCOPED(thread_list) threads = { 0 };

	if (thread_is_alive(system, pid))
		return true;

	/* A main thread that has ended is listed for as long as there are others. */
	AUTO(error) *error = process_list_threads(system, pid, &threads);
	return error || threads.ids.count > 1;
}

bool target_is_alive(const struct system *system, const struct target *target)
{
	vec_for_each(pid, &target->processes)
		if (process_is_alive(system, *pid))
			return true;
	vec_for_each(id, &target->threads.ids)
		if (thread_is_alive(system, id->tid))
			return true;
	return false;
}
