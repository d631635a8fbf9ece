#include "analysis/sched/timeline.h"

#include <inttypes.h>

#define NO_ARRIVAL                                                                      \
	{                                                                               \
		.time = SCHED_UNKNOWN, .waited = SCHED_UNKNOWN, .delay = SCHED_UNKNOWN, \
		.before_move = SCHED_UNKNOWN                                            \
	}

static const struct sched_thread blank = { .parent = -1, .name = "swapper", .arrival = NO_ARRIVAL };

static uint64_t field_number(const struct trace_field *field, const struct ordered_event *event)
{
	return field ? trace_field_number(field, event->raw) : NO_TRACEPOINT_VALUE;
}

/* The thread that ran. Tracepoints have the kernel's own ids, and samples the recorder's. */
static int32_t actor_of(const struct sched_timeline *timeline, const struct ordered_event *event)
{
	const struct trace_field *field = timeline->events.fields[event->action].actor;

	return field ? (int32_t)field_number(field, event) : event->thread.task.tid;
}

/* `mention` is the field with its name, if any. That cannot tell kernel workers apart. */
static MUST_USE struct error *introduce(struct sched_timeline *timeline,
					struct sched_thread *thread,
					const struct ordered_event *event,
					const struct trace_field *mention)
{
	struct task_id *task = &thread->base.task;
	struct thread_snapshot snapshot = { 0 };
	int32_t local = event->thread.task.tid;

	thread->number = (uint32_t)(thread - sched_thread_numbered(timeline, 1)) + 1;
	timeline->in_namespace |= event->action && local >= 0 && local != actor_of(timeline, event);
	if (!timeline->in_namespace) {
		const struct sched_kin *kin =
			map_find(&timeline->events.kin, MAP_KEY((uint32_t)task->tid));

		task->pid = kin ? kin->pid : task->tid;
		thread->parent = kin ? kin->parent : -1;
		map_history_at(pipeline_maps(timeline->pipeline), *task, event->thread.time,
			       &snapshot);
	}

	struct bytes name = mention ? trace_field_text(mention, event->raw) : (struct bytes){ 0 };
	thread->name = snapshot.comm
			       ?: name.size ? textset_intern(&timeline->names,
							     (const char *)name.data, name.size)
					    : "[unknown]";
	TRY_ALLOC(thread->name);
	return NULL;
}

static inline struct sched_recent *recent_of(struct sched_timeline *timeline, int32_t tid)
{
	return &timeline->recent[(uint32_t)tid % SCHED_RECENT_THREADS];
}

static MUST_USE struct error *begin_thread(struct sched_timeline *timeline, int32_t tid,
					   const struct ordered_event *event,
					   const struct trace_field *mention,
					   struct sched_thread **out)
{
	recent_of(timeline, tid)->tid = 0;
	TRY_ALLOC(*out = thread_table_begin(&timeline->tracker.threads,
					    (struct task_id){ tid, tid }));
	return introduce(timeline, *out, event, mention);
}

/* This may move all other threads. */
static ALWAYS_INLINE MUST_USE struct error *
find_thread(struct sched_timeline *timeline, uint64_t id, const struct ordered_event *event,
	    const struct trace_field *mention, struct sched_thread **out)
{
	int32_t tid = (int32_t)id;

	if (tid <= 0) {
		*out = &timeline->cpus.items[event->thread.cpu].idle;
		return NULL;
	}

	struct sched_recent *recent = recent_of(timeline, tid);
	if (UNLIKELY(recent->tid != tid)) {
		const struct sched_thread *known =
			thread_table_find(&timeline->tracker.threads, tid);

		if (!known)
			return begin_thread(timeline, tid, event, mention, out);
		*recent = (struct sched_recent){ tid, known->number };
	}
	*out = sched_thread_numbered(timeline, recent->number);
	return LIKELY(!(*out)->base.ended) ? NULL
					   : begin_thread(timeline, tid, event, mention, out);
}

static inline struct sched_thread *find_again(struct sched_timeline *timeline, uint32_t number,
					      uint32_t cpu)
{
	return number ? sched_thread_numbered(timeline, number) : &timeline->cpus.items[cpu].idle;
}

