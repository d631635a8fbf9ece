#include "analysis/trace/tracer.h"

#include <inttypes.h>

#include "analysis/pipeline/recorded_cgroups.h"
#include "analysis/trace/call_abi.h"
#include "analysis/trace/summary.h"
#include "base/text.h"

/* What an event's samples are to the tracer. The first three are actions of the table too. */
enum tracer_role {
	ROLE_NONE,
	ROLE_ENTERS = TRACER_ENTERS,
	ROLE_RETURNS = TRACER_RETURNS,
	ROLE_RUNS,
	ROLE_MESSAGE,
	ROLE_MAJOR_FAULT,
	ROLE_MINOR_FAULT,
	ROLE_OTHER,
};

static const struct tracepoint_use tracepoints[] = {
	{ "sys_enter", ROLE_ENTERS, { "id", "args" }, .kind = THREAD_WORKS },
	{ "sys_exit", ROLE_RETURNS, { "id", "ret" }, .kind = THREAD_WORKS },
	{ "sched_stat_runtime", ROLE_RUNS, { "runtime", "pid" } },
	{ 0 },
};

static const struct calling_thread blank = { .abi = ABI_UNKNOWN };

static size_t place_of(const struct tracer *tracer, const struct calling_thread *thread)
{
	return (size_t)(thread - (const struct calling_thread *)tracer->tracker.threads.entries);
}

static MUST_USE struct error *tell(struct tracer *tracer, const struct tracer_entry *entry)
{
	tracer->is_done = ++tracer->entries == tracer->query->most_entries;
	return tracer->listen(tracer->context, entry);
}

static ALWAYS_INLINE MUST_USE struct error *tell_call(struct tracer *tracer,
						      struct calling_thread *thread,
						      enum tracer_entry_kind kind,
						      const struct ordered_event *event)
{
	struct syscall_call *call = &thread->call;
	struct tracer_entry entry = { .kind = kind,
				      .thread = thread,
				      .event = event,
				      .time = call->has_arguments ? thread->base.span.start
								  : tracer->tracker.now,
				      .duration = thread->base.span.duration };

	if (tracer->is_done || tracer->is_off)
		return NULL;
	if (thread->texts)
		call_texts_lend(thread->texts, call);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS && tracer->has_texts && call->has_arguments &&
			   kind != ENTRY_CALL_BEGUN;
	     i++)
		tracer->unread += call_argument_is_unread(call, i);
	return tell(tracer, &entry);
}

/* Then a call can be judged only once it has returned. */
static bool picks_calls(const struct tracer_query *query)
{
	return query->only_failures || query->longer_than || query->least_frames;
}

struct error *tracer_announce(struct tracer *tracer)
{
	if (!tracer->quiet)
		return NULL;

	struct calling_thread *thread =
		(struct calling_thread *)tracer->tracker.threads.entries + tracer->quiet - 1;
	tracer->quiet = 0;
	if (!thread->base.in_span)
		return NULL;
	thread->is_announced = true;
	return tell_call(tracer, thread, ENTRY_CALL_BEGUN, NULL);
}

static MUST_USE struct error *tell_unfinished(struct tracer *tracer, struct calling_thread *thread)
{
	thread->is_dropped = false;
	if (!tracer->listen || thread->is_announced || picks_calls(tracer->query))
		return NULL;
	return tell_call(tracer, thread, ENTRY_CALL_UNFINISHED, NULL);
}

static enum syscall_abi abi_of_call(const struct tracer *tracer, struct calling_thread *thread,
				    const struct ordered_event *event)
{
	if (UNLIKELY(event->space != thread->space) || !event->space) {
		thread->space = event->space;
		thread->abi = syscall_abi_of_space(tracer->abi, event->space);
	}
	if (thread->texts && thread->texts->is_32_bit)
		return syscall_abi_compatible(tracer->abi);
	return thread->abi;
}

