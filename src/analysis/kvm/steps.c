/* What each event does to its thread's account. */
#include "analysis/kvm/stat.h"

/* Too short to move to another CPU, run the guest there, and come back. */
#define NO_ROUND_TRIP (20 * NS_PER_US)

#define for_each_tally(tally, stat)                        \
	for (struct kvm_tally * (tally) = (stat)->tallies; \
	     (tally) < (stat)->tallies + 1 + (stat)->has_intervals; (tally)++)

static MUST_USE struct error *count(struct kvm_stat *stat, const struct kvm_thread *vcpu,
				    const uint64_t kind[DURATION_KEY_WORDS], uint64_t start,
				    uint64_t duration)
{
	const struct kvm_query *query = stat->query;
	bool slow = query->slow_us && duration > query->slow_us * NS_PER_US && !vcpu->exit.is_halt;

	if (!kvm_selects(query, vcpu))
		return NULL;
	for_each_tally(tally, stat)
	{
		TRY(durations_add(&tally->durations, kind, duration, vcpu->exit.went_to_user));
		if (UNLIKELY(slow) && tally->slow_count++ < MOST_SLOW_EXITS)
			TRY_ALLOC(
				vec_push(&tally->slow, (struct slow_exit){ start,
									   duration,
									   vcpu->vcpu,
									   vcpu->task.pid,
									   { kind[0], kind[1] } }));
	}
	return NULL;
}

static MUST_USE struct error *close_access(struct kvm_stat *stat, struct kvm_thread *vcpu)
{
	struct open_access access = vcpu->access;

	if (!access.is_open)
		return NULL;
	vcpu->access = (struct open_access){ .start = stat->now };
	return count(stat, vcpu, (uint64_t[]){ access.address, access.writes }, access.start,
		     stat->now - access.start);
}

static void forget_exit(struct kvm_thread *vcpu)
{
	vcpu->exit = (struct open_exit){ 0 };
	vcpu->access = (struct open_access){ 0 };
}

static void abandon_exit(struct kvm_stat *stat, struct kvm_thread *vcpu, bool broken)
{
	if (kvm_is_midway(stat->query, vcpu))
		for_each_tally(tally, stat)++ *(broken ? &tally->broken : &tally->unfinished);
	forget_exit(vcpu);
}

static MUST_USE struct error *close_exit(struct kvm_stat *stat, struct kvm_thread *vcpu)
{
	const struct open_exit *exit = &vcpu->exit;

	TRY(close_access(stat, vcpu));
	/* A guest can also go idle by a hypercall. That wait is no part of the call's cost. */
	if (exit->is_open && stat->query->subject == KVM_EXITS)
		TRY(count(stat, vcpu, (uint64_t[]){ exit->reason, 0 }, exit->start,
			  stat->now - exit->start - (exit->is_halt ? 0 : exit->halted)));
	forget_exit(vcpu);
	return NULL;
}

/* Where the time since placed_since went. `so_far`: no event ends it. */
static enum kvm_use current_use(const struct kvm_stat *stat, const struct kvm_thread *vcpu,
				bool so_far)
{
	bool halting = vcpu->place == USE_KERNEL && vcpu->exit.is_halt && !vcpu->exit.woken;

	return halting && (so_far || !kvm_knows_halts(&stat->events)) ? USE_HALTED : vcpu->place;
}

static void spend(struct kvm_thread *vcpu, enum kvm_use use, uint64_t until)
{
	vcpu->times.of[use] += until - vcpu->placed_since;
	vcpu->placed_since = until;
	vcpu->presumed = 0;
}

static void move(struct kvm_stat *stat, struct kvm_thread *vcpu, enum kvm_use place, bool by_exit)
{
	/* A guest is left by an exit, and nothing else is. Otherwise an event is missing. */
	bool fits = (vcpu->place == USE_GUEST) == by_exit;

	spend(vcpu, fits ? current_use(stat, vcpu, false) : USE_UNKNOWN, stat->now);
	vcpu->place = place;
}

/* Intervals that were shown stay as they were, and the current one gets only its own part. */
static void count_as_halted(struct kvm_thread *vcpu, uint64_t time)
{
	uint64_t *now = vcpu->times.of, *before = vcpu->times_before.of;
	uint64_t shown = time - MIN(time, now[USE_KERNEL] - before[USE_KERNEL]);

	now[USE_KERNEL] -= time;
	now[USE_HALTED] += time;
	before[USE_KERNEL] -= shown;
	before[USE_HALTED] += shown;
	vcpu->exit.halted += time;
}