/* A sample knows the name and the process of the thread that ran, until that has all but ended. */
static inline void learn_from_sample(const struct sched_timeline *timeline,
				     struct sched_thread *thread, const struct ordered_event *event)
{
	if (event->thread.task.tid <= 0 || sched_is_idle(thread))
		return;
	thread->name = event->comm ?: thread->name;
	if (!timeline->in_namespace)
		thread->base.task.pid = event->thread.task.pid;
}

static void forget(void *context, void *entry, const struct state_span *span)
{
	struct sched_thread *thread = entry;

	(void)context;
	(void)span;
	thread->arrival = blank.arrival;
	thread->left_at = 0;
}

static inline void arrive_idle(struct sched_timeline *timeline, struct sched_thread *idle,
			       uint32_t cpu)
{
	uint64_t now = timeline->tracker.now;
	bool known = idle->left_at && !timeline->events.of_tasks &&
		     !(timeline->tracker.losses.any &&
		       lost_on_cpu(&timeline->tracker.losses, cpu, idle->left_at, now));

	idle->arrival =
		(struct sched_arrival){ .time = now,
					.waited = known ? now - idle->left_at : SCHED_UNKNOWN };
	idle->left_at = 0;
}

static ALWAYS_INLINE void arrive(struct sched_timeline *timeline, struct sched_thread *thread,
				 uint32_t cpu)
{
	struct state_span span =
		span_tracker_advance(&timeline->tracker, &thread->base, THREAD_SWITCHES_IN, cpu);
	uint64_t now = timeline->tracker.now;
	bool queued = span.state == THREAD_RUNNABLE || span.state == THREAD_PREEMPTED;

	thread->arrival = (struct sched_arrival){
		.time = now,
		.waited = thread->left_at ? now - thread->left_at : SCHED_UNKNOWN,
		.delay = queued ? span.duration : SCHED_UNKNOWN,
		.before_move =
			queued ? MAX(thread->moved_at, span.start) - span.start : SCHED_UNKNOWN,
	};
	thread->left_at = 0;
}

static inline enum thread_event_kind kind_of_leaving(char state)
{
	return state == 'R'				      ? THREAD_IS_PREEMPTED
	       : state == 'X' || state == 'Z' || state == 'x' ? THREAD_ENDS
							      : THREAD_BLOCKS;
}

/* Returns for how long it ran. */
static ALWAYS_INLINE uint64_t leave(struct sched_timeline *timeline, struct sched_thread *thread,
				    const struct sched_step *step)
{
	struct span_tracker *tracker = &timeline->tracker;
	/* It cannot have changed CPUs without leaving one. */
	bool stayed = sched_is_idle(thread) || thread->base.last_cpu == step->cpu;

	if (!sched_is_idle(thread))
		span_tracker_advance(tracker, &thread->base, kind_of_leaving(*step->state),
				     step->cpu);
	else if (UNLIKELY(tracker->losses.any))
		stayed = !lost_on_cpu(&tracker->losses, step->cpu, thread->arrival.time,
				      tracker->now);
	if (!stayed)
		thread->arrival = blank.arrival;
	thread->is_watched = true;
	thread->left_at = tracker->now;
	return thread->arrival.time == SCHED_UNKNOWN ? SCHED_UNKNOWN
						     : tracker->now - thread->arrival.time;
}

static inline bool wants(const struct sched_timeline *timeline, enum sched_step_kind kind)
{
	return timeline->kinds & BIT(kind) && !timeline->events.reader.losses_ahead;
}

static inline MUST_USE struct error *tell(const struct sched_timeline *timeline,
					  const struct sched_step *step)
{
	return wants(timeline, step->kind) ? timeline->step(timeline->context, step) : NULL;
}

static inline void follow_cpu(struct sched_timeline *timeline, const struct sched_step *step)
{
	struct sched_cpu *cpu = &timeline->cpus.items[step->cpu];

	if (UNLIKELY(cpu->running != step->thread->number) && cpu->last_switch) {
		timeline->gaps += !lost_on_cpu(&timeline->tracker.losses, step->cpu,
					       cpu->last_switch, step->time);
		cpu->idle = blank;
	}
	cpu->running = step->other->number;
	timeline->switches++;
	timeline->first_switch = timeline->first_switch ?: step->time;
	timeline->last_switch = cpu->last_switch = step->time;
}