/* False if the query leaves it out. */
static ALWAYS_INLINE bool begin_call(struct tracer *tracer, struct calling_thread *thread,
				     const struct ordered_event *event)
{
	struct syscall_call *call = &thread->call;

	call->abi = abi_of_call(tracer, thread, event);
	call->number = (int32_t)event->values[0];
	call->syscall = syscall_index_find(&tracer->index, call->abi, call->number);
	call->swapped = tracer->recording->swapped;
	call->has_arguments = call->has_result = thread->is_announced = false;
	return syscall_selection_takes(&tracer->query->syscalls, call->syscall);
}

static void count_event(struct tracer *tracer, struct calling_thread *thread)
{
	tracer->first_time = tracer->first_time ?: tracer->tracker.now;
	tracer->events += !tracer->is_off;
	thread->events += !tracer->is_off;
}

static void read_arguments(const struct ordered_event *event, struct syscall_call *call)
{
	const struct trace_field *field = event->decoder->fields[1];
	struct cursor in = cursor_from(event->raw, field->offset, field->swapped);
	bool is_wide = field->size == SYSCALL_ARGUMENTS * sizeof(uint64_t);

	if (LIKELY(is_wide && !field->swapped && cursor_left(&in) >= sizeof(call->arguments))) {
		memcpy(call->arguments, in.at, sizeof(call->arguments));
		return;
	}
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		call->arguments[i] = is_wide ? cursor_u64(&in) : cursor_u32(&in);
}

static MUST_USE struct error *enter(struct tracer *tracer, struct calling_thread *thread,
				    const struct ordered_event *event)
{
	const struct tracer_query *query = tracer->query;
	struct syscall_call *call = &thread->call;

	span_drop(&tracer->tracker, &thread->base, SPAN_BROKEN);
	if (UNLIKELY(thread->is_dropped))
		TRY(tell_unfinished(tracer, thread));
	if (!begin_call(tracer, thread, event))
		return NULL;
	count_event(tracer, thread);
	call->has_arguments = true;
	/* As span_begin would, but the key is set at the end, and copying it costs time. */
	thread->base.span.start = tracer->tracker.now;
	thread->base.in_span = true;
	if (tracer->listen || thread->texts)
		read_arguments(event, call);
	if (!tracer->listen)
		return NULL;
	if (UNLIKELY(tracer->quiet) && tracer->quiet != place_of(tracer, thread) + 1)
		TRY(tracer_announce(tracer));
	if (UNLIKELY(call->syscall && call->syscall->result == ARG_NONE)) {
		thread->base.in_span = false;
		return tell_unfinished(tracer, thread);
	}
	if (query->announces && !picks_calls(query) && !tracer->is_off)
		tracer->quiet = place_of(tracer, thread) + 1;
	return NULL;
}

/* A signal handler's return has the number -1, and an exec may lead to a program of another ABI. */
static bool ends_call(const struct syscall_call *call, int32_t number)
{
	return number == call->number || number == -1 ||
	       (call->syscall && text_starts(call->syscall->name, "execve"));
}

static bool is_picked(const struct tracer_query *query, const struct calling_thread *thread,
		      const struct ordered_event *event)
{
	return (!query->only_failures || call_error(&thread->call)) &&
	       (!query->longer_than || thread->base.span.duration > query->longer_than) &&
	       ordered_event_depth(event) >= query->least_frames;
}

static ALWAYS_INLINE MUST_USE struct error *
end_call(struct tracer *tracer, struct calling_thread *thread, const struct ordered_event *event)
{
	struct syscall_call *call = &thread->call;
	int32_t number = (int32_t)event->values[0];

	if (UNLIKELY(thread->base.in_span && !ends_call(call, number))) {
		span_drop(&tracer->tracker, &thread->base, SPAN_BROKEN);
		TRY(tell_unfinished(tracer, thread));
	}
	if (UNLIKELY(!span_end(&tracer->tracker, &thread->base))) {
		if (number == -1 || !begin_call(tracer, thread, event))
			return NULL;
		thread->base.span.duration = 0;
	}
	count_event(tracer, thread);
	call->has_result = true;
	call->result = (int64_t)event->values[1];
	if (call->abi == ABI_I386)
		call->result = (uint32_t)call->result > -4096U ? (int64_t)(int32_t)call->result
							       : (int64_t)(uint32_t)call->result;
	if (tracer->query->sums && !tracer->is_off)
		TRY(tracer_sum_call(tracer, thread, place_of(tracer, thread), event));
	if (!tracer->listen || !is_picked(tracer->query, thread, event))
		return NULL;
	if (tracer->quiet == place_of(tracer, thread) + 1)
		tracer->quiet = 0;
	else
		TRY(tracer_announce(tracer));
	return tell_call(tracer, thread,
			 thread->is_announced || !call->has_arguments ? ENTRY_CALL_CONTINUED
								      : ENTRY_CALL,
			 event);
}

