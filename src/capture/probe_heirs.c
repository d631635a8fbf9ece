#include "capture/probe_heirs.h"

#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>

#include "abi/records.h"
#include "base/clock.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/thread.h"
#include "capture/birth_watch.h"
#include "capture/fallback.h"
#include "events/probes.h"

enum { NOTICEABLE_HOLD_MS = 100, ENDED_IDS_KEPT = 1 << 17 };

struct heir_model {
	const struct descriptor *descriptor;
	size_t event;
	uint64_t id;
	bool enabled;
	struct counter_reading ended; /* the sum of the heirs that are closed */
};

struct heir_task {
	int32_t tid;
	int *fds; /* one for each model, or negative; NULL for a thread of the target itself */
};

struct probe_heirs {
	const struct opened_events *events;
	bool has_rings;
	struct birth_watch watch;
	struct thread_handle thread;

	pthread_mutex_t lock; /* for all that follows */
	MAP(struct heir_model) models; /* by descriptor */
	VEC(struct heir_task) tasks;
	MAP(uint64_t) model_ids, former_model_ids; /* by an heir's id */
	size_t tasks_adopted, tasks_missed;
	bool tracer_has_gone;
	int why_missed; /* an errno value */
};

static struct heir_task *find_task(const struct probe_heirs *heirs, int32_t tid)
{
	vec_for_each(task, &heirs->tasks)
		if (task->tid == tid)
			return task;
	return NULL;
}

static int control(const struct probe_heirs *heirs, int fd, unsigned long request, int argument)
{
	const struct system *system = heirs->events->list->system;

	return system->control_event(system, fd, request, (uintptr_t)argument);
}

/* Returns a descriptor that is off, or minus errno. */
static int open_heir(const struct probe_heirs *heirs, const struct heir_model *model, int32_t tid)
{
	const struct event_list *list = heirs->events->list;
	const struct event *event = &list->events.items[model->event];
	struct event_scope scope = { .pid = tid, .cpu = model->descriptor->cpu, .group_fd = -1 };
	struct event_attr attr = event->attr;

	attr.flags = (attr.flags | ATTR_DISABLED) & ~ATTR_ENABLE_ON_EXEC;
	probe_aim(event->probe, model->descriptor->point, &attr);

	AUTO_CLOSE int fd = open_with_room(list->system, &attr, scope);
	int result = fd >= 0 && heirs->has_rings
			     ? control(heirs, fd, PERF_EVENT_IOC_SET_OUTPUT, model->descriptor->fd)
			     : 0;
	return result < 0 ? result : take_descriptor(&fd);
}

static void close_heirs(const struct probe_heirs *heirs, int *fds)
{
	for (size_t i = 0; fds && i < heirs->models.count; i++)
		cleanup_descriptor(&fds[i]);
	free(fds);
}

static bool note_id(struct probe_heirs *heirs, const struct heir_model *model, int fd)
{
	uint64_t id = descriptor_id(heirs->events->list->system, &(struct descriptor){ .fd = fd });

	return map_find_or_put(&heirs->model_ids, MAP_KEY(id), model->id);
}

/*
 * Tasks may come and go for days, and a flight recorder's ring may keep their records for long. So
 * the ids are kept in two generations, and a new one starts with those of the living.
 */
static bool forget_old_ids(struct probe_heirs *heirs)
{
	if (heirs->model_ids.count < ENDED_IDS_KEPT + 2 * heirs->tasks.count * heirs->models.count)
		return true;
	map_release(&heirs->former_model_ids);
	heirs->former_model_ids = heirs->model_ids;
	memset(&heirs->model_ids, 0, sizeof(heirs->model_ids));
	vec_for_each(task, &heirs->tasks)
		for (size_t i = 0; task->fds && i < heirs->models.count; i++)
			if (task->fds[i] >= 0 &&
			    !note_id(heirs, &heirs->models.items[i], task->fds[i]))
				return false;
	return true;
}

/* Returns 0, or an errno value. */
static int enlist(struct probe_heirs *heirs, const struct heir_model *model, int fd)
{
	if (fd < 0)
		return fd == -ESRCH ? 0 : -fd;
	if (heirs->has_rings && !(forget_old_ids(heirs) && note_id(heirs, model, fd)))
		return ENOMEM;
	return model->enabled ? -control(heirs, fd, PERF_EVENT_IOC_ENABLE, 0) : 0;
}