static MUST_USE struct error *take_switch(struct sched_timeline *timeline, struct sched_step *step)
{
	const struct ordered_event *event = step->event;
	const struct sched_fields *fields = &timeline->events.fields[SCHED_SWITCHES];
	struct sched_thread *previous, *next;

	TRY(find_thread(timeline, event->values[0], event, fields->name[0], &previous));

	uint32_t number = previous->number;
	TRY(find_thread(timeline, event->values[1], event, fields->name[1], &next));
	previous = find_again(timeline, number, step->cpu);
	if (UNLIKELY(previous == next))
		return NULL;
	if (UNLIKELY(timeline->in_namespace))
		TRY_ALLOC(map_put(&timeline->tid_of_local,
				  MAP_KEY((uint32_t)event->thread.task.tid),
				  previous->base.task.tid));
	learn_from_sample(timeline, previous, event);
	TRY_ALLOC(*step->state = sched_state_letter(&timeline->events, event));
	step->thread = previous;
	step->other = next;
	follow_cpu(timeline, step);
	step->ran = leave(timeline, previous, step);
	if (sched_is_idle(next))
		arrive_idle(timeline, next, step->cpu);
	else
		arrive(timeline, next, step->cpu);
	if (UNLIKELY(timeline->wants_priorities) && fields->priority[1]) {
		next->arrival.priority = (int32_t)field_number(fields->priority[1], event);
		next->arrival.has_priority = true;
	}
	TRY(tell(timeline, step));
	previous->arrival = blank.arrival;
	return NULL;
}

/* For a wake-up or a migration. Most readers do not ask who did it. */
static MUST_USE struct error *tell_with_actor(struct sched_timeline *timeline,
					      struct sched_step *step, uint32_t other)
{
	struct sched_thread *actor;

	TRY(find_thread(timeline, (uint32_t)actor_of(timeline, step->event), step->event, NULL,
			&actor));
	learn_from_sample(timeline, actor, step->event);
	step->thread = actor;
	step->other = find_again(timeline, other, step->cpu);
	return tell(timeline, step);
}

static MUST_USE struct error *take_birth(struct sched_timeline *timeline,
					 const struct ordered_event *event,
					 struct sched_thread **out)
{
	int32_t tid = (int32_t)event->values[0];

	TRY(begin_thread(timeline, tid, event, timeline->events.fields[SCHED_WAKES_NEW].name[0],
			 out));

	/* The parent's last fork record has the id by which the child's own records will go. */
	const struct sched_kin *parent =
		map_find(&timeline->events.kin, MAP_KEY((uint32_t)event->thread.task.tid));
	if (timeline->in_namespace && parent)
		TRY_ALLOC(map_put(&timeline->tid_of_local,
				  MAP_KEY((uint32_t)parent->youngest_child), tid));
	return NULL;
}

static MUST_USE struct error *take_wakeup(struct sched_timeline *timeline, struct sched_step *step)
{
	const struct ordered_event *event = step->event;
	const struct trace_field *name = timeline->events.fields[event->action].name[0];
	bool is_birth = event->action == SCHED_WAKES_NEW;
	struct sched_thread *thread;

	if (UNLIKELY((int32_t)event->values[0] <= 0))
		return NULL;
	if (UNLIKELY(is_birth))
		TRY(take_birth(timeline, event, &thread));
	else
		TRY(find_thread(timeline, event->values[0], event, name, &thread));
	if (UNLIKELY(thread->base.state == THREAD_RUNNABLE)) {
		/* Some kernels tell the events of both the waker and the sleeper. */
		if (timeline->events.of_tasks && thread->is_watched)
			return NULL;
		/* Only a sleeper is woken, so it has run since the last wake-up, unseen. */
		thread->base.state = THREAD_UNKNOWN;
		thread->left_at = 0;
	}
	span_tracker_advance(&timeline->tracker, &thread->base,
			     is_birth ? THREAD_IS_BORN : THREAD_IS_WOKEN, step->cpu);
	step->kind = STEP_WAKEUP;
	return wants(timeline, step->kind) ? tell_with_actor(timeline, step, thread->number) : NULL;
}

