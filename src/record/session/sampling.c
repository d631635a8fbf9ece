#include "record/session/sampling.h"

#include <inttypes.h>

#include "abi/stack_end.h"
#include "arch/registers.h"
#include "base/text.h"
#include "events/memory.h"
#include "events/topdown.h"
#include "resolve/probe/marker_arguments.h"

enum {
	USUAL_FREQUENCY = 4000,
	UNWIND_FREQUENCY = 1000,
	DWARF_STACK_COPY = 8192,
	SHORTEST_CLOCK_PERIOD = 10000, /* nanoseconds */
};

static bool marks_occurrences(const struct event *event)
{
	return event->attr.type == EVENT_TYPE_TRACEPOINT ||
	       event->attr.type == EVENT_TYPE_BREAKPOINT || event->probe;
}

/* The period asked for, or 0 for sampling at a frequency. */
static uint64_t fixed_period(const struct sampling *sampling, const struct event *event)
{
	if (event->terms.period || event->terms.frequency)
		return event->terms.period;
	if (sampling->period)
		return sampling->period;
	return marks_occurrences(event) && !sampling->frequency;
}

/* The place in its group of the event that samples for it. Two of Intel's leaders cannot. */
static size_t sampling_member(const struct event *group, size_t size)
{
	bool has_metric = false;
	size_t first_other = 0;

	if (event_is_loads_companion(group))
		return size > 1;
	for (size_t i = size - 1; i > 0; i--) {
		if (attr_is_topdown_metric(&group[i].attr))
			has_metric = true;
		else
			first_other = i;
	}
	return has_metric && attr_is_topdown_slots(&group->attr) ? first_other : 0;
}

/* In a group with :S one event takes the samples, and the others' counts ride along. */
static bool only_counts(const struct event_list *list, size_t index)
{
	const struct event *event = &list->events.items[index];
	const struct event *leader = &list->events.items[event->leader];

	return (leader->modifiers & MODIFIER_SAMPLE_READ) &&
	       index != event->leader +
				sampling_member(leader, events_group_size(list, event->leader));
}

static MUST_USE struct error *set_frequency(const struct plan_input *in, struct event *event,
					    uint64_t usual)
{
	const struct sampling *sampling = &in->settings->sampling;
	uint64_t asked = event->terms.frequency ? event->terms.frequency : sampling->frequency;
	uint64_t wanted = asked ? asked : usual;
	uint64_t highest = (uint64_t)system_number(in->list->system, INT32_MAX,
						   "/proc/sys/kernel/perf_event_max_sample_rate");

	if (attr_is_clock(&event->attr))
		highest = MIN(highest, NS_PER_SECOND / SHORTEST_CLOCK_PERIOD);
	event->attr.flags |= ATTR_FREQ;
	event->attr.sample_type |= SAMPLE_PERIOD;
	event->attr.period = MIN(wanted, highest);
	if (wanted <= highest || wanted == FREQUENCY_HIGHEST)
		return NULL;
	if (sampling->strict_frequency)
		return error_explain(
			error_new(ERROR_LIMIT,
				  "%" PRIu64
				  " samples a second are more than the kernel's limit of %" PRIu64,
				  wanted, highest),
			"Lower -F, or raise kernel.perf_event_max_sample_rate.");
	notes_add(in->notes,
		  "sampling %" PRIu64 " times a second, not %" PRIu64 "\n"
		  "That is the kernel's limit: see sysctl kernel.perf_event_max_sample_rate.",
		  highest, wanted);
	return NULL;
}

static void set_period(struct event *event, uint64_t period, struct notes *notes)
{
	event->attr.period = period;
	/* The kernel would keep to the limit, yet report the period asked for. */
	if (attr_is_clock(&event->attr) && period < SHORTEST_CLOCK_PERIOD) {
		event->attr.period = SHORTEST_CLOCK_PERIOD;
		notes_add(notes,
			  "%s: the period is %d ns, not %" PRIu64
			  "\nThe kernel's timer goes no faster.",
			  event->name, SHORTEST_CLOCK_PERIOD, period);
	}
	/* Where the kernel itself counts, this field makes it sample every occurrence. */
	if (event->attr.type == EVENT_TYPE_TRACEPOINT && period == 1)
		event->attr.sample_type |= SAMPLE_PERIOD;
	else if (period > 1 &&
		 (marks_occurrences(event) ||
		  (event->attr.type == EVENT_TYPE_SOFTWARE && !attr_is_clock(&event->attr))))
		event->attr.sample_type &= ~SAMPLE_PERIOD;
}

