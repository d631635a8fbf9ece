#include "record/session/plan.h"

#include <sys/resource.h>

#include "abi/off_cpu.h"
#include "arch/registers.h"
#include "base/text.h"
#include "capture/opened_events.h"
#include "explain/facts.h"
#include "explain/failure.h"
#include "os/capabilities.h"
#include "record/session/calls.h"
#include "record/session/pmu_limits.h"
#include "record/session/sampling.h"
#include "resolve/probe/marker_arguments.h"

enum {
	USUAL_RING = 512 * KIB, /* what an ordinary user may always lock for each CPU */
	BURST_RING = 4 * MIB,
	LARGEST_RING = 32 * MIB,
	LEAST_RING = 64 * KIB,
	ALL_RINGS = 256 * MIB,
	RINGFULS_PER_SECOND = 4,
	USUAL_SWITCH_RATE = 4000,
	SMALL_SAMPLE = 64,
	CHAIN_SAMPLE = 256,
	WAKER_STACK_COPY = 8 * KIB,
	STACK_RING = 8 * MIB, /* takes a thread's first stack, which the BPF program sends whole */
};

void record_plan_release(struct record_plan *plan)
{
	vec_release(&plan->unwound_frames);
	vec_release(&plan->extras);
	vec_release(&plan->joins);
	vec_release(&plan->calls.inlined_copies);
	cpus_release(&plan->online);
}

/* Mappings must be reported whenever and wherever they are made, even if no sample is taken. */
static bool needs_dummy(const struct record_settings *settings, const struct target *target,
			const struct event_list *list)
{
	const struct event *first = list->events.items;

	vec_for_each(event, &list->events)
		if (event->terms.inherit != CHOICE_DEFAULT)
			return true;
	return first->terms.cpus || settings->delay.starts_off || settings->control ||
	       settings->overwrite || target->cpus_chosen || target->cgroups.count || first->cpus ||
	       first->probe ||
	       (first->attr.type == EVENT_TYPE_TRACEPOINT && target->kind != TARGET_COMMAND);
}

static MUST_USE struct error *add_dummy(struct record_plan *plan, struct event_list *list)
{
	TRY(cpus_online(list->system, &plan->online));
	TRY(events_parse(list, "dummy:u"));
	TRY_ALLOC(vec_push(&plan->unwound_frames, 0));
	plan->sideband_event = list->events.count - 1;
	plan->has_dummy = true;

	struct event *dummy = &vec_last(&list->events);
	vec_for_each(event, &list->events)
		if (event->terms.inherit == CHOICE_YES)
			dummy->terms.inherit = CHOICE_YES;
	dummy->cpus = &plan->online;
	dummy->attr.period = 1;
	dummy->attr.sample_type = SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME;
	return NULL;
}

static bool has_switches(const struct event_list *list)
{
	vec_for_each(event, &list->events)
		if (event->attr.flags & ATTR_CONTEXT_SWITCH)
			return true;
	return false;
}

static void ask_for_sideband(const struct sampling *sampling, struct event_list *list,
			     struct event_attr *attr)
{
	attr->flags |= ATTR_MMAP | ATTR_MMAP2 | ATTR_COMM | ATTR_COMM_EXEC | ATTR_TASK;
	attr->flags |= sampling->no_bpf ? 0 : ATTR_KSYMBOL;
	attr->flags |= sampling->namespaces ? ATTR_NAMESPACES : 0;
	attr->flags |= sampling->cgroups ? ATTR_CGROUP : 0;
	attr->flags |= sampling->buildid_mmap ? ATTR_BUILD_ID : 0;
	attr->flags |= sampling->switch_events && !has_switches(list) ? ATTR_CONTEXT_SWITCH : 0;
	vec_for_each(event, &list->events)
		if (event->attr.flags & ATTR_MMAP_DATA) {
			event->attr.flags &= ~ATTR_MMAP_DATA;
			attr->flags |= ATTR_MMAP_DATA;
		}
}