static MUST_USE struct error *take_migration(struct sched_timeline *timeline,
					     struct sched_step *step)
{
	const struct ordered_event *event = step->event;
	struct sched_thread *thread;

	TRY(find_thread(timeline, event->values[0], event,
			timeline->events.fields[SCHED_MIGRATES].name[0], &thread));
	thread->moved_at = step->time;
	step->kind = STEP_MIGRATION;
	return wants(timeline, step->kind) ? tell_with_actor(timeline, step, thread->number) : NULL;
}

static MUST_USE struct error *take_runtime(struct sched_timeline *timeline, struct sched_step *step)
{
	const struct ordered_event *event = step->event;
	struct sched_thread *thread;

	TRY(find_thread(timeline, event->values[0], event,
			timeline->events.fields[SCHED_ACCOUNTS].name[0], &thread));
	/* Another CPU may bring a thread's account up to date. */
	if (thread->base.task.tid ==
	    (timeline->in_namespace ? actor_of(timeline, event) : event->thread.task.tid)) {
		thread->is_watched = true;
		learn_from_sample(timeline, thread, event);
	}
	step->kind = STEP_RUNTIME;
	step->thread = thread;
	step->ran = event->values[1];
	return tell(timeline, step);
}

/*
 * A task's own events miss the switch that brings it from a task that is not watched, and the one
 * after its end. Its SWITCH and EXIT records stand in for those.
 */
static MUST_USE struct error *take_task_record(struct sched_timeline *timeline,
					       struct sched_step *step)
{
	const struct thread_event *event = &step->event->thread;
	const int32_t *tid = timeline->in_namespace ? map_find(&timeline->tid_of_local,
							       MAP_KEY((uint32_t)event->task.tid))
						    : &event->task.tid;
	struct sched_thread *thread =
		tid ? thread_table_find(&timeline->tracker.threads, *tid) : NULL;

	if (!thread || thread->base.ended)
		return NULL;
	learn_from_sample(timeline, thread, step->event);
	if (event->kind == THREAD_ENDS) {
		*step->state = 'X';
		step->ran = leave(timeline, thread, step);
		step->thread = thread;
	} else if (thread->arrival.time == SCHED_UNKNOWN) {
		arrive(timeline, thread, step->cpu);
		thread->is_watched = true;
		step->other = thread;
	} else {
		return NULL;
	}
	timeline->last_switch = step->time;
	return tell(timeline, step);
}

static MUST_USE struct error *take_record(struct sched_timeline *timeline, struct sched_step *step)
{
	const struct ordered_event *event = step->event;
	enum thread_event_kind kind = event->thread.kind;

	if (timeline->events.of_tasks && timeline->events.reader.has_switches &&
	    (kind == THREAD_SWITCHES_IN || kind == THREAD_ENDS))
		return take_task_record(timeline, step);
	return NULL;
}

static MUST_USE struct error *add_cpus(struct sched_timeline *timeline, uint32_t highest)
{
	while (timeline->cpus.count <= highest)
		TRY_ALLOC(vec_push(&timeline->cpus, (struct sched_cpu){ .idle = blank }));
	return NULL;
}

static ALWAYS_INLINE MUST_USE struct error *take_event(struct sched_timeline *timeline,
						       const struct ordered_event *event)
{
	struct sched_step step = { .cpu = event->thread.cpu, .event = event };

	if (UNLIKELY(event->type == RECORD_FORK))
		return sched_events_learn_kin(&timeline->events, event,
					      pipeline_recording(timeline->pipeline)->swapped);
	TRY(span_tracker_tick(&timeline->tracker, &event->thread));
	if (UNLIKELY(step.cpu >= timeline->cpus.count)) {
		if (step.cpu >= SCHED_MOST_CPUS)
			return NULL;
		TRY(add_cpus(timeline, step.cpu));
	}
	step.time = timeline->tracker.now;
	switch (event->action) {
	case SCHED_SWITCHES:
		return take_switch(timeline, &step);
	case SCHED_ACCOUNTS:
		return wants(timeline, STEP_RUNTIME) ? take_runtime(timeline, &step) : NULL;
	case SCHED_MIGRATES:
		return take_migration(timeline, &step);
	case 0:
		return take_record(timeline, &step);
	default:
		return take_wakeup(timeline, &step);
	}
}