static enum call_graph_mode settle_for_frame_pointers(struct notes *notes, const char *why,
						      const char *better)
{
	notes_add(
		notes,
		"%s, -g follows frame pointers\nFor code built without them, use --call-graph %s.",
		why, better);
	return CALL_GRAPH_FP;
}

/*
 * Whether the BPF program can copy the event's stacks. It is loaded for the first that asks. On a
 * tracepoint or a probe the kernel would run it for every process, whatever the target.
 */
static bool may_use_bpf(const struct plan_input *in, const struct event *event)
{
	bool is_probe = event->pmu && text_ends(event->pmu, "probe");

	/* No message may be overwritten, and the events of a simulated machine run no program. */
	if (event->attr.type == EVENT_TYPE_TRACEPOINT || is_probe || in->settings->overwrite ||
	    in->list->system->embedded || *in->list->system->root)
		return false;
	if (in->copier->tried)
		return in->copier->bpf;

	AUTO(error) *refusal = stack_copier_load(in->copier, in->list->system);
	/* An ordinary user hears of it only if stacks turn out to be cut. */
	if (refusal && (stack_copier_is_allowed() || !geteuid() || in->target->kind == TARGET_CPUS))
		notes_add(in->notes, "%s: %s",
			  in->target->kind == TARGET_CPUS && !in->settings->sampling.off_cpu &&
					  in->settings->sampling.call_graph.mode == CALL_GRAPH_BEST
				  ? "-g follows frame pointers"
				  : "deep stacks may be cut",
			  refusal->text);
	return !refusal;
}

static enum call_graph_mode best_call_graph(const struct plan_input *in, const struct event *event)
{
	const struct record_settings *settings = in->settings;
	const struct sampling *sampling = &settings->sampling;
	/* Threads wait in the C library, which seldom keeps frame pointers. */
	bool times_waits = sampling->off_cpu &&
			   (attr_is_clock(&event->attr) || event->attr.flags & ATTR_CONTEXT_SWITCH);
	/* At an entry or a return there is no frame, so frame pointers would skip the caller. */
	bool frameless = event->probe && text_equal(event->pmu, "uprobe");

	if (sampling->kernel_callchains || !registers_for_unwinding(arch_of_host()))
		return CALL_GRAPH_FP;
	/* On every CPU at once, the kernel's copies would cost too much. */
	if (in->target->kind == TARGET_CPUS && !frameless && !sampling->off_cpu &&
	    (fixed_period(sampling, event) == 1 || sampling->user_regs || !may_use_bpf(in, event)))
		return CALL_GRAPH_FP;
	if (in->target->kind == TARGET_CPUS && sampling->off_cpu && !times_waits &&
	    !may_use_bpf(in, event))
		return settle_for_frame_pointers(in->notes, "on whole CPUs, but for wall time",
						 "unwind");
	/* A burst of stack copies overflows the rings. --off-cpu has room for one at each switch.
	 */
	if (fixed_period(sampling, event) == 1 && !sampling->off_cpu && !frameless)
		return settle_for_frame_pointers(in->notes, "to keep up with every occurrence",
						 "unwind");
	if (sampling->user_regs)
		return settle_for_frame_pointers(in->notes, "with --user-regs", "dwarf");
	if (settings->overwrite)
		return settle_for_frame_pointers(in->notes, "with --overwrite",
						 "unwind and a large -m");
	if (settings->ring_size && settings->ring_size <= (uint64_t)4 * SMALL_STACK_COPY)
		return settle_for_frame_pointers(in->notes, "with buffers this small",
						 "unwind and a large -m");
	return CALL_GRAPH_UNWIND;
}

bool sampling_names_copy_size(const struct plan_input *in, const struct event *event)
{
	if (event->terms.stack_size)
		return true;
	return event->terms.call_graph ? strchr(event->terms.call_graph, ',') != NULL
				       : in->settings->sampling.call_graph.stack_size != 0;
}