/* A guess at what one busy CPU writes for the event in a second. */
static uint64_t bytes_per_second(const struct event *event)
{
	const struct event_attr *attr = &event->attr;
	uint64_t size = attr->sample_type & (SAMPLE_CALLCHAIN | SAMPLE_BRANCH_STACK) ? CHAIN_SAMPLE
										     : SMALL_SAMPLE;

	if (attr->flags & ATTR_FREQ)
		return attr->period * (size + attr->user_stack_size);
	if (attr->flags & ATTR_CONTEXT_SWITCH && attr->user_stack_size)
		return (uint64_t)USUAL_SWITCH_RATE * attr->user_stack_size;
	if ((attr->type == EVENT_TYPE_TRACEPOINT || event->probe) && attr->user_stack_size)
		return (uint64_t)LARGEST_RING * RINGFULS_PER_SECOND;
	return attr->period ? BURST_RING * RINGFULS_PER_SECOND : 0;
}

/* The largest ring that each CPU can be expected to get. */
static size_t room_for_ring(const struct plan_input *in)
{
	size_t cpus = in->target->cpus.numbers.count, size = LARGEST_RING;
	uint64_t share = (uint64_t)kernel_setting(in->list->system, "perf_event_mlock_kb", 0) * KIB;
	uint64_t room = ALL_RINGS;
	struct rlimit limit;

	if (in->settings->ring_size)
		return in->settings->ring_size;
	if (!capability_is_held(CAPABILITY_IPC_LOCK) && !getrlimit(RLIMIT_MEMLOCK, &limit))
		room = MIN(MIN(limit.rlim_cur, room) + share * cpus, room);
	while (size > LEAST_RING && size * cpus > room)
		size /= 2;
	return size;
}

/* How many copies the event makes in a second, if it is one whose size may adapt; or 0. */
static uint64_t adaptable_rate(const struct record_plan *plan, const struct plan_input *in,
			       size_t index)
{
	const struct event *event = &in->list->events.items[index];
	const struct event_attr *attr = &event->attr;

	if (!plan->unwound_frames.items[index] || !attr->user_stack_size || event->filter ||
	    event->probe || sampling_names_copy_size(in, event) ||
	    events_group_size(in->list, event->leader) > 1 || attr->sample_type & SAMPLE_READ)
		return 0;
	if (attr->flags & ATTR_FREQ)
		return attr->period;
	return attr_is_clock(attr) ? MAX(NS_PER_SECOND / attr->period, 1) : 0;
}

/* A user who names the copy's size gets what that copy holds, and nothing else. */
static bool may_join(const struct record_plan *plan, const struct plan_input *in, size_t index)
{
	const struct event *event = &in->list->events.items[index];

	return plan->unwound_frames.items[index] && event->attr.user_stack_size &&
	       !sampling_names_copy_size(in, event);
}

/* The runs of --repeat that still wait would each switch the first size on again. */
static bool may_have_spares(const struct plan_input *in)
{
	size_t descriptors = in->list->events.count * MAX(in->target->threads.ids.count, 1) *
			     in->target->cpus.numbers.count;
	struct rlimit limit;

	return !in->settings->repeat && !in->settings->overwrite && !in->list->system->embedded &&
	       !getrlimit(RLIMIT_NOFILE, &limit) && descriptors <= limit.rlim_max / 4;
}

static MUST_USE struct error *choose_extras(struct record_plan *plan, const struct plan_input *in)
{
	struct copy_sizes *sizes = &plan->copy_sizes;
	uint64_t rate = 0;

	for (size_t i = 0; i < in->list->events.count; i++)
		rate += adaptable_rate(plan, in, i);
	if (rate && may_have_spares(in))
		*sizes = copy_sizes_for(room_for_ring(in), rate);
	for (size_t i = 0; i < in->list->events.count; i++) {
		struct event_extras extras = { .program = -1 };

		if (plan_copies_by_bpf(plan, in->list, i))
			extras.program = loaded_bpf_program(in->copier->bpf);
		if (sizes->large && adaptable_rate(plan, in, i)) {
			extras.spare_stack_size =
				sizes->starts_large ? SMALL_STACK_COPY : sizes->large;
			if (sizes->starts_large)
				in->list->events.items[i].attr.user_stack_size = sizes->large;
		}
		TRY_ALLOC(vec_push(&plan->extras, extras) &&
			  vec_push(&plan->joins, may_join(plan, in, i)));
	}
	return NULL;
}

