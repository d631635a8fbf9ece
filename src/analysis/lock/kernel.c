#include "analysis/lock/kernel.h"

#include <inttypes.h>
#include <limits.h>

#include "analysis/pipeline/ordered_events.h"
#include "analysis/pipeline/recorded_cgroups.h"
#include "base/text.h"
#include "timing/nested_spans.h"

#define LARGEST_KERNEL_IMAGE (512 * MIB)

/* The event's third value, which no field fills. */
enum { CGROUP_VALUE = 2 };

enum { WAIT_BEGINS = 1, WAIT_ENDS, LOCKDEP_ACQUIRES };

static const struct tracepoint_use tracepoints[] = {
	{ "contention_begin", WAIT_BEGINS, { "lock_addr", "flags" }, .kind = THREAD_WORKS },
	{ "contention_end", WAIT_ENDS, { "lock_addr" }, .kind = THREAD_WORKS },
	{ "lock_acquire", LOCKDEP_ACQUIRES, { "lockdep_addr" }, .kind = THREAD_WORKS },
	{ NULL },
};

/* The flags of contention_begin. */
enum { SPINS = 1, READS = 2, WRITES = 4, IS_RT = 8, IS_PER_CPU = 16, IS_MUTEX = 32 };

static const struct kernel_lock_type {
	unsigned flags;
	const char *name, *family;
} types[] = {
	{ 0, "semaphore", "semaphore" },
	{ SPINS, "spinlock", "spinlock" },
	{ SPINS | READS, "rwlock:R", "rwlock" },
	{ SPINS | WRITES, "rwlock:W", "rwlock" },
	{ READS, "rwsem:R", "rwsem" },
	{ WRITES, "rwsem:W", "rwsem" },
	{ IS_RT, "rt-mutex", "rt-mutex" },
	{ IS_RT | READS, "rwlock-rt:R", "rwlock-rt" },
	{ IS_RT | WRITES, "rwlock-rt:W", "rwlock-rt" },
	{ IS_PER_CPU | READS, "pcpu-sem:R", "pcpu-sem" },
	{ IS_PER_CPU | WRITES, "pcpu-sem:W", "pcpu-sem" },
	{ IS_MUTEX, "mutex", "mutex" },
	{ UINT_MAX, "unknown", "unknown" },
};

static const struct kernel_lock_type *type_of(uint64_t flags)
{
	const struct kernel_lock_type *type = types;

	/* A mutex spins for a while before it sleeps. */
	while (type->flags != UINT_MAX && type->flags != (flags & IS_MUTEX ? IS_MUTEX : flags))
		type++;
	return type;
}

bool kernel_lock_type_exists(const char *name)
{
	for (size_t i = 0; i < COUNT_OF(types); i++)
		if (text_equal(name, types[i].name) || text_equal(name, types[i].family))
			return true;
	return false;
}

/* Whether it takes a lock for its caller, or is the tracepoint's own. */
static bool is_locking_function(const struct lock_frame *frame)
{
	static const char *const beginnings[] = {
		"raw_spin_lock",    "raw_read_lock", "raw_write_lock",
		"do_raw_",	    "queued_",	     "pv_queued_",
		"native_queued_",   "mutex_lock",    "ww_mutex_lock",
		"mutex_optimistic", "down_",	     "rwsem_down_",
		"rwsem_optimistic", "percpu_down_",  "percpu_rwsem_wait",
		"rt_mutex_lock",    "rt_mutex_slow", "rt_spin_lock",
		"rt_read_lock",	    "rt_write_lock", "rtlock_",
		"rwbase_",	    "perf_trace_",   "traceiter_",
		"trace_contention",
	};

	if (!frame->function || !frame->in_kernel)
		return false;

	const char *name = frame->function + strspn(frame->function, "_");
	for (size_t i = 0; i < COUNT_OF(beginnings); i++)
		if (text_starts(name, beginnings[i]))
			return true;
	return text_equal(name, "down");
}

/* What is known of all waits with one stack, in one cgroup if that matters. */
struct call_site {
	const struct lock_stack *stack;
	size_t caller_frame;
	const char *caller;
	const char *identity; /* equal for the sites that share a row */
	const char *cgroup; /* or NULL */
	bool selected;
	bool is_elsewhere; /* than in the query's cgroups and on its CPUs */
};

struct kernel_lock {
	const char *name; /* NULL unless it is in a variable */
	const char *caller; /* of its first wait */
	bool selected;
};