static MUST_USE struct error *leave(struct tracer *tracer, struct calling_thread *thread,
				    const struct ordered_event *event)
{
	TRY(end_call(tracer, thread, event));
	if (thread->texts)
		call_texts_forget(thread->texts, false);
	return NULL;
}

static MUST_USE struct error *take_other(struct tracer *tracer, struct calling_thread *thread,
					 const struct ordered_event *event, enum tracer_role role)
{
	struct tracer_entry entry = { .kind = role == ROLE_MAJOR_FAULT	 ? ENTRY_MAJOR_FAULT
					      : role == ROLE_MINOR_FAULT ? ENTRY_MINOR_FAULT
									 : ENTRY_EVENT,
				      .thread = thread,
				      .event = event,
				      .time = tracer->tracker.now };

	if (tracer->is_off)
		return NULL;
	/* As in perf, a summary of system calls does not count other events. */
	if (role != ROLE_OTHER || !tracer_has_syscalls(tracer))
		count_event(tracer, thread);
	tracer->first_time = tracer->first_time ?: tracer->tracker.now;
	thread->major_faults += role == ROLE_MAJOR_FAULT;
	thread->minor_faults += role == ROLE_MINOR_FAULT;
	if (!tracer->listen || ordered_event_depth(event) < tracer->query->least_frames)
		return NULL;
	if (event->source < tracer->query->most_of_event.count &&
	    tracer->query->most_of_event.items[event->source] &&
	    tracer->told_of_event[event->source]++ >=
		    tracer->query->most_of_event.items[event->source])
		return NULL;
	TRY(tracer_announce(tracer));
	return tracer->is_done ? NULL : tell(tracer, &entry);
}

static void rename_thread(struct calling_thread *thread, const char *name)
{
	size_t length = strnlen(name, sizeof(thread->name) - 1);

	thread->name_source = name;
	memcpy(thread->name, name, length);
	thread->name[length] = '\0';
}

static void note_loss(const struct tracer *tracer, const struct ordered_event *event)
{
	struct calling_thread *thread =
		thread_table_find(&tracer->tracker.threads, event->thread.task.tid);

	if (thread && thread->texts)
		call_texts_forget(thread->texts, true);
}

static void add_runtime(const struct tracer *tracer, const struct ordered_event *event)
{
	struct calling_thread *thread =
		thread_table_find(&tracer->tracker.threads, (int32_t)event->values[1]);

	if (thread && !tracer->is_off)
		thread->runtime += event->values[0];
}

static MUST_USE struct error *act(struct tracer *tracer, struct calling_thread *thread,
				  const struct ordered_event *event, enum tracer_role role)
{
	if (UNLIKELY(event->comm != thread->name_source) && event->comm)
		rename_thread(thread, event->comm);
	if (role == ROLE_ENTERS)
		return enter(tracer, thread, event);
	if (role == ROLE_RETURNS)
		return leave(tracer, thread, event);
	if (role == ROLE_MESSAGE)
		return call_texts_take(&thread->texts, event->raw, tracer->recording->swapped);
	return take_other(tracer, thread, event, role);
}

/* The tracker follows neither the idle task nor one that has ended, but their events count. */
static MUST_USE struct error *take_stray(struct tracer *tracer, const struct ordered_event *event,
					 enum tracer_role role)
{
	struct calling_thread stray = { .base.task = event->thread.task };
	struct calling_thread *thread =
		thread_table_find(&tracer->tracker.threads, event->thread.task.tid);

	return role >= ROLE_MAJOR_FAULT ? act(tracer, thread ?: &stray, event, role) : NULL;
}

