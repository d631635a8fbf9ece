#include "capture/opened_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "capture/fallback.h"
#include "capture/probe_heirs.h"
#include "capture/spares.h"
#include "events/probes.h"
#include "os/cgroup.h"

enum { GROUP_ATTEMPTS = 4, FEW_DESCRIPTORS = 128 };

static struct event *event_at(const struct opened_events *events, size_t index)
{
	return &events->list->events.items[index];
}

static void close_from(struct opened_event *opened, size_t first)
{
	while (opened->descriptors.count > first)
		close(opened->descriptors.items[--opened->descriptors.count].fd);
}

void opened_events_release(struct opened_events *events)
{
	probe_heirs_free(events->heirs);
	for (size_t i = 0; i < events->count; i++) {
		close_from(&events->of[i], 0);
		vec_release(&events->of[i].descriptors);
		cleanup_descriptor(&events->of[i].cgroup_fd);
	}
	free(events->of);
	*events = (struct opened_events){ 0 };
}

static void set_flags(const struct opened_events *events, size_t index, struct event_attr *attr)
{
	const struct event *event = event_at(events, index);
	bool on_task = !event_at(events, event->leader)->cpu_wide;

	if (event_is_inherited(events->list, event, events->target) && on_task && !event->probe)
		attr->flags |= ATTR_INHERIT;
	/* Members follow their leader. */
	if (event->leader != index || events->setup.start_at_once)
		return;
	attr->flags |= ATTR_DISABLED;
	if (events->setup.enable_on_exec && events->target->kind == TARGET_COMMAND && on_task)
		attr->flags |= ATTR_ENABLE_ON_EXEC;
}

/* The first descriptor settles the attribute for all. *fd is minus errno on failure. */
static MUST_USE struct error *open_descriptor(struct opened_events *events, size_t index,
					      struct event_scope scope, uint32_t point, int *fd)
{
	const struct system *system = events->list->system;
	struct event *event = event_at(events, index);
	struct opened_event *opened = &events->of[index];
	struct event_attr attr = event->attr;

	set_flags(events, index, &attr);
	if (event->probe)
		probe_aim(event->probe, point, &attr);
	if (opened->settled) {
		*fd = open_with_room(system, &attr, scope);
		return NULL;
	}
	*fd = open_with_fallbacks(system, event, &attr, scope);
	if (*fd < 0) {
		opened->failure.attr = attr;
		return NULL;
	}
	opened->settled = true;
	opened->kept_to_user = attr.flags & ~event->attr.flags & ATTR_EXCLUDE_KERNEL;

	struct error *error = opened->kept_to_user ? event_keep_to_user(events->list, event) : NULL;
	event->attr = attr;
	/* A recording has no use for a pointer. */
	if (event->probe)
		event->attr.config1 = 0;
	if (error)
		close(*fd);
	return error;
}

/* At once: a task that is born before would inherit the event without it. */
static MUST_USE struct error *attach_program(const struct opened_events *events, size_t index,
					     int fd)
{
	const struct system *system = events->list->system;
	int program = events->setup.extras ? events->setup.extras[index].program : -1;
	int result = program < 0 ? 0
				 : system->control_event(system, fd, PERF_EVENT_IOC_SET_BPF,
							 (uintptr_t)program);

	/* Newer kernels refuse for a thread that has ended since. */
	if (result >= 0 || result == -ENODEV)
		return NULL;
	return error_explain(error_system(-result, "%s: cannot attach the BPF program",
					  event_at(events, index)->name),
			     "To do without it, use --call-graph unwind,65528.");
}

/* Adds a descriptor, or sets the event's failure. */
static MUST_USE struct error *open_event(struct opened_events *events, size_t index,
					 struct descriptor where, int group_fd)
{
	const struct system *system = events->list->system;
	const struct event *event = event_at(events, index);
	struct opened_event *opened = &events->of[index];
	struct event_scope scope = { .pid = where.thread.tid,
				     .cpu = where.cpu,
				     .group_fd = group_fd };

	if (opened->cgroup) {
		scope.pid = opened->cgroup_fd;
		scope.flags = OPEN_PID_IS_CGROUP;
	}
	TRY_ALLOC(vec_reserve(&opened->descriptors, 2));
	opened->failure = (struct open_failure){ .scope = scope, .attr = event->attr };
	TRY(open_descriptor(events, index, scope, where.point, &where.fd));
	if (where.fd < 0) {
		opened->failure.code = -where.fd;
		return NULL;
	}
	opened->descriptors.items[opened->descriptors.count++] = where;
	TRY(attach_program(events, index, where.fd));
	spares_open(events, index, where, scope);
	if (event->filter) {
		int result = system->control_event(system, where.fd, PERF_EVENT_IOC_SET_FILTER,
						   (uintptr_t)event->filter);
		opened->failure.in_filter = result < 0;
		opened->failure.code = -MIN(result, 0);
	}
	return NULL;
}

/* A probe has a descriptor for each of its points. */
static MUST_USE struct error *open_points(struct opened_events *events, size_t index,
					  struct descriptor where, int group_fd)
{
	const struct event_probe *probe = event_at(events, index)->probe;