static void choose_ring_size(struct record_plan *plan, const struct record_settings *settings,
			     const struct target *target, const struct event_list *list)
{
	uint64_t rate = 0;

	plan->ring_size = plan->least_ring_size = settings->ring_size;
	if (settings->ring_size)
		return;
	vec_for_each(event, &list->events)
		rate += event_only_tracks(event) ? 0 : bytes_per_second(event);

	uint64_t wanted = MIN(rate / RINGFULS_PER_SECOND, LARGEST_RING);
	for (size_t i = 0; i < list->events.count; i++)
		if (plan_copies_by_bpf(plan, list, i))
			wanted = MAX(wanted, STACK_RING);
	plan->least_ring_size = MAX(LEAST_RING, getpagesize());
	plan->ring_size = USUAL_RING;
	while (plan->ring_size * 3 / 2 <= wanted &&
	       plan->ring_size * 2 * target->cpus.numbers.count <= ALL_RINGS)
		plan->ring_size *= 2;
}

static void set_wakeup(const struct record_plan *plan, const struct record_settings *settings,
		       const struct target *target, struct event_attr *attr)
{
	bool is_surely_large =
		plan->ring_size >= STACK_RING && capability_is_held(CAPABILITY_IPC_LOCK);

	if (settings->no_buffering) {
		attr->wakeup = 1;
	} else if (settings->sampling.off_cpu && is_surely_large) {
		/* The recorder goes ahead of the threads that it watches, so it should seldom wake.
		 */
		attr->flags |= ATTR_WATERMARK;
		attr->wakeup = STACK_RING / 8;
	} else if (settings->sampling.off_cpu && target->kind == TARGET_CPUS) {
		/*
		 * At a quarter, as for stack copies, the recorder's own switches could wake it
		 * again.
		 */
		attr->flags |= ATTR_WATERMARK;
		attr->wakeup = (uint32_t)(MIN(plan->ring_size, USUAL_RING) / 2);
	} else if (settings->wake_bytes) {
		attr->flags |= ATTR_WATERMARK;
		attr->wakeup = settings->wake_bytes;
	} else if (plan->copy_sizes.starts_large) {
		/* The ring is known to be large, and a wakeup for every other sample is costly. */
		attr->flags |= ATTR_WATERMARK;
		attr->wakeup = 10 * plan->copy_sizes.large;
	} else if (plan->unwinds && is_surely_large) {
		/* A wakeup costs as much as unwinding several deep stacks. */
		attr->flags |= ATTR_WATERMARK;
		attr->wakeup = STACK_RING / 16;
	} else if (attr->user_stack_size || plan->unwinds) {
		/* Early, to leave room for a late turn on the CPU: the ring may turn out small. */
		attr->flags |= ATTR_WATERMARK;
		attr->wakeup = (uint32_t)(MIN(plan->ring_size, USUAL_RING) / 4);
	}
}

static void set_common(const struct record_plan *plan, const struct record_settings *settings,
		       const struct target *target, struct event_list *list)
{
	const struct sampling *sampling = &settings->sampling;
	bool reads_times = sampling->running_time || sampling->thread_counts;

	/* The times show multiplexing. perf wants one read format for all events. */
	vec_for_each(event, &list->events)
		reads_times |= event_needs_counter(event);
	vec_for_each(event, &list->events) {
		struct event_attr *attr = &event->attr;

		attr->flags |= ATTR_SAMPLE_ID_ALL;
		attr->read_format |= READ_ID | READ_LOST;
		if (reads_times)
			attr->read_format |= READ_TIME_ENABLED | READ_TIME_RUNNING;
		/*
		 * When attaching, the id tells apart the two copies of an event that a thread may
		 * get.
		 */
		if (list->events.count > 1 || (target->processes.count && target->inherit))
			attr->sample_type |= SAMPLE_IDENTIFIER;
		if (target->kind == TARGET_CPUS || target->cpus_chosen)
			attr->sample_type |= SAMPLE_CPU;
		attr->sample_type |= sampling->fields & SAMPLE_CPU;
		if (sampling->clock != CLOCK_OF_KERNEL) {
			attr->flags |= ATTR_USE_CLOCKID;
			attr->clockid = sampling->clock;
		}
		if (settings->overwrite && event->terms.overwrite != CHOICE_NO &&
		    event != &list->events.items[plan->sideband_event])
			attr->flags |= ATTR_WRITE_BACKWARD;
		set_wakeup(plan, settings, target, attr);
	}
}