static __attribute__((noinline)) MUST_USE struct error *take_any(struct tracer *tracer,
								 struct ordered_event *event)
{
	const struct ranges *hidden = &tracer->query->hidden_pids;
	enum tracer_role role =
		event->source == KEY_NONE ? ROLE_NONE : tracer->roles[event->source];
	struct tracked_thread *base;

	tracer->current = NULL;
	if (UNLIKELY(tracer->is_done))
		return NULL;
	if (UNLIKELY(event->switched_off) && !tracer->is_off)
		TRY(tracer_announce(tracer));
	tracer->is_off = event->switched_off;
	if (UNLIKELY(event->thread.kind == THREAD_EVENTS_LOST))
		note_loss(tracer, event);
	else if (UNLIKELY(hidden->spans.count) &&
		 (ranges_contain(hidden, (uint32_t)event->thread.task.pid) ||
		  ranges_contain(hidden, (uint32_t)event->thread.task.tid)))
		return NULL;
	if (UNLIKELY(role == ROLE_RUNS)) {
		add_runtime(tracer, event);
		return NULL;
	}
	if (role == ROLE_MESSAGE)
		event->thread.kind = THREAD_WORKS;
	TRY(span_tracker_take(&tracer->tracker, &event->thread, &base));

	struct calling_thread *thread = (struct calling_thread *)base;
	if (UNLIKELY(!thread))
		return take_stray(tracer, event, role);
	if (UNLIKELY(thread->is_dropped))
		TRY(tell_unfinished(tracer, thread));
	if (UNLIKELY(base->ended))
		call_texts_free(TAKE(thread->texts));
	else if (role && !tracer->tracker.losses.any && !tracer->query->most_entries)
		tracer->current = thread;
	return role ? act(tracer, thread, event, role) : NULL;
}

/* Nearly every event is an entry or an exit of the thread that made the one before. */
static MUST_USE struct error *take_event(void *context, struct ordered_event *event)
{
	struct tracer *tracer = context;
	struct calling_thread *thread = tracer->current;

	if (UNLIKELY(!thread || thread->base.task.tid != event->thread.task.tid ||
		     event->comm != thread->name_source || event->switched_off != tracer->is_off ||
		     (event->action != ROLE_ENTERS && event->action != ROLE_RETURNS)))
		return take_any(tracer, event);
	TRY(span_tracker_tick(&tracer->tracker, &event->thread));
	span_tracker_advance(&tracer->tracker, &thread->base, THREAD_WORKS, event->thread.cpu);
	return event->action == ROLE_ENTERS ? enter(tracer, thread, event)
					    : leave(tracer, thread, event);
}

static void ignore_state(void *context, void *thread, const struct state_span *span)
{
	(void)context, (void)thread, (void)span;
}

static void note_dropped(void *context, void *entry, enum span_outcome why)
{
	struct tracer *tracer = context;
	struct calling_thread *thread = entry;

	thread->is_dropped = true;
	tracer->lost_calls += why != SPAN_UNFINISHED;
}

static enum tracer_role role_of(const struct tracer *tracer, size_t index)
{
	const struct recorded_event *event = &tracer->recording->events.items[index];
	const struct tracepoint_use *use = tracer->reader.decoders[index].use;
	const struct event_attr *attr = &event->attr;

	if (use)
		return use->action == ROLE_RUNS && !tracer->query->sums ? ROLE_OTHER : use->action;
	if (attr->type != EVENT_TYPE_SOFTWARE)
		return ROLE_OTHER;
	if (attr->config == SOFTWARE_BPF_OUTPUT && text_equal(event->name, SYSCALL_MESSAGES_NAME))
		return ROLE_MESSAGE;
	if (!(attr->sample_type & SAMPLE_ADDR))
		return ROLE_OTHER;
	return attr->config == SOFTWARE_MAJOR_FAULTS   ? ROLE_MAJOR_FAULT
	       : attr->config == SOFTWARE_MINOR_FAULTS ? ROLE_MINOR_FAULT
						       : ROLE_OTHER;
}

static MUST_USE struct error *find_cgroup(void *context, const struct sample_ctx *ctx,
					  struct ordered_event *event)
{
	(void)context;
	event->detail = sample_ctx_cgroup(ctx);
	if (ctx->tail.cgroup || event->action != ROLE_RETURNS)
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "the recording does not say in which cgroup a call was made\n"
			 "Record with 'tacho trace record --all-cgroups'.");
}

