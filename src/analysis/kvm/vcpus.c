/* What each event does to its thread's account. */
#include "analysis/kvm/stat.h"

enum { MMIO_READ = 1, MMIO_WRITE = 2, USER_EXIT_HALT = 5, KVM_RUN_REQUEST = 0xae80 };

static const struct kvm_thread blank = { .vcpu = VCPU_UNKNOWN, .count = 1, .place = USE_UNKNOWN };

static struct kvm_tally *end_of_tallies(struct kvm_stat *stat)
{
	return stat->tallies + 1 + stat->has_intervals;
}

/* Ends and counts the vCPU's exit or access, whichever is the subject, if it has begun one. */
static MUST_USE struct error *count(struct kvm_stat *stat, struct kvm_thread *vcpu)
{
	const struct kvm_query *query = stat->query;
	struct span *span = span_end(&stat->tracker, &vcpu->base);

	if (!span)
		return NULL;
	vcpu->exit.reading_since = stat->tracker.now;
	/* A guest can also go idle by a hypercall. That wait is no part of the call's cost. */
	if (query->subject == KVM_EXITS && !vcpu->exit.is_halt)
		span->duration -= vcpu->exit.halted;
	if (!kvm_selects(query, vcpu))
		return NULL;

	bool slow = query->slow_us && span->duration > query->slow_us * NS_PER_US &&
		    !vcpu->exit.is_halt;
	for (struct kvm_tally *tally = stat->tallies; tally < end_of_tallies(stat); tally++) {
		TRY(span_sums_add(&tally->sums, span, vcpu->exit.went_to_user));
		if (UNLIKELY(slow) && tally->slow_count++ < MOST_SLOW_EXITS)
			TRY_ALLOC(vec_push(
				&tally->slow,
				(struct slow_exit){ .time = span->start,
						    .duration = span->duration,
						    .vcpu = vcpu->vcpu,
						    .pid = vcpu->base.task.pid,
						    .key = { span->key[0], span->key[1] } }));
	}
	return NULL;
}