static MUST_USE struct error *check_ring_size(const struct record_plan *plan,
					      const struct event_list *list)
{
	vec_for_each(event, &list->events)
		if (event->attr.user_stack_size >= plan->ring_size)
			return error_new(
				ERROR_USAGE,
				"-m: a buffer of %zu bytes holds no sample with a stack copy of %u\n"
				"Leave -m out, or use --call-graph fp.",
				plan->ring_size, event->attr.user_stack_size);
	return NULL;
}

/* For the events that have none yet. */
static MUST_USE struct error *apply_settings(struct record_plan *plan, const struct plan_input *in)
{
	for (size_t i = plan->unwound_frames.count; i < in->list->events.count; i++) {
		TRY_ALLOC(vec_push(&plan->unwound_frames, 0));
		TRY(sampling_apply(in, i, &vec_last(&plan->unwound_frames)));
		TRY(pmu_limits_apply(in, &in->list->events.items[i]));
		plan->unwinds |= vec_last(&plan->unwound_frames) != 0;
	}
	return NULL;
}

/* The user did not ask for the events of --off-cpu, so most options do not concern them. */
static MUST_USE struct error *apply_plain_settings(struct record_plan *plan, struct plan_input in,
						   struct call_graph graph)
{
	struct record_settings plain = *in.settings;
	struct sampling *sampling = &plain.sampling;

	sampling->period = sampling->branches = sampling->user_regs = sampling->intr_regs = 0;
	sampling->fields &= SAMPLE_CPU | SAMPLE_IDENTIFIER;
	sampling->call_graph = graph;
	if (graph.mode == CALL_GRAPH_LBR)
		sampling->call_graph.mode = CALL_GRAPH_BEST;
	in.settings = &plain;
	return apply_settings(plan, &in);
}

/* Even once it has been unwound, a sample keeps the arguments of a wait's system call or a marker.
 */
static uint64_t kept_registers(const struct event *event)
{
	bool samples_waits = event->attr.sample_type & SAMPLE_CALLCHAIN &&
			     text_starts(event->name, SWITCH_EVENT_NAME);

	return samples_waits ? registers_for_arguments(arch_of_host())
			     : marker_needs_of(event->probe).registers;
}

/* For --off-cpu: a clock if the list has none, and the event that samples context switches. */
static MUST_USE struct error *add_switch_event(struct record_plan *plan, struct plan_input in)
{
	bool has_clock = false;

	vec_for_each(event, &in.list->events)
		has_clock |= attr_is_clock(&event->attr);
	if (!has_clock)
		TRY(events_parse(in.list, "cpu-clock"));
	TRY(events_parse(in.list, "context-switches/period=1,name=" SWITCH_EVENT_NAME "/"));
	vec_last(&in.list->events).attr.flags |= ATTR_CONTEXT_SWITCH;
	plan->switch_event = in.list->events.count - 1;
	TRY(apply_plain_settings(plan, in, in.settings->sampling.call_graph));

	struct event_attr *attr = &vec_last(&in.list->events).attr;
	attr->user_regs |= kept_registers(&vec_last(&in.list->events));
	attr->sample_type |= attr->user_regs ? SAMPLE_REGS_USER : 0;
	return NULL;
}