/* Only this thread changes the tasks. Opening and closing are slow, so they are not under lock. */
static void adopt(struct probe_heirs *heirs, int32_t tid)
{
	struct heir_task task = { tid, calloc(heirs->models.count, sizeof(*task.fds)) };

	for (size_t i = 0; task.fds && i < heirs->models.count; i++)
		task.fds[i] = open_heir(heirs, &heirs->models.items[i], tid);

	HOLD_LOCK(&heirs->lock);
	bool kept = task.fds && vec_push(&heirs->tasks, task);
	int code = kept ? 0 : ENOMEM;
	for (size_t i = 0; kept && i < heirs->models.count; i++)
		code = enlist(heirs, &heirs->models.items[i], task.fds[i]) ?: code;
	if (!kept)
		close_heirs(heirs, task.fds);
	heirs->tasks_adopted++;
	heirs->tasks_missed += code != 0;
	heirs->why_missed = code ?: heirs->why_missed;
}

static void add_reading(struct counter_reading *sum, struct counter_reading more)
{
	sum->value += more.value;
	sum->enabled += more.enabled;
	sum->running += more.running;
	sum->lost += more.lost;
}

static void read_heir(const struct probe_heirs *heirs, const struct heir_model *model,
		      const struct heir_task *task, struct counter_reading *sum)
{
	struct descriptor heir = { .fd = task->fds ? task->fds[model - heirs->models.items] : -1 };
	struct counter_reading reading;

	if (heir.fd >= 0 && descriptor_read(heirs->events, model->event, &heir, &reading))
		add_reading(sum, reading);
}

static void bury(struct probe_heirs *heirs, struct heir_task *task)
{
	int *fds = task->fds;

	pthread_mutex_lock(&heirs->lock);
	vec_for_each(model, &heirs->models)
		read_heir(heirs, model, task, &model->ended);
	*task = heirs->tasks.items[--heirs->tasks.count];
	pthread_mutex_unlock(&heirs->lock);
	close_heirs(heirs, fds);
}

static void *follow_tasks(void *argument)
{
	struct probe_heirs *heirs = argument;

	for (struct task_news news; birth_watch_next(&heirs->watch, &news);) {
		struct heir_task *task = find_task(heirs, news.tid);

		if (news.what == TASK_HAS_ENDED && task)
			bury(heirs, task);
		if (news.what != TASK_IS_HELD)
			continue;
		if (!task)
			adopt(heirs, news.tid);
		birth_watch_let_go(&heirs->watch);
	}

	HOLD_LOCK(&heirs->lock);
	heirs->tracer_has_gone = true;
	return NULL;
}

static MUST_USE struct error *add_models(struct probe_heirs *heirs, size_t event)
{
	const struct opened_events *events = heirs->events;
	const struct opened_event *opened = &events->of[event];
	bool on = events->setup.start_at_once ||
		  (events->list->events.items[event].attr.flags & ATTR_ENABLE_ON_EXEC);

	vec_for_each(descriptor, &opened->descriptors) {
		if (descriptor->thread.tid != opened->descriptors.items[0].thread.tid)
			break;

		struct heir_model model = { .descriptor = descriptor,
					    .event = event,
					    .id = descriptor_id(events->list->system, descriptor),
					    .enabled = on };
		TRY_ALLOC(
			map_find_or_put(&heirs->models, MAP_KEY((uint64_t)descriptor->fd), model));
	}
	return NULL;
}

/* For the threads that have started since the events were opened. It adds them to `known`. */
static MUST_USE struct error *adopt_latecomers(struct probe_heirs *heirs, struct thread_list *known)
{
	SCOPED(thread_list) now = { 0 };

	vec_for_each(pid, &heirs->events->target->processes)
		TRY(process_list_threads(heirs->events->list->system, *pid, &now));
	vec_for_each(thread, &now.ids) {
		if (find_task(heirs, thread->tid))
			continue;
		TRY_ALLOC(vec_push(&known->ids, *thread));
		adopt(heirs, thread->tid);
	}
	return NULL;
}

static MUST_USE struct error *start_watching(struct probe_heirs *heirs)
{
	SCOPED(thread_list) known = { 0 };

	vec_for_each(thread, &heirs->events->target->threads.ids)
		TRY_ALLOC(vec_push(&known.ids, *thread) &&
			  vec_push(&heirs->tasks, (struct heir_task){ .tid = thread->tid }));
	TRY(adopt_latecomers(heirs, &known));

	struct error *error = birth_watch_start(&heirs->watch, &known);
	if (error)
		return error_explain(
			error,
			"Probes reach new threads and processes by ptrace, which a debugger or a sandbox prevents.\n"
			"Use --no-inherit to leave those out, or -a.");
	TRY(adopt_latecomers(heirs, &known));
	return thread_spawn(&heirs->thread, follow_tasks, heirs);
}

struct error *probe_heirs_start(struct opened_events *events, bool has_rings)
{
	const struct target *target = events->target;
	bool needed = false;