static void wake(struct kvm_stat *stat, struct kvm_thread *vcpu, uint64_t waited)
{
	uint64_t halted = MIN(waited, stat->now - vcpu->placed_since);

	count_as_halted(vcpu, MIN(waited - halted, vcpu->presumed));
	vcpu->exit.woken = true;
	spend(vcpu, vcpu->place == USE_KERNEL ? USE_KERNEL : USE_UNKNOWN, stat->now - halted);
	spend(vcpu, USE_HALTED, stat->now);
	vcpu->exit.halted += halted;
	vcpu->place = USE_KERNEL;
}

static MUST_USE struct error *begin_exit(struct kvm_stat *stat, struct kvm_thread *vcpu,
					 const struct kvm_event *event)
{
	uint32_t reason = kvm_reason_of(&stat->events, event);

	TRY_ALLOC(reason != KEY_NONE);
	move(stat, vcpu, USE_KERNEL, true);
	abandon_exit(stat, vcpu, true);
	vcpu->exit = (struct open_exit){ .is_open = true,
					 .is_halt = stat->events.is_halt.items[reason],
					 .reason = reason,
					 .start = stat->now };
	vcpu->access.start = stat->now;
	return NULL;
}

static MUST_USE struct error *begin_access(struct kvm_stat *stat, struct kvm_thread *vcpu,
					   const struct kvm_event *event)
{
	bool done = event->step == STEP_ACCESS_DONE;

	TRY(close_access(stat, vcpu));

	uint64_t start = done ? vcpu->access.start : stat->now;
	vcpu->access = (struct open_access){
		.is_open = true, .writes = event->flag, .address = event->value, .start = start
	};
	if (!start)
		abandon_exit(stat, vcpu, true);
	return done ? close_access(stat, vcpu) : NULL;
}

static MUST_USE struct error *step_as_vcpu(struct kvm_stat *stat, struct kvm_thread *vcpu,
					   const struct kvm_event *event)
{
	switch (event->step) {
	case STEP_ENTRY:
		vcpu->is_numbered = event->value != VCPU_UNKNOWN;
		if (vcpu->is_numbered)
			vcpu->vcpu = event->value;
		move(stat, vcpu, USE_GUEST, false);
		return close_exit(stat, vcpu);
	case STEP_EXIT:
		return begin_exit(stat, vcpu, event);
	case STEP_ACCESS:
	case STEP_ACCESS_DONE:
		return begin_access(stat, vcpu, event);
	case STEP_WAKEUP:
		wake(stat, vcpu, event->value);
		break;
	case STEP_TO_USER:
		move(stat, vcpu, event->flag ? USE_HALTED : USE_VMM, false);
		vcpu->exit.went_to_user = true;
		break;
	case STEP_RUN_CALL:
		move(stat, vcpu, USE_KERNEL, false);
		vcpu->exit.woken = false;
		break;
	default:
		break;
	}
	return NULL;
}

/* Whether events of the thread may be missing between its last one and now, when it is on `cpu`. */
static bool has_gap(const struct kvm_stat *stat, const struct kvm_thread *thread, uint32_t cpu)
{
	uint64_t from = thread->last_time;
	bool stayed = thread->place == USE_GUEST ||
		      (stat->events.holds[STEP_SWITCH_IN] ? thread->scheduling == SCHEDULING_ON
							  : stat->now - from < NO_ROUND_TRIP);

	return stayed && cpu == thread->last_cpu ? lost_on_cpu(&stat->losses, cpu, from, stat->now)
						 : lost_on_any_cpu(&stat->losses, from, stat->now);
}

static void pass_gap(struct kvm_stat *stat, struct kvm_thread *thread, uint32_t cpu)
{
	if (LIKELY(!stat->losses.any) || !has_gap(stat, thread, cpu))
		return;
	if (thread->is_vcpu)
		spend(thread, USE_UNKNOWN, stat->now);
	abandon_exit(stat, thread, true);
	thread->place = USE_UNKNOWN;
	thread->scheduling = SCHEDULING_UNSEEN;
	thread->scheduled_since = thread->last_time = stat->now;
}

