#include "timing/call_pairer.h"

#include "abi/off_cpu.h"

/* A goroutine's stack ends at a multiple of this, wherever it has been moved. */
enum { GO_STACK_ALIGNMENT = 2048 };
/* A return looks for its entry among so many of the newest. */
enum { MOST_SKIPPED = 1024 };

/* These only grow, so a call is the difference between its two ends. */
struct caller_totals {
	uint64_t parts[CALL_PARTS];
	uint64_t hits, losses, missed_switches;
};

struct paired_thread {
	struct tracked_thread base;
	struct caller_totals totals;
	uint64_t reading; /* of the switch at which it blocked */
};

enum pending_jump { JUMP_NONE, JUMP_TO_CALLEE, JUMP_TO_START };

struct open_call {
	uint64_t start, frame, goroutine;
	struct task_id task;
	struct caller_totals before;
	uint32_t target;
	enum pending_jump jump;
	bool is_tail_call; /* of the call before it, which thus ends with it */
};

/* The newest is last. */
struct open_calls {
	VEC(struct open_call) list;
};

static const struct paired_thread blank;

static void add_state(void *context, void *entry, const struct state_span *span)
{
	struct caller_totals *totals = &((struct paired_thread *)entry)->totals;

	(void)context;
	totals->losses += span->outcome == SPAN_LOST;
	totals->missed_switches += span->outcome == SPAN_BROKEN;
	totals->parts[span->state == THREAD_RUNNING   ? CALL_RUNNING
		      : span->state == THREAD_BLOCKED ? CALL_BLOCKED
						      : CALL_RUNNABLE] += span->duration;
}

void call_pairer_init(struct call_pairer *pairer)
{
	pairer->tracker = (struct span_tracker){ .state_ended = add_state,
						 .sees_switches = true,
						 .threads = THREAD_TABLE_OF(blank) };
}

void call_pairer_release(struct call_pairer *pairer)
{
	vec_for_each(calls, &pairer->open)
		vec_release(&calls->list);
	map_release(&pairer->open);
	span_tracker_release(&pairer->tracker);
}

struct error *call_pairer_take(struct call_pairer *pairer, const struct thread_event *event,
			       uint64_t reading)
{
	struct paired_thread *caller = thread_table_find(&pairer->tracker.threads, event->task.tid);
	struct tracked_thread *same;

	/* The ends of threads tell nothing, and under --overwrite they come by another ring. */
	if (event->kind == THREAD_IS_BORN || event->kind == THREAD_ENDS)
		return NULL;
	/* A sample can strike in the middle of a switch, so it proves nothing. */
	if (!caller || event->kind == THREAD_RUNS || event->kind == THREAD_EVENTS_LOST)
		return span_tracker_tick(&pairer->tracker, event);

	uint64_t *parts = caller->totals.parts, blocked = parts[CALL_BLOCKED];
	TRY(span_tracker_take(&pairer->tracker, event, &same));
	if (caller->reading & reading & READING_HAS_RUN_DELAY) {
		uint64_t queued = MIN((reading - caller->reading) & READING_RUN_DELAY,
				      parts[CALL_BLOCKED] - blocked);

		parts[CALL_BLOCKED] -= queued;
		parts[CALL_RUNNABLE] += queued;
		pairer->saw_run_delay = true;
	}
	caller->reading = event->kind == THREAD_BLOCKS ? reading : 0;
	return NULL;
}

/* `caller` is the thread that runs now, or NULL. A goroutine may have been anywhere meanwhile. */
static bool spans_loss(const struct call_pairer *pairer, const struct open_call *call,
		       const struct paired_thread *caller)
{
	if (caller && caller->base.task.tid == call->task.tid && !call->goroutine)
		return caller->totals.losses != call->before.losses;
	return lost_on_any_cpu(&pairer->tracker.losses, call->start, pairer->tracker.now);
}

static struct timed_call beginning_of(const struct open_call *call)
{
	return (struct timed_call){ .start = call->start,
				    .goroutine = call->goroutine,
				    .task = call->task,
				    .target = call->target };
}

/* The call lasts until the next is added. */
static const struct open_call *pop_call(struct call_pairer *pairer, struct open_calls *calls)
{
	pairer->open_count--;
	return &calls->list.items[--calls->list.count];
}

/* Gives up the calls from the one at `first` on. */
static MUST_USE struct error *abandon(struct call_pairer *pairer, struct open_calls *calls,
				      size_t first, const struct paired_thread *caller)
{
	while (calls->list.count > first) {
		const struct open_call *open = pop_call(pairer, calls);
		struct timed_call call = beginning_of(open);

		TRY(pairer->call_ended(pairer->context, &call,
				       spans_loss(pairer, open, caller) ? CALL_LOST
									: CALL_UNRETURNED));
	}
	return NULL;
}

