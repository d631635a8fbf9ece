#include "analysis/off_cpu.h"

#include <inttypes.h>

static const struct {
	const char *frame, *words;
} states[THREAD_STATES] = {
	[THREAD_RUNNING] = { NULL, "on the CPU" },
	[THREAD_BLOCKED] = { "[blocked]", "blocked" },
	[THREAD_PREEMPTED] = { "[preempted]", "preempted" },
	[THREAD_ALREADY_WAITING] = { "[already waiting]", "already waiting" },
};

static const struct recorded_event *first_with_waits(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->has_waits)
			return event;
	return NULL;
}

bool holds_waits(const struct recording *recording)
{
	return first_with_waits(recording);
}

struct error *name_wait_frames(struct tracker *tracker)
{
	for (enum thread_state state = THREAD_RUNNING + 1; state < THREAD_STATES; state++) {
		struct ksymbol_record symbol = { wait_frame_address(state), 1,
						 .name = states[state].frame };
		struct mapping mapping;

		TRY(objects_map_ksymbol(tracker->objects, &symbol, &mapping));
		TRY(timeline_map_kernel(tracker->timeline, 0, &mapping));
	}
	return NULL;
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_SECOND;
}

void describe_spent_time(const struct pipeline *pipeline, struct buffer *out)
{
	const uint64_t *spent = pipeline_counts(pipeline)->spent;

	for (size_t state = 0; state < THREAD_STATES; state++)
		if (spent[state] || state != THREAD_ALREADY_WAITING)
			buffer_printf(out, "%s%.3f s %s", state ? ", " : "", seconds(spent[state]),
				      states[state].words);
}

void explain_waits(const struct pipeline *pipeline, struct notes *notes)
{
	const struct recorded_event *event = first_with_waits(pipeline_recording(pipeline));
	const struct pipeline_counts *counts = pipeline_counts(pipeline);
	uint64_t unfinished = counts->records.unfinished_waits,
		 broken = counts->records.broken_waits;

	if (!event)
		return;
	if (event->attr.flags & ATTR_EXCLUDE_KERNEL)
		notes_add(
			notes,
			pipeline_recording(pipeline)->waits_lack_stacks
				? WAITS_PER_THREAD_NOTE
				: "CPU time in the kernel is missing: the clock was sampled in user space only");
	if (counts->spent[THREAD_ALREADY_WAITING])
		notes_add(
			notes,
			"%.3f s are of waits that began before the recording\n"
			"They count from its start, as [already waiting], and may lack a stack. To see them whole, record from the program's start.",
			seconds(counts->spent[THREAD_ALREADY_WAITING]));
	if (unfinished)
		notes_add(notes,
			  "%" PRIu64
			  " %s not ended when recording stopped, and %s only up to there",
			  unfinished, unfinished == 1 ? "wait had" : "waits had",
			  unfinished == 1 ? "counts" : "count");
	if (broken)
		notes_add(notes, "%" PRIu64 " %s left out: the record of a switch is missing",
			  broken, broken == 1 ? "wait is" : "waits are");
	if (stream_lost(&counts->records))
		notes_add(
			notes,
			"where records were lost, waits may lack their stacks, or have run together\n"
			"Record with a larger -m, or with --call-graph fp, which writes far less for each switch.");
}
