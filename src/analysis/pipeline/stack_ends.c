#include "analysis/pipeline/stack_ends.h"

#include <inttypes.h>

static const char *const reasons[STACK_END_KINDS] = {
	[STACK_CUT_COPY] =
		"they are deeper than the bytes copied from them\n"
		"Record with plain -g as root, or with a larger copy: --call-graph unwind,65528 (or dwarf,65528).",
	[STACK_CUT_GAP] =
		"the kernel's copy stops at a stack page that is not in memory, as in a large buffer that is partly unused\n"
		"Record with plain -g as root; or build with -fstack-clash-protection, which touches each page, or with -fno-omit-frame-pointer.",
	[STACK_CUT_NO_RULE] =
		"they pass through code without unwind tables\n"
		"Build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer (Java: -XX:+PreserveFramePointer).",
	[STACK_CUT_DEPTH] =
		"they have more frames than the limit\n"
		"--call-graph fp keeps kernel.perf_event_max_stack frames, unwind 8000, dwarf 4096, and lbr 32 at most.",
	[STACK_CUT_OTHER_STACK] =
		"they go on in another stack (sigaltstack, coroutines), which the copy lacks\n"
		"Record with plain -g as root; or build with -fno-omit-frame-pointer, and use --call-graph fp.",
	[STACK_CUT_ASLEEP] =
		"their threads slept when recording began, and /proc shows too few registers\n"
		"Record from the program's start, or for long enough that they run.",
	[STACK_CUT_BRANCHES] =
		"the branch records lack calls made before sampling began, or pushed out by deeper ones\n"
		"Record with --call-graph unwind.",
	[STACK_CUT_NO_FILE] =
		"they pass through code whose file is missing, or is not the recorded one\n"
		"Point --symfs at the recorded files, or record with --call-graph unwind.",
};

bool stack_ends_reach(struct stack_ends *ends, size_t event)
{
	while (ends->of_event.count <= event)
		if (!vec_push(&ends->of_event, (struct event_stack_ends){ 0 }))
			return false;
	return true;
}

bool stack_ends_add_all(struct stack_ends *ends, const struct stack_ends *more)
{
	for (size_t event = 0; event < more->of_event.count; event++) {
		if (!stack_ends_reach(ends, event))
			return false;
		for (size_t end = 0; end < STACK_END_KINDS; end++) {
			ends->of_event.items[event].stacks[end] +=
				more->of_event.items[event].stacks[end];
			ends->of_event.items[event].period[end] +=
				more->of_event.items[event].period[end];
		}
	}
	return true;
}

static uint64_t sum_of(const uint64_t by_end[STACK_END_KINDS])
{
	uint64_t sum = 0;

	for (size_t end = 0; end < STACK_END_KINDS; end++)
		sum += by_end[end];
	return sum;
}

uint64_t stack_ends_count_cut(const struct stack_ends *ends)
{
	uint64_t cut = 0;

	vec_for_each(event, &ends->of_event)
		cut += sum_of(event->stacks) - event->stacks[STACK_WHOLE];
	return cut;
}

static double percent_ending(const struct event_stack_ends *event, size_t end)
{
	const uint64_t *weights = sum_of(event->period) ? event->period : event->stacks;

	return percent_of(weights[end], sum_of(weights));
}

/* Small causes may matter together, so the largest answers for all. */
static double percent_at_stake(const struct event_stack_ends *event, size_t end)
{
	double own = percent_ending(event, end);

	for (size_t other = STACK_WHOLE + 1; other < STACK_END_KINDS; other++)
		if (percent_ending(event, other) > own)
			return own;
	return 100 - percent_ending(event, STACK_WHOLE);
}

/* The note speaks of the event that the cause harms most. */
static void explain_cause(const struct stack_ends *ends, size_t end,
			  const struct recording *recording, struct notes *notes)
{
	const struct event_stack_ends *worst = NULL;

	vec_for_each(event, &ends->of_event)
		if (event->stacks[end] &&
		    (!worst || percent_ending(event, end) > percent_ending(worst, end)))
			worst = event;
	if (worst)
		notes_add_share(
			notes, percent_at_stake(worst, end),
			"%" PRIu64 " of %" PRIu64 " stacks (%.1f%% of %s) are truncated: %s",
			worst->stacks[end], sum_of(worst->stacks), percent_ending(worst, end),
			recording->events.items[worst - ends->of_event.items].name, reasons[end]);
}

void stack_ends_explain(const struct stack_ends *ends, const struct recording *recording,
			struct notes *notes)
{
	for (size_t end = STACK_WHOLE + 1; end < STACK_END_KINDS; end++)
		explain_cause(ends, end, recording, notes);
}