static MUST_USE struct error *end_call(struct call_pairer *pairer, const struct open_call *open,
				       const struct paired_thread *caller, bool is_cut)
{
	const struct caller_totals *now = &caller->totals;
	struct timed_call call = beginning_of(open);

	if (spans_loss(pairer, open, caller))
		return pairer->call_ended(pairer->context, &call, CALL_LOST);
	call.duration = pairer->tracker.now - call.start;
	call.is_cut = is_cut;
	call.has_moved = caller->base.task.tid != call.task.tid;
	call.hits = call.has_moved || call.goroutine ? 1 : now->hits - open->before.hits;
	/* While a goroutine waits, its thread runs others. */
	call.is_split = !call.has_moved && !call.goroutine &&
			now->missed_switches == open->before.missed_switches;
	for (size_t part = 0; call.is_split && part < CALL_PARTS; part++)
		call.parts[part] = now->parts[part] - open->before.parts[part];
	return pairer->call_ended(pairer->context, &call, CALL_TIMED);
}

/* NULL if there is none. `calls` may be NULL. */
static struct open_call *find_call(const struct open_calls *calls, const struct call_hit *hit)
{
	size_t count = calls ? calls->list.count : 0;

	for (size_t i = count; i > 0 && count - i < MOST_SKIPPED; i--)
		if (calls->list.items[i - 1].frame == hit->frame)
			return &calls->list.items[i - 1];
	return count && hit->roles & CALL_AT_MARKER ? &vec_last(&calls->list) : NULL;
}

static bool has_own_frame(const struct call_hit *hit)
{
	return !hit->goroutine && !(hit->roles & CALL_AT_MARKER);
}

static MUST_USE struct error *take_entry(struct call_pairer *pairer, struct open_calls *calls,
					 const struct paired_thread *caller,
					 const struct call_hit *hit)
{
	bool in_frame = calls->list.count && vec_last(&calls->list).frame == hit->frame;
	enum pending_jump jump = in_frame ? vec_last(&calls->list).jump : JUMP_NONE;

	if (jump)
		vec_last(&calls->list).jump = JUMP_NONE;
	else if (has_own_frame(hit))
		TRY(abandon(pairer, calls, 0, caller));
	if (jump == JUMP_TO_START || hit->roles & CALL_IN_CALLEE)
		return NULL;
	TRY_ALLOC(vec_push(&calls->list, (struct open_call){ .start = pairer->tracker.now,
							     .frame = hit->frame,
							     .goroutine = hit->goroutine,
							     .task = caller->base.task,
							     .before = caller->totals,
							     .target = hit->target,
							     .is_tail_call = jump }));
	pairer->open_count++;
	return NULL;
}

static MUST_USE struct error *take_return(struct call_pairer *pairer, struct open_calls *calls,
					  const struct paired_thread *caller,
					  const struct call_hit *hit)
{
	const struct open_call *open = find_call(calls, hit);

	if (!open) {
		struct timed_call call = { .start = pairer->tracker.now,
					   .task = caller->base.task,
					   .target = hit->target };

		/* A callee has other callers too. */
		return hit->roles & CALL_IN_CALLEE
			       ? NULL
			       : pairer->call_ended(pairer->context, &call, CALL_UNENTERED);
	}
	TRY(abandon(pairer, calls, (size_t)(open - calls->list.items) + 1, caller));
	do {
		open = pop_call(pairer, calls);
		TRY(end_call(pairer, open, caller, hit->roles & CALL_LEAVES));
	} while (open->is_tail_call);
	return NULL;
}

static MUST_USE struct error *pair(struct call_pairer *pairer, const struct paired_thread *caller,
				   const struct call_hit *hit)
{
	bool at_marker = hit->roles & CALL_AT_MARKER, enters = hit->roles & CALL_ENTERS,
	     returns = hit->roles & (CALL_RETURNS | CALL_LEAVES);
	uint32_t owner = (uint32_t)(at_marker ? caller->base.task.tid : caller->base.task.pid);
	uint64_t key[] = { (uint64_t)hit->target << 32 | owner,
			   has_own_frame(hit) ? hit->frame : hit->goroutine };
	struct open_calls *calls = map_find(&pairer->open, key);

	if (!calls && enters && !(hit->roles & CALL_IN_CALLEE))
		TRY_ALLOC(calls = map_add(&pairer->open, key, NULL));
	/* One marker can be both ends: it times the way from itself to itself. */
	if (returns && at_marker)
		TRY(take_return(pairer, calls, caller, hit));
	if (enters && calls)
		TRY(take_entry(pairer, calls, caller, hit));
	if (returns && !at_marker)
		return take_return(pairer, calls, caller, hit);

	struct open_call *open =
		hit->roles & (CALL_JUMPS | CALL_LOOPS) ? find_call(calls, hit) : NULL;
	if (open)
		open->jump = hit->roles & CALL_JUMPS ? JUMP_TO_CALLEE : JUMP_TO_START;
	return NULL;
}

struct error *call_pairer_take_hit(struct call_pairer *pairer, const struct thread_event *event,
				   const struct call_hit *hit)
{
	struct tracked_thread *thread;
	struct call_hit placed = *hit;

	TRY(span_tracker_take(&pairer->tracker, event, &thread));
	if (!thread)
		return NULL;

	struct paired_thread *caller = (struct paired_thread *)thread;
	caller->totals.hits++;
	if (hit->goroutine)
		placed.frame %= GO_STACK_ALIGNMENT;
	return pair(pairer, caller, &placed);
}

struct error *call_pairer_finish(struct call_pairer *pairer)
{
	vec_for_each(calls, &pairer->open)
		TRY(abandon(pairer, calls, 0, NULL));
	return NULL;
}