static MUST_USE struct error *take_events(void *context, struct ordered_event *events, size_t count)
{
	for (size_t i = 0; i < count; i++)
		TRY(take_event(context, &events[i]));
	return NULL;
}

static MUST_USE struct error *spell_stack(void *context, const struct sample_ctx *ctx,
					  struct ordered_event *event)
{
	struct sched_timeline *timeline = context;
	const char *text = NULL;

	if (event->action == SCHED_SWITCHES && event->values[0] &&
	    event_has_stacks(&ctx->event->attr))
		TRY(sched_stacks_spell(&timeline->stacks, ctx, &text));
	event->detail = text;
	return NULL;
}

struct error *sched_timeline_open(struct sched_timeline *timeline, const struct pipeline *pipeline)
{
	timeline->pipeline = pipeline;
	timeline->events.reader.context = timeline;
	timeline->events.reader.take_many = take_events;
	timeline->tracker.state_ended = forget;
	timeline->tracker.sees_switches = true;
	timeline->tracker.threads = THREAD_TABLE_OF(blank);
	TRY(sched_events_open(&timeline->events, pipeline));
	if (!timeline->stack_depth ||
	    !recording_samples_have(pipeline_recording(pipeline), SAMPLE_CALLCHAIN))
		return NULL;
	timeline->events.reader.inspect = spell_stack;
	return sched_stacks_open(&timeline->stacks, pipeline, timeline->stack_depth);
}

int32_t sched_event_priority(const struct sched_timeline *timeline,
			     const struct ordered_event *event)
{
	return (int32_t)field_number(timeline->events.fields[event->action].priority[0], event);
}

const char *sched_event_stack(const struct sched_timeline *timeline,
			      const struct ordered_event *event)
{
	return timeline->events.reader.inspect && event->action ? event->detail : NULL;
}

void sched_timeline_explain(const struct sched_timeline *timeline, struct notes *notes)
{
	const struct sched_events *events = &timeline->events;

	if (!timeline->last_switch)
		notes_add(notes, "no switch was recorded");
	if (!sched_holds(events, SCHED_BEGINS_WAKEUP) && !sched_holds(events, SCHED_ENDS_WAKEUP))
		notes_add(notes, "no wake-ups were recorded, so no delay after a sleep is known\n"
				 "Record with 'tacho sched record'.");
	if (events->of_tasks)
		notes_add(
			notes,
			"only some tasks were recorded, so a delay may be unknown after a wake-up by a timer, an interrupt or another task%s\n"
			"'tacho sched record' without --tasks-only, -p or -t sees them all.",
			events->reader.has_switches
				? ""
				: ", and wherever another task had the CPU before");
	if (!events->of_tasks && timeline->gaps)
		notes_add_share(
			notes, percent_of(timeline->gaps, timeline->switches),
			"switches are missing in %" PRIu64
			" places, so a thread that ran there seems to wait\n"
			"The recording may be of a cgroup, or have a filter. 'tacho sched record' sees them all.",
			timeline->gaps);
	if (events->cpus_watched && events->cpus_watched < events->cpus_online)
		notes_add(
			notes,
			"only %u of %u CPUs were recorded, so a thread that ran on another seems to wait\n"
			"Record without -C, unless the threads are bound to those CPUs.",
			events->cpus_watched, events->cpus_online);
	if (timeline->tracker.losses.any)
		notes_add(
			notes, "nothing is timed across lost records%s",
			timeline->tracker.losses.complete
				? ""
				: ", but a pipe tells of them too late for threads that changed CPUs\n"
				  "Save the recording, and read the file.");
}

void sched_timeline_release(struct sched_timeline *timeline)
{
	sched_events_release(&timeline->events);
	sched_stacks_release(&timeline->stacks);
	span_tracker_release(&timeline->tracker);
	vec_release(&timeline->cpus);
	textset_release(&timeline->names);
	map_release(&timeline->tid_of_local);
}