	assert(!probe || probe->point_count);
	do
		TRY(open_event(events, index, where, group_fd));
	while (probe && ++where.point < probe->point_count && !events->of[index].failure.code);
	return NULL;
}

/* Opens the group in one place, whole or not at all. *culprit is the event that failed, if any. */
static MUST_USE struct error *try_group(struct opened_events *events, size_t leader,
					struct descriptor where, struct opened_event **culprit)
{
	size_t end = leader + events_group_size(events->list, leader);
	size_t before = events->of[leader].descriptors.count;
	int group_fd = -1;

	*culprit = NULL;
	for (size_t i = leader; i < end && !*culprit; i++) {
		struct opened_event *opened = &events->of[i];

		if (opened->failure.code)
			continue;
		TRY(open_points(events, i, where, group_fd));
		if (opened->failure.code)
			*culprit = opened;
		else if (i == leader)
			group_fd = vec_last(&opened->descriptors).fd;
	}
	for (size_t i = end; *culprit && i > leader; i--)
		close_from(&events->of[i - 1], before);
	return NULL;
}

static bool thread_is_out_of_reach(const struct opened_events *events, int code)
{
	return code == ESRCH || (events->target->by_user && (code == EACCES || code == EPERM));
}

/*
 * If a thread forks just after a leader has opened, the kernel may swap the two tasks' events and
 * then refuse the members. It never swaps those of a task with an event that is not inherited.
 */
static int pin_events_to(const struct opened_events *events, struct thread_id thread)
{
	struct event_attr attr = { .type = EVENT_TYPE_SOFTWARE,
				   .size = ATTR_SIZE_OLDEST,
				   .config = SOFTWARE_DUMMY,
				   .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };

	return open_with_room(events->list->system, &attr,
			      (struct event_scope){ .pid = thread.tid, .cpu = -1, .group_fd = -1 });
}

/* Leaves a failure in one of the group's events, unless it opened or the thread is passed over. */
static MUST_USE struct error *open_in_place(struct opened_events *events, size_t leader,
					    struct descriptor where, struct opened_event **culprit)
{
	AUTO_CLOSE int pin = -1;

	for (unsigned attempt = 1;; attempt++) {
		TRY(try_group(events, leader, where, culprit));
		if (!*culprit)
			return NULL;

		struct open_failure *failure = &(*culprit)->failure;
		if (thread_is_out_of_reach(events, failure->code)) {
			events->last_passed_over = *failure;
			failure->code = 0;
			*culprit = NULL;
			return NULL;
		}
		/* ENODEV: the thread has just ended, and the next try will say so. */
		if ((failure->code != EINVAL && failure->code != ENODEV) ||
		    *culprit == &events->of[leader] || events->target->kind != TARGET_THREADS ||
		    attempt == GROUP_ATTEMPTS)
			return NULL;
		failure->code = 0;
		if (pin < 0)
			pin = pin_events_to(events, where.thread);
	}
}

/* Opens the group on each CPU that it takes for one thread. */
static MUST_USE struct error *open_on_thread(struct opened_events *events, size_t leader,
					     struct thread_id thread, struct opened_event **culprit)
{
	const struct target *target = events->target;
	const struct event *event = event_at(events, leader);
	const struct cpus *only = NULL, *named = NULL, *cpus = &target->cpus;

	for (size_t i = events_group_size(events->list, leader); i > 0; i--) {
		only = event[i - 1].cpus ?: only;
		named = event[i - 1].terms.cpus ?: named;
	}
	if (thread.tid >= 0 && !events->setup.per_cpu && !target->cpus_chosen && !named)
		return open_in_place(events, leader,
				     (struct descriptor){ .fd = -1, .cpu = -1, .thread = thread },
				     culprit);
	/* Any CPU can read an uncore box, and its own list only suggests some. */
	if (named && event->cpu_wide)
		only = named;
	if (only && (event_only_tracks(event) || (event->cpu_wide && !target->cpus_chosen)))
		cpus = only;
	vec_for_each(cpu, &cpus->numbers)
		if (!*culprit && (!only || cpus_has(only, *cpu)) &&
		    (!named || cpus_has(named, *cpu)))
			TRY(open_in_place(
				events, leader,
				(struct descriptor){ .fd = -1, .cpu = *cpu, .thread = thread },
				culprit));
	return NULL;
}

static MUST_USE struct error *open_group(struct opened_events *events, size_t leader,
					 struct opened_event **culprit)
{
	const struct thread_list *threads = &events->target->threads;

	*culprit = NULL;
	if (events->target->kind == TARGET_CPUS || event_at(events, leader)->cpu_wide)
		return events->threads_done ? NULL
					    : open_on_thread(events, leader,
							     (struct thread_id){ -1, -1 }, culprit);
	for (size_t i = events->threads_done; i < threads->ids.count && !*culprit; i++)
		TRY(open_on_thread(events, leader, threads->ids.items[i], culprit));
	return NULL;
}