struct waiting_thread {
	struct tracked_thread base;
	struct span_nest nest;
};

struct kernel_locks {
	struct lock_summary *summary;
	const struct map_history *maps;
	struct ordered_events reader;
	struct span_tracker tracker;
	MAP(struct call_site) sites; /* by the addresses of the stack and the cgroup, and by whether
					the CPU is chosen */
	MAP(struct kernel_lock) locks; /* by address */
	struct buffer text;
	uint64_t most_frames; /* a stack of so many may go on */
};

static void kernel_locks_release(struct kernel_locks *state)
{
	ordered_events_release(&state->reader);
	span_tracker_release(&state->tracker);
	map_release(&state->sites);
	map_release(&state->locks);
	buffer_release(&state->text);
}

static MUST_USE struct error *describe_site(struct kernel_locks *state, struct call_site *site)
{
	const struct lock_query *query = state->summary->query;
	const struct lock_stack *stack = site->stack;
	size_t first = MIN(query->stack_skip, stack->count);

	while (first < stack->count && is_locking_function(&stack->frames[first]))
		first++;
	site->caller_frame = first;
	site->selected = lock_query_takes_stack(query, stack);
	if (first < stack->count)
		lock_frame_spell(&stack->frames[first], &state->text);
	else
		buffer_text(&state->text, "[unknown]");
	TRY(lock_summary_keep(state->summary, &state->text, &site->caller));

	buffer_text(&state->text, site->caller);
	for (size_t i = first; query->by_stack && i < stack->count; i++)
		if (!is_locking_function(&stack->frames[i]))
			buffer_u64(&state->text, stack->frames[i].address);
	return lock_summary_keep(state->summary, &state->text, &site->identity);
}

/* The kernel's map may cover only its code, so a variable is also sought from the code there. */
static bool find_variable(const struct addr_space *kernel, const struct call_site *site,
			  uint64_t address, struct symbol *out)
{
	const struct mapping *mapping = addr_space_find(kernel, address);

	if (!mapping && site->stack->count && site->stack->frames[0].in_kernel) {
		mapping = addr_space_find(kernel, site->stack->frames[0].address);
		if (mapping && address - mapping->start >= LARGEST_KERNEL_IMAGE)
			return false;
	}
	if (!mapping || !dso_symbol(mapping->dso, address - mapping->bias, out))
		return false;
	out->start += mapping->bias;
	/* Without CONFIG_KALLSYMS_ALL, the only symbols among the data mark the ends of sections.
	 */
	return !text_starts(out->name, "__start_") && !text_starts(out->name, "__stop_");
}

static MUST_USE struct error *describe_lock(struct kernel_locks *state,
					    const struct call_site *site, uint64_t address,
					    struct kernel_lock *lock)
{
	struct thread_snapshot snapshot;
	struct symbol symbol;

	map_history_at(state->maps, (struct task_id){ 0 }, state->tracker.now, &snapshot);
	if (find_variable(snapshot.kernel, site, address, &symbol)) {
		buffer_text(&state->text, symbol.name);
		if (address != symbol.start)
			buffer_printf(&state->text, "+0x%" PRIx64, address - symbol.start);
		TRY(lock_summary_keep(state->summary, &state->text, &lock->name));
	}
	lock->selected = lock_query_takes_lock(state->summary->query, lock->name, address);
	return NULL;
}

static struct lock_key choose_row(const struct lock_query *query, const struct call_site *site,
				  const struct kernel_lock_type *type, struct lock_row *row)
{
	switch (query->grouping) {
	case LOCKS_BY_CALLER:
		row->name = site->caller;
		row->type = type->name;
		row->stack = query->by_stack ? site->stack : NULL;
		row->first_frame = site->caller_frame;
		return (struct lock_key){ { (uintptr_t)site->identity, (uintptr_t)type } };
	case LOCKS_BY_CGROUP:
		row->name = site->cgroup ?: "[unknown]";
		return (struct lock_key){ { (uintptr_t)site->cgroup } };
	case LOCKS_BY_ADDRESS:
		return (struct lock_key){ { row->address } };
	case LOCKS_BY_NAME:
		/* An unnamed lock is of the class that its first caller takes. */
		return (struct lock_key){ { (uintptr_t)(row->name ?: row->caller) } };
	default:
		return (struct lock_key){ { (uint32_t)row->id } };
	}
}