static MUST_USE struct error *choose_call_graph(const struct plan_input *in,
						const struct event *event, struct call_graph *out)
{
	*out = in->settings->sampling.call_graph;
	if (event->terms.call_graph)
		TRY(call_graph_parse(event->terms.call_graph, out));
	if (event->terms.stack_size)
		out->stack_size = event->terms.stack_size;
	if (event->terms.max_stack) {
		out->max_frames = event->terms.max_stack;
		if (out->mode == CALL_GRAPH_NONE && !event->terms.call_graph)
			out->mode = CALL_GRAPH_FP;
	}
	if (in->settings->sampling.no_samples)
		out->mode = CALL_GRAPH_NONE;
	if (out->mode == CALL_GRAPH_BEST)
		out->mode = best_call_graph(in, event);
	return NULL;
}

/* Only the processor's own events offer it, where there is SVE, and from Linux 6.1. */
static bool offers_vector_granules(const struct system *system, const struct event_attr *attr)
{
	struct event_attr trial = { .type = attr->type,
				    .config = attr->config,
				    .flags = ATTR_EXCLUDE_KERNEL,
				    .sample_type = SAMPLE_REGS_USER,
				    .user_regs = BIT(ARM64_VECTOR_GRANULES) };

	return arch_of_host() == ARCH_ARM64 && attr->type != EVENT_TYPE_TRACEPOINT &&
	       !system_try_event(system, trial, THIS_THREAD);
}

static MUST_USE struct error *set_stack_copy(const struct plan_input *in,
					     const struct call_graph *graph, struct event *event)
{
	struct event_attr *attr = &event->attr;
	bool kept = graph->mode == CALL_GRAPH_DWARF;
	uint64_t registers = (kept ? registers_all : registers_for_unwinding)(arch_of_host());
	uint32_t usual = kept ? DWARF_STACK_COPY : SMALL_STACK_COPY;

	if (!registers)
		return error_new(ERROR_UNSUPPORTED, "stacks cannot be unwound on this processor\n"
						    "Use --call-graph fp.");
	if (!kept && in->settings->sampling.user_regs)
		return error_new(ERROR_USAGE, "--call-graph unwind keeps no registers\n"
					      "With --user-regs, use --call-graph dwarf or fp.");
	attr->sample_type |= SAMPLE_REGS_USER;
	attr->user_regs |= registers;
	if (offers_vector_granules(in->list->system, attr))
		attr->user_regs |= BIT(ARM64_VECTOR_GRANULES);
	if (!kept && !graph->stack_size && may_use_bpf(in, event))
		return NULL;
	attr->sample_type |= SAMPLE_STACK_USER;
	attr->user_stack_size =
		(uint32_t)align_up(graph->stack_size ? graph->stack_size : usual, sizeof(uint64_t));
	/* While recording, the kernel's frame-pointer chain can take over where the copy ends. */
	if (kept)
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER | ATTR_MMAP_DATA;
	return NULL;
}

static MUST_USE struct error *set_branch_call_stack(struct event *event)
{
	struct event_attr *attr = &event->attr;

	if (attr->branch_sample_type)
		return error_new(ERROR_USAGE,
				 "%s: --call-graph lbr cannot go with -b or -j\n"
				 "Both need the branch records. Use --call-graph fp or unwind.",
				 event->name);
	if (attr->flags & ATTR_EXCLUDE_USER)
		return error_new(ERROR_USAGE,
				 "%s: --call-graph lbr gives only user-space stacks\n"
				 "For an event that leaves user space out, use --call-graph fp.",
				 event->name);
	attr->sample_type |= SAMPLE_BRANCH_STACK;
	attr->branch_sample_type = BRANCH_USER | BRANCH_CALL_STACK | BRANCH_NO_FLAGS |
				   BRANCH_NO_CYCLES | BRANCH_HW_INDEX;
	return NULL;
}

static void set_frame_pointer_chain(const struct sampling *sampling, struct event_attr *attr)
{
	if (sampling->kernel_callchains) {
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_USER;
	} else if (arch_of_host() == ARCH_ARM64) {
		/* A leaf function makes no frame record, so the chain lacks its caller. */
		attr->sample_type |= SAMPLE_REGS_USER;
		attr->user_regs |= BIT(ARM64_LINK);
	}
}