struct error *tracer_begin(struct tracer *tracer, const struct pipeline *pipeline)
{
	struct ordered_events *reader = &tracer->reader;

	tracer->recording = pipeline_recording(pipeline);
	tracer->abi = syscall_abi_of(pipeline_arch(pipeline));
	syscall_index_init(&tracer->index);
	*reader = (struct ordered_events){ .table = tracepoints,
					   .timed = "system calls",
					   .wants_stacks = tracer->listen,
					   .context = tracer,
					   .take = take_event };
	if (tracer->query->summary == SUMMARY_BY_CGROUP)
		reader->inspect = find_cgroup;
	tracer->tracker.context = tracer;
	tracer->tracker.state_ended = ignore_state;
	tracer->tracker.span_dropped = note_dropped;
	tracer->tracker.threads = THREAD_TABLE_OF(blank);
	TRY(ordered_events_open(reader, pipeline));
	TRY_ALLOC(tracer->told_of_event =
			  calloc(tracer->query->most_of_event.count + 1, sizeof(uint64_t)));
	TRY_ALLOC(tracer->roles = calloc(tracer->recording->events.count + 1, 1));
	for (size_t i = 0; i < tracer->recording->events.count; i++) {
		tracer->roles[i] = role_of(tracer, i);
		tracer->has_texts |= tracer->roles[i] == ROLE_MESSAGE;
		tracer->has_runtime |= tracer->roles[i] == ROLE_RUNS;
		tracer->has_stacks |= event_has_stacks(&tracer->recording->events.items[i].attr);
		tracer->has_faults |= tracer->roles[i] == ROLE_MAJOR_FAULT ||
				      tracer->roles[i] == ROLE_MINOR_FAULT;
	}
	return NULL;
}

struct error *tracer_read(struct tracer *tracer, struct pipeline *pipeline)
{
	TRY(ordered_events_read(&tracer->reader, pipeline));
	thread_table_for_each(struct calling_thread, thread, &tracer->tracker.threads) {
		thread->name_source = NULL;
		thread->space = NULL;
	}
	return NULL;
}

struct error *tracer_finish(struct tracer *tracer)
{
	TRY(tracer_announce(tracer));
	thread_table_for_each(struct calling_thread, thread, &tracer->tracker.threads)
		if (thread->base.in_span)
			TRY(tell_unfinished(tracer, thread));
	return NULL;
}

void tracer_explain(const struct tracer *tracer, struct notes *notes)
{
	if (tracer->lost_calls)
		notes_add(notes, "%" PRIu64 " system %s not timed, since records are missing",
			  tracer->lost_calls, tracer->lost_calls == 1 ? "call was" : "calls were");
	if (tracer->unsized_calls)
		notes_add(
			notes,
			"the bytes of sendmmsg, recvmmsg and vmsplice are left out (calls: %" PRIu64
			")",
			tracer->unsized_calls);
	if (tracer->unread)
		notes_add(
			notes,
			"%" PRIu64 " %s marked (unread)\n"
			"They pointed to no memory, or to a page that was not loaded, or a record was lost.\n"
			"An argv is also left out by --no-command-lines.",
			tracer->unread, tracer->unread == 1 ? "argument is" : "arguments are");
	if (tracer->abi == ABI_UNKNOWN && tracer_has_syscalls(tracer))
		notes_add(notes, "system calls are shown by number\n"
				 "Their names are known for x86-64, i386 and arm64.");
}

void tracer_release(struct tracer *tracer)
{
	thread_table_for_each(struct calling_thread, thread, &tracer->tracker.threads)
		call_texts_free(thread->texts);
	ordered_events_release(&tracer->reader);
	span_tracker_release(&tracer->tracker);
	free(tracer->roles);
	free(tracer->told_of_event);
	textset_release(&tracer->cgroups);
	span_sums_release(&tracer->sums);
	map_release(&tracer->errors);
	textset_release(&tracer->file_names);
	vec_release(&tracer->files);
}