static void schedule(const struct kvm_stat *stat, struct kvm_thread *thread, enum scheduling next)
{
	uint64_t start = stat->tallies[TALLY_WHOLE].start;
	uint64_t span = start ? stat->now - MAX(start, thread->scheduled_since) : 0;

	if (thread->scheduling == SCHEDULING_ON)
		thread->times.of[USE_CPU] += span;
	else if (thread->scheduling == SCHEDULING_PREEMPTED && thread->is_vcpu &&
		 !thread->exit.is_halt)
		thread->times.of[USE_PREEMPTED] += span;
	thread->scheduling = next;
	thread->scheduled_since = stat->now;
}

void kvm_catch_up(struct kvm_stat *stat, struct kvm_thread *thread)
{
	if (thread->ended)
		return;
	pass_gap(stat, thread, thread->last_cpu);
	schedule(stat, thread, thread->scheduling);
	if (!thread->is_vcpu)
		return;

	enum kvm_use use = current_use(stat, thread, true);
	uint64_t presumed = thread->presumed + (stat->now - thread->placed_since);
	spend(thread, use, stat->now);
	thread->presumed = use == USE_KERNEL ? presumed : 0;
}

static void step_as_thread(struct kvm_stat *stat, struct kvm_thread *thread,
			   const struct kvm_event *event)
{
	pass_gap(stat, thread, event->cpu);
	thread->task.pid = event->task.pid;
	thread->last_time = stat->now;
	thread->last_cpu = event->cpu;
	if (UNLIKELY(event->comm != thread->name_source) && event->comm) {
		thread->name_source = event->comm;
		kvm_thread_rename(thread, (struct bytes){ (const uint8_t *)event->comm,
							  strlen(event->comm) });
	}
	/* Whatever is first seen running has been running all along. */
	if (thread->scheduling == SCHEDULING_UNSEEN && event->step != STEP_SWITCH_IN)
		thread->scheduling = SCHEDULING_ON;
	schedule(stat, thread,
		 event->step == STEP_SWITCH_OUT	 ? SCHEDULING_ASLEEP
		 : event->step == STEP_PREEMPTED ? SCHEDULING_PREEMPTED
						 : SCHEDULING_ON);
	if (event->step == STEP_END) {
		kvm_catch_up(stat, thread);
		abandon_exit(stat, thread, false);
		thread->ended = true;
	}
}

static void become_vcpu(struct kvm_stat *stat, struct kvm_thread *thread,
			const struct kvm_event *event)
{
	for_each_tally(tally, stat) tally->start = tally->start ?: stat->now;

	uint64_t so_far = stat->now - stat->tallies[TALLY_WHOLE].start;
	thread->is_vcpu = true;
	thread->placed_since =
		stat->now - (event->step == STEP_WAKEUP ? MIN(event->value, so_far) : 0);
}

static MUST_USE struct error *begin_thread(struct kvm_stat *stat, const struct kvm_event *event)
{
	struct task_id task = event->task;

	if (event->step == STEP_NAMES_CHILD)
		task.tid = (int32_t)event->value;

	struct kvm_thread *child = kvm_thread_begin(&stat->threads, task);
	TRY_ALLOC(child);
	child->scheduling = SCHEDULING_ASLEEP;
	if (event->step == STEP_NAMES_CHILD)
		kvm_thread_rename(child, kvm_child_name(&stat->events, event));
	return NULL;
}

struct error *kvm_take_step(struct kvm_stat *stat, const struct kvm_event *event)
{
	bool of_vcpu = event->step >= STEP_ENTRY;

	stat->now = MAX(stat->now, event->time);
	TRY(lost_spans_see(&stat->losses, event->cpu, stat->now, event->step == STEP_LOST));
	if (UNLIKELY(event->step == STEP_FORK || event->step == STEP_NAMES_CHILD))
		return begin_thread(stat, event);
	if (event->step == STEP_LOST || event->task.tid <= 0)
		return NULL;

	struct kvm_thread *thread = kvm_thread_of(&stat->threads, event->task);
	if (thread && UNLIKELY(thread->ended) && of_vcpu)
		thread = kvm_thread_begin(&stat->threads, event->task);
	TRY_ALLOC(thread);
	if (thread->ended)
		return NULL;
	step_as_thread(stat, thread, event);
	if (UNLIKELY(of_vcpu && !thread->is_vcpu))
		become_vcpu(stat, thread, event);
	return thread->is_vcpu ? step_as_vcpu(stat, thread, event) : NULL;
}