void plan_drop_causes(struct record_plan *plan, struct event_list *list, const struct error *why,
		      struct notes *notes)
{
	list->events.count -= plan->cause_events;
	plan->unwound_frames.count = list->events.count;
	plan->cause_events = 0;
	notes_add(notes, "wakers%s and [uninterruptible] are not recorded: %s",
		  plan_copies_by_bpf(plan, list, plan->switch_event) ? "" : ", [runnable]",
		  why->text);
}

/* No BPF program may run on a tracepoint, so the kernel copies a waker's stack. */
static struct call_graph call_graph_of_wakers(const struct record_plan *plan,
					      const struct plan_input *in)
{
	struct call_graph graph = in->settings->sampling.call_graph;

	if (plan->unwound_frames.items[plan->switch_event]) {
		graph.mode = CALL_GRAPH_UNWIND;
		graph.stack_size = graph.stack_size ?: WAKER_STACK_COPY;
	} else if (graph.mode == CALL_GRAPH_BEST || graph.mode == CALL_GRAPH_LBR) {
		graph.mode = CALL_GRAPH_FP;
	}
	return graph;
}

static MUST_USE struct error *add_cause_event(struct record_plan *plan, const struct plan_input *in,
					      const char *text, struct call_graph graph)
{
	TRY(events_parse(in->list, text));
	plan->cause_events++;
	return apply_plain_settings(plan, *in, graph);
}

static MUST_USE struct error *add_cause_events(struct record_plan *plan,
					       const struct plan_input *in)
{
	if (in->settings->sampling.all_user)
		return error_new(ERROR_USAGE, "--all-user leaves the scheduler out");
	TRY(add_cause_event(plan, in, "sched:sched_switch/period=1,name=" HANDOVER_EVENT_NAME "/",
			    (struct call_graph){ 0 }));
	return add_cause_event(plan, in, "sched:sched_waking/period=1,name=" WAKEUP_EVENT_NAME "/",
			       call_graph_of_wakers(plan, in));
}

/* They come last, so that they can be dropped if they do not open. */
static MUST_USE struct error *try_cause_events(struct record_plan *plan,
					       const struct plan_input *in)
{
	AUTO(error) *refusal = add_cause_events(plan, in);

	if (refusal && refusal->kind == ERROR_NO_MEMORY)
		return TAKE(refusal);
	if (refusal)
		plan_drop_causes(plan, in->list, refusal, in->notes);
	return NULL;
}

struct error *plan_make(struct record_plan *plan, const struct plan_input *in)
{
	const struct sampling *sampling = &in->settings->sampling;
	struct event_list *list = in->list;
	int why_no_cycles = 0;

	if (!list->events.count)
		TRY(sampling->off_cpu ? events_parse(list, "cpu-clock")
				      : events_add_default(list, &why_no_cycles));
	if (why_no_cycles)
		notes_add(in->notes, "sampling cpu-clock (no cycles here)");
	TRY(pmu_limits_check_delivery(in));
	TRY(apply_settings(plan, in));
	if (sampling->off_cpu)
		TRY(add_switch_event(plan, *in));
	if (in->settings->calls.texts.count)
		TRY(plan_add_calls(plan, in));
	if (needs_dummy(in->settings, in->target, list))
		TRY(add_dummy(plan, list));
	if (sampling->off_cpu)
		TRY(try_cause_events(plan, in));
	ask_for_sideband(sampling, list, &list->events.items[plan->sideband_event].attr);
	TRY(choose_extras(plan, in));
	choose_ring_size(plan, in->settings, in->target, list);
	set_common(plan, in->settings, in->target, list);
	return check_ring_size(plan, list);
}

struct event_attr plan_written_attr(const struct record_plan *plan, const struct event_list *list,
				    size_t index)
{
	struct event_attr attr = list->events.items[index].attr;

	if (plan->unwound_frames.items[index]) {
		attr.user_regs &=
			kept_registers(&list->events.items[index]) | plan->calls.registers;
		attr.sample_type &= ~(SAMPLE_STACK_USER | (attr.user_regs ? 0 : SAMPLE_REGS_USER));
		attr.user_stack_size = 0;
		attr.max_stack = (uint16_t)plan->unwound_frames.items[index];
	}
	return attr;
}