/* Closes the group, and rearranges it so that what is left of it can be tried again. */
static void regroup(struct opened_events *events, size_t leader, struct opened_event *culprit)
{
	size_t end = leader + events_group_size(events->list, leader);
	bool weak = event_at(events, leader)->modifiers & MODIFIER_WEAK;

	for (size_t i = leader; i < end; i++)
		close_from(&events->of[i], 0);
	if (culprit == &events->of[leader]) {
		for (size_t i = leader + 1; i < end; i++)
			event_at(events, i)->leader = leader + 1;
	} else if (weak && !culprit->failure.in_filter && culprit->failure.code != ENOENT) {
		events_ungroup(events->list, leader);
		culprit->failure.code = 0;
		for (size_t i = leader; i < end; i++)
			events->of[i].ungrouped = true;
	}
}

struct error *opened_events_extend(struct opened_events *events)
{
	for (size_t leader = 0; leader < events->count;) {
		struct opened_event *first = &events->of[leader], *culprit = NULL;
		size_t size = events_group_size(events->list, leader);

		if (first->failure.code)
			culprit = size > 1 ? first : NULL;
		else if (event_at(events, leader)->tool == TOOL_NONE)
			TRY(open_group(events, leader, &culprit));
		if (!culprit) {
			leader += size;
			continue;
		}
		regroup(events, leader, culprit);
		if (culprit->failure.code && events->setup.all_or_nothing)
			break;
	}
	events->threads_done = events->target->threads.ids.count;
	return NULL;
}

/* With every thread passed over, the reason for that is the events' failure. */
static MUST_USE struct error *check_any_opened(struct opened_events *events)
{
	for (size_t i = 0; i < events->count; i++)
		if (events->of[i].descriptors.count)
			return NULL;
	if (events->last_passed_over.code == ESRCH)
		return error_new(ERROR_NOT_FOUND, "every thread to be measured has ended");
	for (size_t i = 0; i < events->count; i++)
		if (!events->of[i].failure.code && event_at(events, i)->tool == TOOL_NONE)
			events->of[i].failure = events->last_passed_over;
	return NULL;
}

/* The event's place among those that were written: one of them may stand for several. */
static size_t written_place(const struct opened_events *events, size_t index)
{
	size_t origin = event_at(events, index)->origin, place = 0;

	for (size_t earlier = 0; earlier < origin; earlier++) {
		size_t i = 0;

		while (i < events->count && event_at(events, i)->origin != earlier)
			i++;
		place += i < events->count;
	}
	return place;
}

static MUST_USE struct error *open_cgroups(struct opened_events *events)
{
	const struct target *target = events->target;
	size_t named = target->cgroups.count, written = 0;

	for (size_t i = 0; i < events->count; i++) {
		const struct event *event = event_at(events, i);
		size_t place = named > 1 ? written_place(events, i) : 0;
		const char *name = place < named ? target->cgroups.items[place] : event->cgroup ?: "";

		if (!event_only_tracks(event))
			written = MAX(written, place + 1);
		/* A process's mappings matter even if they were made before it joined. */
		if (!*name || event->tool != TOOL_NONE || event_only_tracks(event))
			continue;
		TRY(cgroup_open(events->list->system, name, &events->of[i].cgroup_fd));
		events->of[i].cgroup = name;
	}
	if (named > MAX(written, 1))
		return error_new(
			ERROR_USAGE,
			"-G names %zu cgroups, one for each event, but there are fewer events",
			named);
	return NULL;
}

static MUST_USE struct error *check_named_cpus(const struct event_list *list,
					       const struct target *target)
{
	vec_for_each(event, &list->events) {
		bool any = !event->terms.cpus;

		for (size_t i = 0; !any && i < target->cpus.numbers.count; i++)
			any = cpus_has(event->terms.cpus, target->cpus.numbers.items[i]);
		if (!any)
			return error_new(ERROR_USAGE, "%s: none of the CPUs of its term cpu is %s",
					 event->name,
					 target->cpus_chosen ? "among those of -C" : "online");
	}
	return NULL;
}

struct error *opened_events_open(struct opened_events *out, struct event_list *list,
				 const struct target *target, struct open_setup setup)
{
	bool per_cpu = setup.per_cpu || target->cpus_chosen || target->kind == TARGET_CPUS;

	*out = (struct opened_events){ .list = list, .target = target, .setup = setup };
	out->of = calloc(list->events.count + 1, sizeof(*out->of));
	TRY_ALLOC(out->of);
	for (; out->count < list->events.count; out->count++)
		out->of[out->count].cgroup_fd = -1;
	out->descriptors_wanted = out->count * MAX(target->threads.ids.count, 1) *
				  (per_cpu ? target->cpus.numbers.count : 1);
	/* Even if the events would just fit, other files must open after them. */
	if (out->descriptors_wanted > FEW_DESCRIPTORS)
		raise_file_limit(list->system);
	TRY(check_named_cpus(list, target));
	TRY(open_cgroups(out));
	TRY(opened_events_extend(out));
	return check_any_opened(out);
}