/* A span's key has the lock's address, and then the numbers of its site and its type. */
static MUST_USE struct error *count_wait(struct kernel_locks *state, const struct span *span,
					 int32_t tid, const char *comm)
{
	const struct lock_query *query = state->summary->query;
	const struct call_site *site = &state->sites.items[span->key[1] >> 32];
	const struct kernel_lock_type *type = &types[(uint32_t)span->key[1]];
	bool is_new;

	if (site->is_elsewhere || !lock_query_takes_type(query, type->name))
		return NULL;

	struct kernel_lock *lock = map_add(&state->locks, MAP_KEY(span->key[0]), &is_new);
	TRY_ALLOC(lock);
	if (is_new)
		TRY(describe_lock(state, site, span->key[0], lock));
	if (!lock->selected)
		return NULL;
	if (!site->selected) {
		state->summary->unsearched +=
			!site->stack->count || site->stack->count >= state->most_frames;
		return NULL;
	}
	lock->caller = lock->caller ?: site->caller;

	struct lock_row *row, blank = { .name = lock->name,
					.type = type->family,
					.caller = lock->caller,
					.address = span->key[0],
					.id = tid };
	struct lock_key key = choose_row(query, site, type, &blank);
	TRY(lock_summary_add(state->summary, key, &blank, span->duration, &row));
	if (query->grouping == LOCKS_BY_THREAD)
		row->name = comm ?: tid ? "[unknown]" : "swapper";
	return NULL;
}

/* Ends the spans up to the one for that lock, which it returns. Those inside it lack their ends. */
static struct span end_wait(struct kernel_locks *state, struct waiting_thread *thread,
			    uint64_t address)
{
	for (;; state->summary->left_out++) {
		struct span span = span_nest_end(&thread->nest, &state->tracker, &thread->base);

		if (span.key[0] == address)
			return span;
	}
}

static MUST_USE struct error *begin_wait(struct kernel_locks *state, struct waiting_thread *thread,
					 const struct ordered_event *event)
{
	uint64_t address = event->values[0], flags = event->values[1];
	bool is_new;

	if (span_nest_holds(&thread->nest, &thread->base, address)) {
		/* A mutex tells of each change between spinning and sleeping. */
		if (flags & IS_MUTEX)
			return NULL;
		end_wait(state, thread, address);
		state->summary->left_out++;
	}

	const struct lock_query *query = state->summary->query;
	bool on_chosen_cpu = filter_takes_number(&query->cpus, event->thread.cpu);
	struct call_site *site = map_add(
		&state->sites,
		MAP_KEY((uintptr_t)event->detail, event->values[CGROUP_VALUE], on_chosen_cpu),
		&is_new);
	TRY_ALLOC(site);
	if (is_new) {
		site->stack = event->detail;
		site->cgroup = (const char *)(uintptr_t)event->values[CGROUP_VALUE];
		site->is_elsewhere =
			!on_chosen_cpu || !lock_query_takes_cgroup(query, site->cgroup);
		TRY(describe_site(state, site));
	}

	uint64_t numbers =
		(uint64_t)(site - state->sites.items) << 32 | (uint64_t)(type_of(flags) - types);
	span_nest_begin(&thread->nest, &state->tracker, &thread->base,
			(struct span){ .start = state->tracker.now, .key = { address, numbers } });
	return NULL;
}

static MUST_USE struct error *take_event(void *context, struct ordered_event *event)
{
	struct kernel_locks *state = context;
	int32_t tid = event->thread.task.tid;
	struct tracked_thread *base;

	/* Idle tasks, and those that have given up their ids, are told apart by their CPUs. */
	if (event->action && tid <= 0)
		event->thread.task.tid = INT32_MAX - (int32_t)(event->thread.cpu & UINT16_MAX);
	TRY(span_tracker_take(&state->tracker, &event->thread, &base));

	struct waiting_thread *thread = (struct waiting_thread *)base;
	if (thread && event->action == WAIT_BEGINS)
		return begin_wait(state, thread, event);
	if (!thread || event->action != WAIT_ENDS)
		return NULL;
	if (!span_nest_holds(&thread->nest, base, event->values[0])) {
		/* After a loss, the wait has been counted if its start was seen. */
		state->summary->left_out += !state->tracker.losses.any;
		return NULL;
	}

	struct span span = end_wait(state, thread, event->values[0]);
	return count_wait(state, &span, tid, event->comm);
}

static bool needs_cgroups(const struct lock_query *query)
{
	return query->grouping == LOCKS_BY_CGROUP || query->cgroups.texts.count;
}