static void count_dropped(void *context, void *vcpu, enum span_outcome why)
{
	struct kvm_stat *stat = context;

	for (struct kvm_tally *tally = stat->tallies; tally < end_of_tallies(stat); tally++)
		if (kvm_selects(stat->query, vcpu))
			++*(why == SPAN_UNFINISHED ? &tally->unfinished : &tally->broken);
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

static void spend_so_far(const struct kvm_stat *stat, struct kvm_thread *vcpu)
{
	enum kvm_use use = current_use(stat, vcpu, true);
	uint64_t presumed = vcpu->presumed + (stat->tracker.now - vcpu->placed_since);

	spend(vcpu, use, stat->tracker.now);
	vcpu->presumed = use == USE_KERNEL ? presumed : 0;
}

static void move(struct kvm_stat *stat, struct kvm_thread *vcpu, enum kvm_use place, bool by_exit)
{
	/* A guest is left by an exit, and nothing else is. Otherwise an event is missing. */
	bool fits = (vcpu->place == USE_GUEST) == by_exit;

	spend(vcpu, fits ? current_use(stat, vcpu, false) : USE_UNKNOWN, stat->tracker.now);
	vcpu->place = place;
	vcpu->base.is_pinned = place == USE_GUEST;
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

static void wake(struct kvm_thread *vcpu, uint64_t now, uint64_t waited)
{
	uint64_t halted = MIN(waited, now - vcpu->placed_since);

	count_as_halted(vcpu, MIN(waited - halted, vcpu->presumed));
	vcpu->exit.woken = true;
	spend(vcpu, vcpu->place == USE_KERNEL ? USE_KERNEL : USE_UNKNOWN, now - halted);
	spend(vcpu, USE_HALTED, now);
	vcpu->exit.halted += halted;
	vcpu->place = USE_KERNEL;
	vcpu->base.is_pinned = false;
}

static MUST_USE struct error *enter(struct kvm_stat *stat, struct kvm_thread *vcpu, uint64_t number)
{
	vcpu->is_numbered = number != VCPU_UNKNOWN;
	if (vcpu->is_numbered)
		vcpu->vcpu = number;
	move(stat, vcpu, USE_GUEST, false);
	TRY(count(stat, vcpu));
	vcpu->exit = (struct kvm_exit){ 0 };
	return NULL;
}

static MUST_USE struct error *leave(struct kvm_stat *stat, struct kvm_thread *vcpu,
				    const struct ordered_event *event)
{
	uint32_t reason = kvm_reason_of(&stat->events, event);
	struct span span = { .start = stat->tracker.now, .key = { reason } };

	TRY_ALLOC(reason != KEY_NONE);
	move(stat, vcpu, USE_KERNEL, true);
	vcpu->exit = (struct kvm_exit){ .is_halt = stat->events.is_halt.items[reason],
					.reading_since = span.start };
	if (stat->query->subject == KVM_EXITS)
		span_begin(&stat->tracker, &vcpu->base, span);
	else
		span_drop(&stat->tracker, &vcpu->base, SPAN_BROKEN);
	return NULL;
}

/* The exit looked like a halt, but the vCPU only gives way to one that may hold its lock. */
static MUST_USE struct error *spin(struct kvm_stat *stat, struct kvm_thread *vcpu)
{
	uint32_t reason = kvm_reason_of_spin(&stat->events);

	TRY_ALLOC(reason != KEY_NONE);
	if (vcpu->exit.is_halt && stat->query->subject == KVM_EXITS)
		vcpu->base.span.key[0] = reason;
	vcpu->exit.is_halt = false;
	return NULL;
}

/* An access lasts until the next one, or the entry. But a read of MMIO is told when it is done. */
static MUST_USE struct error *access_device(struct kvm_stat *stat, struct kvm_thread *vcpu,
					    const struct ordered_event *event)
{
	bool is_done = event->action == KVM_EMULATES_MMIO && event->values[1] == MMIO_READ;
	struct span span = { .key = { event->values[0], event->values[1] && !is_done } };

	TRY(count(stat, vcpu));
	span.start = is_done ? vcpu->exit.reading_since : stat->tracker.now;
	span_begin(&stat->tracker, &vcpu->base, span);
	if (!span.start) {
		span_drop(&stat->tracker, &vcpu->base, SPAN_BROKEN);
		vcpu->exit = (struct kvm_exit){ 0 };
	}
	return is_done ? count(stat, vcpu) : NULL;
}

static MUST_USE struct error *act_as_vcpu(struct kvm_stat *stat, struct kvm_thread *vcpu,
					  const struct ordered_event *event)
{
	const uint64_t *values = event->values;
	unsigned action = event->action;

	if (action == KVM_ENTERS)
		return enter(stat, vcpu, values[0]);
	if (action == KVM_LEAVES)
		return leave(stat, vcpu, event);
	if (action == KVM_ACCESSES || action == KVM_EMULATES_MMIO)
		return access_device(stat, vcpu, event);
	if (action == KVM_WAITS && values[0])
		return spin(stat, vcpu);
	if (action == KVM_WAKES) {
		wake(vcpu, stat->tracker.now, values[0]);
	} else if (action == KVM_GOES_TO_USER) {
		bool halts = values[0] == USER_EXIT_HALT && (int64_t)values[1] >= 0;

		move(stat, vcpu, halts ? USE_HALTED : USE_VMM, false);
		vcpu->exit.went_to_user = true;
	} else if ((action == KVM_LOADS_FPU && values[0]) ||
		   (action == KVM_CALLS_IOCTL && (uint32_t)values[0] == KVM_RUN_REQUEST)) {
		move(stat, vcpu, USE_KERNEL, false);
		vcpu->exit.woken = false;
	} else if (vcpu->base.ended) {
		spend_so_far(stat, vcpu);
	}
	return NULL;
}

/* CPU time counts from when the first guest does something. */
static void count_state(void *context, void *entry, const struct state_span *span)
{
	const struct kvm_stat *stat = context;
	struct kvm_thread *thread = entry;
	uint64_t start = stat->tallies[TALLY_WHOLE].start, now = stat->tracker.now;
	uint64_t time = start ? MIN(span->duration, now - start) : 0;

	if (span->state == THREAD_RUNNING) {
		thread->times.of[USE_CPU] += time;
	} else if (span->state == THREAD_PREEMPTED && thread->is_vcpu && !thread->exit.is_halt) {
		thread->times.of[USE_PREEMPTED] += time;
	} else if (span->outcome == SPAN_LOST && thread->is_vcpu) {
		spend(thread, USE_UNKNOWN, now);
		thread->place = USE_UNKNOWN;
		thread->exit = (struct kvm_exit){ 0 };
	}
}

void kvm_catch_up(struct kvm_stat *stat, struct kvm_thread *thread)
{
	span_tracker_catch_up(&stat->tracker, &thread->base);
	if (thread->is_vcpu)
		spend_so_far(stat, thread);
}

static void become_vcpu(struct kvm_stat *stat, struct kvm_thread *thread, uint64_t halted)
{
	uint64_t now = stat->tracker.now;

	for (struct kvm_tally *tally = stat->tallies; tally < end_of_tallies(stat); tally++)
		tally->start = tally->start ?: now;
	thread->is_vcpu = true;
	thread->placed_since = now - MIN(halted, now - stat->tallies[TALLY_WHOLE].start);
}

static MUST_USE struct error *take_event(void *context, struct ordered_event *event)
{
	struct kvm_stat *stat = context;
	struct tracked_thread *base;

	/* A read that has to ask the VMM is told again when it is done. */
	if (event->action == KVM_EMULATES_MMIO && event->values[1] != MMIO_READ &&
	    event->values[1] != MMIO_WRITE)
		event->action = 0;
	if (event->action >= KVM_ENTERS)
		event->thread.kind = THREAD_WORKS;
	TRY(span_tracker_take(&stat->tracker, &event->thread, &base));

	struct kvm_thread *thread = (struct kvm_thread *)base;
	if (!thread)
		return NULL;
	if (UNLIKELY(event->action == KVM_NAMES_CHILD)) {
		kvm_thread_rename(thread, trace_field_text(event->decoder->fields[0], event->raw));
	} else if (UNLIKELY(event->comm != thread->name_source) && event->comm) {
		thread->name_source = event->comm;
		kvm_thread_rename(thread, (struct bytes){ (const uint8_t *)event->comm,
							  strlen(event->comm) });
	}
	if (UNLIKELY(event->action >= KVM_ENTERS && !thread->is_vcpu))
		become_vcpu(stat, thread, event->action == KVM_WAKES ? event->values[0] : 0);
	return thread->is_vcpu ? act_as_vcpu(stat, thread, event) : NULL;
}

void kvm_follow_vcpus(struct kvm_stat *stat)
{
	stat->events.reader.context = stat->tracker.context = stat;
	stat->events.reader.take = take_event;
	stat->tracker.state_ended = count_state;
	stat->tracker.span_dropped = count_dropped;
	stat->tracker.threads = THREAD_TABLE_OF(blank);
}
