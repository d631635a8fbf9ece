#include "analysis/pipeline/off_cpu.h"

#include <inttypes.h>

static const struct recorded_event *first_with_waits(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->timed)
			return event;
	return NULL;
}

struct error *name_category_frames(struct tracker *tracker)
{
	for (enum time_category category = TIME_SAMPLED + 1; category < TIME_CATEGORIES;
	     category++) {
		struct ksymbol_record symbol = { .address = category_frame_address(category),
						 .length = 1,
						 .name = time_categories[category].frame };
		struct mapping mapping;

		TRY(dsos_map_ksymbol(tracker->dsos, &symbol, &mapping));
		TRY(map_history_map_kernel(tracker->maps, 0, &mapping));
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

	buffer_printf(out, "%.3f s on the CPU, %.3f s blocked, %.3f s preempted",
		      seconds(spent[TIME_SAMPLED] + spent[TIME_UNSAMPLED]),
		      seconds(spent[TIME_BLOCKED]), seconds(spent[TIME_PREEMPTED]));
	if (spent[TIME_ALREADY_WAITING])
		buffer_printf(out, ", %.3f s already waiting",
			      seconds(spent[TIME_ALREADY_WAITING]));
}

static uint64_t all_time(const uint64_t *spent)
{
	uint64_t all = 0;

	for (size_t category = 0; category < TIME_CATEGORIES; category++)
		all += spent[category];
	return all;
}

static void explain_unsampled(const uint64_t *spent, const struct event_attr *clock,
			      struct notes *notes)
{
	static const uint64_t worth_a_note = 20 * NS_PER_MS;
	uint64_t unsampled = spent[TIME_UNSAMPLED];

	if (unsampled < worth_a_note || unsampled < spent[TIME_SAMPLED] / 10)
		return;
	notes_add_share(
		notes, percent_of(unsampled, all_time(spent)),
		"%.3f s on the CPU are in no sample, and show as [unsampled]\n%s",
		seconds(unsampled),
		clock->flags & (ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_USER)
			? "The clock was sampled in only one of kernel and user space."
			: "Threads that end within a period get none, nor does time that a hypervisor takes. A higher -F may help.");
}

void explain_waits(const struct pipeline *pipeline, struct notes *notes)
{
	const struct recorded_event *event = first_with_waits(pipeline_recording(pipeline));
	const struct pipeline_counts *counts = pipeline_counts(pipeline);
	uint64_t unfinished = counts->records.unfinished_waits,
		 broken = counts->records.broken_waits;

	if (!event)
		return;
	if (event->attr.flags & ATTR_EXCLUDE_KERNEL &&
	    pipeline_recording(pipeline)->waits_lack_stacks)
		notes_add(notes, WAITS_PER_THREAD_NOTE);
	explain_unsampled(counts->spent, &event->attr, notes);
	if (counts->spent[TIME_ALREADY_WAITING])
		notes_add_share(
			notes,
			percent_of(counts->spent[TIME_ALREADY_WAITING], all_time(counts->spent)),
			"%.3f s are of waits that began before the recording\n"
			"They count from its start, as [already waiting], and may lack a stack. To see them whole, record from the program's start.",
			seconds(counts->spent[TIME_ALREADY_WAITING]));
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
