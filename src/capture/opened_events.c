#include "capture/opened_events.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "base/cursor.h"
#include "base/text.h"
#include "capture/fallback.h"
#include "os/cgroup.h"

enum { GROUP_ATTEMPTS = 4, FEW_DESCRIPTORS = 128 };

static struct event *event_at(const struct probes *probes, size_t index)
{
	return &probes->list->events.items[index];
}

static void close_from(struct probe *probe, size_t first)
{
	while (probe->descriptors.count > first)
		close(probe->descriptors.items[--probe->descriptors.count].fd);
}

void probes_release(struct probes *probes)
{
	for (size_t i = 0; i < probes->count; i++) {
		close_from(&probes->of[i], 0);
		vec_release(&probes->of[i].descriptors);
		cleanup_descriptor(&probes->of[i].cgroup_fd);
	}
	free(probes->of);
	*probes = (struct probes){ 0 };
}

static void set_flags(const struct probes *probes, size_t index, struct event_attr *attr)
{
	const struct event *event = event_at(probes, index);
	bool on_task = !event_at(probes, event->leader)->cpu_wide;

	if (probes->target->inherit && on_task)
		attr->flags |= ATTR_INHERIT;
	/* Members follow their leader. */
	if (event->leader != index || probes->setup.start_at_once)
		return;
	attr->flags |= ATTR_DISABLED;
	if (probes->setup.enable_on_exec && probes->target->kind == TARGET_COMMAND && on_task)
		attr->flags |= ATTR_ENABLE_ON_EXEC;
}

/* The first descriptor settles the attribute for all. *fd is minus errno on failure. */
static struct error *open_descriptor(struct probes *probes, size_t index, struct event_place place,
				     int *fd)
{
	const struct system *system = probes->list->system;
	struct event *event = event_at(probes, index);
	struct probe *probe = &probes->of[index];
	struct event_attr attr = event->attr;

	set_flags(probes, index, &attr);
	if (probe->settled) {
		*fd = open_with_room(system, &attr, place);
		return NULL;
	}
	*fd = open_with_fallbacks(system, event, &attr, place);
	if (*fd < 0) {
		probe->failure.attr = attr;
		return NULL;
	}
	probe->settled = true;
	probe->kept_to_user = attr.flags & ~event->attr.flags & ATTR_EXCLUDE_KERNEL;

	struct error *error = probe->kept_to_user ? event_keep_to_user(probes->list, event) : NULL;
	event->attr = attr;
	if (error)
		close(*fd);
	return error;
}

/* Adds a descriptor, or sets the probe's failure. */
static struct error *open_event(struct probes *probes, size_t index, struct descriptor where,
				int group_fd)
{
	const struct system *system = probes->list->system;
	const struct event *event = event_at(probes, index);
	struct probe *probe = &probes->of[index];
	struct event_place place = { where.thread.tid, where.cpu, group_fd };

	if (probe->cgroup) {
		place.pid = probe->cgroup_fd;
		place.flags = OPEN_PID_IS_CGROUP;
	}
	TRY_ALLOC(vec_reserve(&probe->descriptors, 1));
	probe->failure = (struct probe_failure){ .place = place, .attr = event->attr };
	TRY(open_descriptor(probes, index, place, &where.fd));
	if (where.fd < 0) {
		probe->failure.code = -where.fd;
		return NULL;
	}
	probe->descriptors.items[probe->descriptors.count++] = where;
	if (event->filter) {
		int result = system->control_event(system, where.fd, PERF_EVENT_IOC_SET_FILTER,
						   (uintptr_t)event->filter);
		probe->failure.in_filter = result < 0;
		probe->failure.code = -MIN(result, 0);
	}
	return NULL;
}

/* Opens the group in one place, whole or not at all. *culprit is the event that failed, if any. */
static struct error *try_group(struct probes *probes, size_t leader, struct descriptor where,
			       struct probe **culprit)
{
	size_t end = leader + events_group_size(probes->list, leader);
	size_t before = probes->of[leader].descriptors.count;
	int group_fd = -1;

	*culprit = NULL;
	for (size_t i = leader; i < end && !*culprit; i++) {
		struct probe *probe = &probes->of[i];

		if (probe->failure.code)
			continue;
		TRY(open_event(probes, i, where, group_fd));
		if (probe->failure.code)
			*culprit = probe;
		else if (i == leader)
			group_fd = vec_last(&probe->descriptors).fd;
	}
	for (size_t i = end; *culprit && i > leader; i--)
		close_from(&probes->of[i - 1], before);
	return NULL;
}

static bool thread_is_out_of_reach(const struct probes *probes, int code)
{
	return code == ESRCH || (probes->target->by_user && (code == EACCES || code == EPERM));
}

/*
 * If a thread forks just after a leader has opened, the kernel may swap the two tasks' events and
 * then refuse the members. It never swaps those of a task with an event that is not inherited.
 */