static MUST_USE struct error *set_call_graph(const struct plan_input *in,
					     const struct call_graph *graph, struct event *event)
{
	const struct sampling *sampling = &in->settings->sampling;
	struct event_attr *attr = &event->attr;

	if (graph->mode == CALL_GRAPH_NONE)
		return NULL;
	attr->sample_type |= SAMPLE_CALLCHAIN;
	/* An ordinary user is refused kernel chains even where no sample could have one. */
	if (sampling->user_callchains || (attr->flags & ATTR_EXCLUDE_KERNEL))
		attr->flags |= ATTR_EXCLUDE_CALLCHAIN_KERNEL;
	if (graph->mode != CALL_GRAPH_UNWIND)
		attr->max_stack = graph->max_frames;
	if (graph->mode == CALL_GRAPH_FP) {
		set_frame_pointer_chain(sampling, attr);
		return NULL;
	}
	if (sampling->kernel_callchains)
		return error_new(
			ERROR_USAGE,
			"--kernel-callchains leaves out the stacks that this --call-graph is for\n"
			"Use --call-graph fp.");
	if (graph->mode == CALL_GRAPH_LBR)
		return set_branch_call_stack(event);
	return set_stack_copy(in, graph, event);
}

static MUST_USE struct error *choose_branches(const struct sampling *sampling, struct event *event)
{
	const char *own = event->terms.branches;

	if (own && !text_equal(own, "no"))
		return branch_filter_parse(own, &event->attr.branch_sample_type);
	if (!own && !event->attr.branch_sample_type)
		event->attr.branch_sample_type = sampling->branches;
	return NULL;
}

/* Terms that only one command can obey. That command takes them up before the plan is made. */
static MUST_USE struct error *check_terms(const struct record_settings *settings,
					  const struct event *event)
{
	if (event->terms.most_shown)
		return error_new(ERROR_USAGE, "%s: only 'tacho trace' takes the term nr",
				 event->name);
	if (event->terms.overwrite == CHOICE_YES && !settings->overwrite)
		return error_new(ERROR_USAGE, "%s: only 'tacho record' takes the term overwrite",
				 event->name);
	return NULL;
}

static void set_fields(const struct sampling *sampling, struct event *event, bool grouped)
{
	struct event_attr *attr = &event->attr;

	attr->sample_type |= SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | sampling->fields;
	if (attr->type == EVENT_TYPE_TRACEPOINT || (attr->sample_type & SAMPLE_RAW))
		attr->sample_type |= SAMPLE_RAW | SAMPLE_CPU;
	if (event->modifiers & MODIFIER_SAMPLE_READ) {
		attr->sample_type |= SAMPLE_READ;
		attr->read_format |= grouped ? READ_GROUP : 0;
	}
	if (sampling->data_mmap || ((attr->sample_type & SAMPLE_ADDR) && !sampling->no_data_mmap))
		attr->flags |= ATTR_MMAP_DATA;
	if (sampling->thread_counts)
		attr->flags |= ATTR_INHERIT_STAT;
	if (sampling->cgroups)
		attr->sample_type |= SAMPLE_CGROUP;
	attr->user_regs = sampling->user_regs;
	attr->intr_regs = sampling->intr_regs;
	attr->sample_type |= (attr->branch_sample_type ? SAMPLE_BRANCH_STACK : 0) |
			     (attr->user_regs ? SAMPLE_REGS_USER : 0) |
			     (attr->intr_regs ? SAMPLE_REGS_INTR : 0);
}

static uint32_t frames_to_unwind(const struct call_graph *graph, const struct event *event,
				 struct notes *notes)
{
	if (graph->max_frames > UNWIND_FRAMES)
		notes_add(notes,
			  "%s: stacks are unwound to %d frames, not %u\n"
			  "A record has room for no more.",
			  event->name, UNWIND_FRAMES, graph->max_frames);
	return graph->max_frames ? MIN(graph->max_frames, UNWIND_FRAMES) : UNWIND_FRAMES;
}

/*
 * A precise sample of x86 has the address of one instruction, but the stack pointer and stack of a
 * later one. Near a push, a call or a return, the unwinder then finds a wrong caller, or none.
 */