static MUST_USE struct error *find_stack(void *context, const struct sample_ctx *ctx,
					 struct ordered_event *event)
{
	struct kernel_locks *state = context;
	const struct lock_stack *named;

	if (event->action != WAIT_BEGINS)
		return NULL;
	TRY(lock_stacks_add_innermost(&state->summary->stacks, ctx, state->summary->query->depth,
				      &named));
	event->detail = named;
	event->values[CGROUP_VALUE] = 0;
	if (!needs_cgroups(state->summary->query))
		return NULL;
	event->values[CGROUP_VALUE] = (uintptr_t)sample_ctx_cgroup(ctx);
	return ctx->tail.cgroup
		       ? NULL
		       : error_new(ERROR_NOT_FOUND,
				   "the recording does not say in which cgroup a thread waited\n"
				   "Record with 'tacho lock record --all-cgroups', or use -b.");
}

static void ignore_state(void *context, void *entry, const struct state_span *span)
{
	(void)context, (void)entry, (void)span;
}

static void count_dropped(void *context, void *entry, enum span_outcome why)
{
	struct kernel_locks *state = context;

	(void)why;
	state->summary->left_out += span_nest_drop(&((struct waiting_thread *)entry)->nest);
}

static MUST_USE struct error *check_events(uint64_t actions, const struct recording *recording)
{
	if (actions & BIT(WAIT_BEGINS) && actions & BIT(WAIT_ENDS))
		return NULL;
	if (actions & BIT(LOCKDEP_ACQUIRES))
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds lockdep's events, and reading those is not built\n"
				 "Record with 'tacho lock record', which needs no lockdep.",
				 recording->path);
	return error_new(
		ERROR_NOT_FOUND,
		"%s lacks the events lock:contention_begin and lock:contention_end\n%s",
		recording->path,
		"For the kernel's locks, use 'tacho lock record'. For a program's own, use\n"
		"'tacho record --off-cpu' and 'tacho lock contention --user'.");
}

static uint64_t frames_recorded(const struct ordered_events *reader,
				const struct pipeline *pipeline)
{
	const struct recording *recording = pipeline_recording(pipeline);

	for (size_t i = 0; i < recording->events.count; i++)
		if (reader->decoders[i].use && reader->decoders[i].use->action == WAIT_BEGINS)
			return recording->events.items[i].attr.max_stack ?: UINT64_MAX;
	return UINT64_MAX;
}

struct error *kernel_locks_read(struct pipeline *pipeline, struct losses *losses,
				struct lock_summary *summary)
{
	static const struct waiting_thread blank;
	SCOPED(kernel_locks)
	state = { .summary = summary,
		  .maps = pipeline_maps(pipeline),
		  .reader = { .table = tracepoints,
			      .timed = "waits for locks",
			      .context = &state,
			      .take = take_event,
			      .inspect = find_stack },
		  .tracker = { .context = &state,
			       .state_ended = ignore_state,
			       .span_dropped = count_dropped,
			       .threads = THREAD_TABLE_OF(blank),
			       .losses = *losses } };

	*losses = (struct losses){ 0 };
	TRY(lock_stacks_open(&summary->stacks, pipeline));
	TRY(ordered_events_open(&state.reader, pipeline));
	TRY(check_events(state.reader.actions, pipeline_recording(pipeline)));
	state.most_frames = MIN(summary->query->depth, frames_recorded(&state.reader, pipeline));
	state.tracker.sees_switches = state.reader.has_switches;
	TRY(ordered_events_read(&state.reader, pipeline));
	thread_table_for_each(struct waiting_thread, thread, &state.tracker.threads)
		span_drop(&state.tracker, &thread->base, SPAN_UNFINISHED);
	lock_summary_finish(summary);
	*losses = state.tracker.losses;
	state.tracker.losses = (struct losses){ 0 };
	return NULL;
}

void kernel_locks_explain(const struct lock_summary *summary, struct notes *notes)
{
	if (summary->left_out)
		notes_add(notes,
			  "%" PRIu64 " of the waits could not be timed, and are left out\n"
			  "They reach beyond the recording, or records were lost meanwhile.",
			  summary->left_out);
	if (summary->unsearched)
		notes_add(notes,
			  "-S left out %" PRIu64
			  " of the waits whose stacks are cut, and may go on to such a function\n"
			  "Record with --call-graph fp,32, and give no --max-stack.",
			  summary->unsearched);
}