static int pin_events_to(const struct probes *probes, struct thread_id thread)
{
	struct event_attr attr = { EVENT_TYPE_SOFTWARE, ATTR_SIZE_OLDEST, SOFTWARE_DUMMY,
				   .flags = ATTR_DISABLED | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV };

	return open_with_room(probes->list->system, &attr,
			      (struct event_place){ thread.tid, -1, -1 });
}

/* Leaves a failure in one of the group's probes, unless it opened or the thread is passed over. */
static struct error *open_in_place(struct probes *probes, size_t leader, struct descriptor where,
				   struct probe **culprit)
{
	AUTO_CLOSE int pin = -1;

	for (unsigned attempt = 1;; attempt++) {
		TRY(try_group(probes, leader, where, culprit));
		if (!*culprit)
			return NULL;

		struct probe_failure *failure = &(*culprit)->failure;
		if (thread_is_out_of_reach(probes, failure->code)) {
			probes->last_passed_over = *failure;
			failure->code = 0;
			*culprit = NULL;
			return NULL;
		}
		/* ENODEV: the thread has just ended, and the next try will say so. */
		if ((failure->code != EINVAL && failure->code != ENODEV) ||
		    *culprit == &probes->of[leader] || probes->target->kind != TARGET_THREADS ||
		    attempt == GROUP_ATTEMPTS)
			return NULL;
		failure->code = 0;
		if (pin < 0)
			pin = pin_events_to(probes, where.thread);
	}
}

/* Opens the group on each CPU that it takes for one thread. */
static struct error *open_on_thread(struct probes *probes, size_t leader, struct thread_id thread,
				    struct probe **culprit)
{
	const struct target *target = probes->target;
	const struct event *event = event_at(probes, leader);
	const struct cpus *only = NULL, *cpus = &target->cpus;

	for (size_t i = events_group_size(probes->list, leader); i > 0; i--)
		only = event[i - 1].cpus ? event[i - 1].cpus : only;
	if (thread.tid >= 0 && !probes->setup.per_cpu && !target->cpus_chosen)
		return open_in_place(probes, leader, (struct descriptor){ -1, -1, thread },
				     culprit);
	if (only && (event_only_tracks(event) || (event->cpu_wide && !target->cpus_chosen)))
		cpus = only;
	vec_for_each(cpu, &cpus->numbers)
		if (!*culprit && (!only || cpus_has(only, *cpu)))
			TRY(open_in_place(probes, leader, (struct descriptor){ -1, *cpu, thread },
					  culprit));
	return NULL;
}

static struct error *open_group(struct probes *probes, size_t leader, struct probe **culprit)
{
	const struct thread_list *threads = &probes->target->threads;

	*culprit = NULL;
	if (probes->target->kind == TARGET_CPUS || event_at(probes, leader)->cpu_wide)
		return probes->threads_done ? NULL
					    : open_on_thread(probes, leader,
							     (struct thread_id){ -1, -1 }, culprit);
	for (size_t i = probes->threads_done; i < threads->ids.count && !*culprit; i++)
		TRY(open_on_thread(probes, leader, threads->ids.items[i], culprit));
	return NULL;
}

/* Closes the group, and rearranges it so that what is left of it can be tried again. */
static void regroup(struct probes *probes, size_t leader, struct probe *culprit)
{
	size_t end = leader + events_group_size(probes->list, leader);
	bool weak = event_at(probes, leader)->modifiers & MODIFIER_WEAK;

	for (size_t i = leader; i < end; i++)
		close_from(&probes->of[i], 0);
	if (culprit == &probes->of[leader]) {
		for (size_t i = leader + 1; i < end; i++)
			event_at(probes, i)->leader = leader + 1;
	} else if (weak && !culprit->failure.in_filter && culprit->failure.code != ENOENT) {
		events_ungroup(probes->list, leader);
		culprit->failure.code = 0;
		for (size_t i = leader; i < end; i++)
			probes->of[i].ungrouped = true;
	}
}

static struct error *open_groups(struct probes *probes)
{
	for (size_t leader = 0; leader < probes->count;) {
		struct probe *first = &probes->of[leader], *culprit = NULL;
		size_t size = events_group_size(probes->list, leader);

		if (first->failure.code)
			culprit = size > 1 ? first : NULL;
		else if (event_at(probes, leader)->tool == TOOL_NONE)
			TRY(open_group(probes, leader, &culprit));
		if (!culprit) {
			leader += size;
			continue;
		}
		regroup(probes, leader, culprit);
		if (culprit->failure.code && probes->setup.all_or_nothing)
			break;
	}
	return NULL;
}

/* With every thread passed over, the reason for that is the events' failure. */
static struct error *check_any_opened(struct probes *probes)
{
	for (size_t i = 0; i < probes->count; i++)
		if (probes->of[i].descriptors.count)
			return NULL;
	if (probes->last_passed_over.code == ESRCH)
		return error_new(ERROR_NOT_FOUND, "every thread to be measured has ended");
	for (size_t i = 0; i < probes->count; i++)
		if (!probes->of[i].failure.code && event_at(probes, i)->tool == TOOL_NONE)
			probes->of[i].failure = probes->last_passed_over;
	return NULL;
}