static MUST_USE struct error *keep_stack_in_step(const struct plan_input *in, struct event *event,
						 bool unwound)
{
	bool by_ibs = event->pmu && text_starts(event->pmu, "ibs_");

	if (!unwound || (!attr_precision(&event->attr) && !by_ibs))
		return NULL;
	if (event->is_default)
		return event_drop_precision(in->list, event);
	if (arch_of_host() == ARCH_X86_64)
		notes_add(in->notes,
			  "some precise samples may be unwound to wrong callers\n"
			  "Their stack is copied a few instructions after their address is "
			  "taken. --call-graph fp and lbr do not mix the two.");
	return NULL;
}

/* Unwinding while recording uses the stack's copy up. */
static void set_marker_arguments(struct event *event, bool unwound, struct notes *notes)
{
	struct marker_needs needs = marker_needs_of(event->probe);
	struct event_attr *attr = &event->attr;

	attr->user_regs |= needs.registers;
	attr->sample_type |= needs.registers ? SAMPLE_REGS_USER : 0;
	if (needs.out_of_reach)
		notes_add(
			notes,
			"%s: arg%d%s may be missing, since samples hold only general registers and the stack",
			event->name, __builtin_ffs((int)needs.out_of_reach),
			__builtin_popcount(needs.out_of_reach) > 1 ? " and others" : "");
	if (needs.on_stack && unwound)
		notes_add(notes,
			  "%s: arguments on the stack are not recorded\n"
			  "Use --call-graph fp or dwarf.",
			  event->name);
	if (needs.on_stack && !attr->user_stack_size) {
		attr->sample_type |= SAMPLE_STACK_USER;
		attr->user_stack_size = MARKER_STACK_COPY;
		notes_add(
			notes,
			"%s: arguments in memory may be missing\n"
			"Samples hold only %d bytes above the stack pointer, and a leaf function's variables may be below it.",
			event->name, MARKER_STACK_COPY);
	}
}

struct error *sampling_apply(const struct plan_input *in, size_t index, uint32_t *unwound_frames)
{
	const struct sampling *sampling = &in->settings->sampling;
	struct event_list *list = in->list;
	struct event *event = &list->events.items[index];
	uint64_t period = fixed_period(sampling, event);
	struct call_graph graph;

	if (event->tool != TOOL_NONE)
		return error_new(ERROR_UNSUPPORTED,
				 "%s cannot be sampled\n"
				 "It is not a kernel event; 'tacho stat' measures it.",
				 event->name);
	TRY(event_keep_to_level(event, sampling->all_user, sampling->all_kernel));
	if (sampling->side != SIDE_BOTH && !(event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST)))
		event->attr.flags |=
			sampling->side == SIDE_GUEST ? ATTR_EXCLUDE_HOST : ATTR_EXCLUDE_GUEST;
	TRY(check_terms(in->settings, event));
	TRY(choose_branches(sampling, event));
	set_fields(sampling, event, events_group_size(list, event->leader) > 1);
	TRY(choose_call_graph(in, event, &graph));
	TRY(set_call_graph(in, &graph, event));
	if (graph.mode == CALL_GRAPH_FP && event->probe &&
	    (event->probe->kind == PROBE_ENTRY || event->probe->kind == PROBE_RETURN))
		notes_add(
			in->notes,
			"%s: its stacks may lack the direct caller\n"
			"A function has no frame at its entry or return. Use --call-graph unwind.",
			event->name);
	if (graph.mode == CALL_GRAPH_UNWIND)
		*unwound_frames = frames_to_unwind(&graph, event, in->notes);
	if (period)
		set_period(event, period, in->notes);
	else
		TRY(set_frequency(in, event, *unwound_frames ? UNWIND_FREQUENCY : USUAL_FREQUENCY));
	/* Such an event takes no samples, so it needs no branch records. */
	if (sampling->no_samples || only_counts(list, index)) {
		event->attr.sample_type &= ~SAMPLE_BRANCH_STACK;
		event->attr.flags &= ~(ATTR_FREQ | ATTR_PRECISE_MASK);
		event->attr.branch_sample_type = event->attr.period = 0;
	}
	set_marker_arguments(event, *unwound_frames, in->notes);
	return keep_stack_in_step(in, event, *unwound_frames || event->attr.user_stack_size);
}