	for (size_t i = 0; i < events->count; i++)
		needed |= events->list->events.items[i].probe && events->of[i].descriptors.count;
	if (!needed || !target->inherit || target->kind == TARGET_CPUS)
		return NULL;

	struct probe_heirs *heirs = events->heirs = calloc(1, sizeof(*heirs));
	TRY_ALLOC(heirs);
	*heirs = (struct probe_heirs){ .events = events,
				       .has_rings = has_rings,
				       .lock = PTHREAD_MUTEX_INITIALIZER };
	for (size_t i = 0; i < events->count; i++)
		if (events->list->events.items[i].probe)
			TRY(add_models(heirs, i));
	return start_watching(heirs);
}

void probe_heirs_free(struct probe_heirs *heirs)
{
	if (!heirs)
		return;
	birth_watch_interrupt(&heirs->watch);
	error_free(thread_join(&heirs->thread));
	birth_watch_release(&heirs->watch);
	vec_for_each(task, &heirs->tasks)
		close_heirs(heirs, task->fds);
	vec_release(&heirs->tasks);
	map_release(&heirs->models);
	map_release(&heirs->model_ids);
	map_release(&heirs->former_model_ids);
	free(heirs);
}

void probe_heirs_enable(struct probe_heirs *heirs, size_t event, bool enable)
{
	if (!heirs)
		return;

	HOLD_LOCK(&heirs->lock);
	for (size_t i = 0; i < heirs->models.count; i++) {
		if (heirs->models.items[i].event != event)
			continue;
		heirs->models.items[i].enabled = enable;
		vec_for_each(task, &heirs->tasks)
			if (task->fds && task->fds[i] >= 0)
				control(heirs, task->fds[i],
					enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}

void probe_heirs_read(struct probe_heirs *heirs, const struct descriptor *model,
		      struct counter_reading *sum)
{
	if (!heirs)
		return;

	HOLD_LOCK(&heirs->lock);
	const struct heir_model *found = map_find(&heirs->models, MAP_KEY((uint64_t)model->fd));
	if (!found)
		return;
	add_reading(sum, found->ended);
	vec_for_each(task, &heirs->tasks)
		read_heir(heirs, found, task, sum);
}

static void rename_at(const struct probe_heirs *heirs, char *word)
{
	const uint64_t key[] = { load_u64(word, false) };
	const uint64_t *id =
		map_find(&heirs->model_ids, key) ?: map_find(&heirs->former_model_ids, key);

	if (id)
		memcpy(word, id, sizeof(*id));
}

/* With a probe there is always a second event, so every record has SAMPLE_IDENTIFIER. */
void probe_heirs_rename(struct probe_heirs *heirs, struct buffer *records, size_t from)
{
	if (!heirs || records->failed)
		return;

	HOLD_LOCK(&heirs->lock);
	while (heirs->model_ids.count && records->size - from >= RECORD_HEADER_SIZE) {
		char *record = records->data + from;
		uint32_t type = load_u32(record, false);
		size_t size = load_u16(record + RECORD_SIZE_AT, false);

		if (size < RECORD_HEADER_SIZE + sizeof(uint64_t) || size > records->size - from)
			break;
		if (type == RECORD_SAMPLE || type == RECORD_LOST)
			rename_at(heirs, record + RECORD_HEADER_SIZE);
		if (type != RECORD_SAMPLE)
			rename_at(heirs, record + size - sizeof(uint64_t));
		from += size;
	}
}

void probe_heirs_explain(struct probe_heirs *heirs, struct notes *notes)
{
	char meaning[128];

	if (!heirs)
		return;

	HOLD_LOCK(&heirs->lock);
	if (heirs->tasks_missed)
		notes_add(notes,
			  "the probes missed %zu new threads or processes: %s\n"
			  "With -a, probes need nothing for each task.",
			  heirs->tasks_missed,
			  strerror_r(heirs->why_missed, meaning, sizeof(meaning)));

	const struct birth_tally *tally = heirs->watch.tally;
	if (heirs->tracer_has_gone)
		notes_add(notes, "the probes may have missed new threads or processes\n"
				 "The helper process that watches for them was killed.");
	if (tally && tally->unserved)
		notes_add(
			notes,
			"the probes missed threads or processes that started while tacho was stopped");
	if (tally && tally->held_ns >= NOTICEABLE_HOLD_MS * NS_PER_MS)
		notes_add(
			notes,
			"new threads and processes waited %" PRIu64 " ms in all for their probes\n"
			"That is part of the times measured. With -a or --no-inherit, none waits.",
			(uint64_t)(tally->held_ns / NS_PER_MS));
}

size_t probe_heirs_count_tasks(struct probe_heirs *heirs)
{
	if (!heirs)
		return 0;

	HOLD_LOCK(&heirs->lock);
	return heirs->tasks_adopted;
}