/* The event's place among those that were written: one of them may stand for several. */
static size_t written_place(const struct probes *probes, size_t index)
{
	size_t origin = event_at(probes, index)->origin, place = 0;

	for (size_t earlier = 0; earlier < origin; earlier++) {
		size_t i = 0;

		while (i < probes->count && event_at(probes, i)->origin != earlier)
			i++;
		place += i < probes->count;
	}
	return place;
}

static struct error *open_cgroups(struct probes *probes)
{
	const struct target *target = probes->target;
	size_t named = target->cgroups.count, written = 0;

	for (size_t i = 0; named && i < probes->count; i++) {
		const struct event *event = event_at(probes, i);
		size_t place = named == 1 ? 0 : written_place(probes, i);
		const char *name = place < named ? target->cgroups.items[place] : "";

		if (!event_only_tracks(event))
			written = MAX(written, place + 1);
		/* A process's mappings matter even if they were made before it joined. */
		if (!*name || event->tool != TOOL_NONE || event_only_tracks(event))
			continue;
		TRY(cgroup_open(probes->list->system, name, &probes->of[i].cgroup_fd));
		probes->of[i].cgroup = name;
	}
	if (named > MAX(written, 1))
		return error_new(
			ERROR_USAGE,
			"-G names %zu cgroups, one for each event, but there are fewer events",
			named);
	return NULL;
}

struct error *probes_open(struct probes *out, struct event_list *list, const struct target *target,
			  struct probes_setup setup)
{
	bool per_cpu = setup.per_cpu || target->cpus_chosen || target->kind == TARGET_CPUS;

	*out = (struct probes){ .list = list, .target = target, .setup = setup };
	out->of = calloc(list->events.count + 1, sizeof(*out->of));
	TRY_ALLOC(out->of);
	for (; out->count < list->events.count; out->count++)
		out->of[out->count].cgroup_fd = -1;
	out->descriptors_wanted = out->count * MAX(target->threads.ids.count, 1) *
				  (per_cpu ? target->cpus.numbers.count : 1);
	/* Even if the events would just fit, other files must open after them. */
	if (out->descriptors_wanted > FEW_DESCRIPTORS)
		raise_file_limit(list->system);
	TRY(open_cgroups(out));
	TRY(probes_extend(out));
	return check_any_opened(out);
}

struct error *probes_extend(struct probes *probes)
{
	TRY(open_groups(probes));
	probes->threads_done = probes->target->threads.ids.count;
	return NULL;
}

void probe_enable(const struct probes *probes, size_t index, bool enable)
{
	const struct system *system = probes->list->system;

	/* A second pass reaches the heirs that were born during the first. */
	for (unsigned pass = 0; pass <= probes->target->inherit; pass++)
		vec_for_each(descriptor, &probes->of[event_at(probes, index)->leader].descriptors)
			system->control_event(
				system, descriptor->fd,
				enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

bool probes_enable(const struct probes *probes, const char *name, bool enable)
{
	bool found = false;

	for (size_t i = 0; i < probes->count; i++) {
		const struct event *event = event_at(probes, i);

		if (name ? text_equal(event->name, name) : event->leader == i) {
			probe_enable(probes, i, enable);
			found = true;
		}
	}
	return found;
}

/* How many of its group's open events come before the one at `index`. */
static size_t place_in_group(const struct probes *probes, size_t index)
{
	size_t place = 0;

	for (size_t i = event_at(probes, index)->leader; i < index; i++)
		place += probes->of[i].descriptors.count != 0;
	return place;
}

bool probe_read(const struct probes *probes, size_t index, const struct descriptor *descriptor,
		struct probe_reading *out)
{
	enum { LARGEST_READ = 16 * KIB }; /* the kernel's limit on a group */
	const struct system *system = probes->list->system;
	uint64_t format = event_at(probes, index)->attr.read_format;
	uint8_t bytes[LARGEST_READ];
	ssize_t got = system->read_event(system, descriptor->fd, bytes, sizeof(bytes));
	struct cursor in = cursor_over(bytes, got > 0 ? (size_t)got : 0, false);

	*out = (struct probe_reading){ .value = cursor_u64(&in) };
	out->enabled = format & READ_TIME_ENABLED ? cursor_u64(&in) : 0;
	out->running = format & READ_TIME_RUNNING ? cursor_u64(&in) : 0;
	if (format & READ_GROUP) {
		size_t words = 1 + !!(format & READ_ID) + !!(format & READ_LOST);

		cursor_skip(&in, place_in_group(probes, index) * words * sizeof(uint64_t));
		out->value = cursor_u64(&in);
	}
	cursor_skip(&in, format & READ_ID ? sizeof(uint64_t) : 0);
	out->lost = format & READ_LOST ? cursor_u64(&in) : 0;
	return !in.overrun;
}

uint64_t descriptor_id(const struct system *system, const struct descriptor *descriptor)
{
	uint64_t id = 0;

	system->control_event(system, descriptor->fd, PERF_EVENT_IOC_ID, (uintptr_t)&id);
	return id;
}
