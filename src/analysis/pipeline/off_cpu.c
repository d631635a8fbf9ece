#include "analysis/pipeline/off_cpu.h"

#include <inttypes.h>

static const struct recorded_event *first_with_waits(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->timed)
			return event;
	return NULL;
}

static MUST_USE struct error *name_frame(struct tracker *tracker, uint64_t address,
					 const char *name)
{
	struct ksymbol_record symbol = { .address = address, .length = 1, .name = name };
	struct mapping mapping;

	TRY(dsos_map_ksymbol(tracker->dsos, &symbol, &mapping));
	return map_history_map_kernel(tracker->maps, 0, &mapping);
}

struct error *name_category_frames(struct tracker *tracker)
{
	for (enum time_category category = TIME_SAMPLED + 1; category < TIME_CATEGORIES; category++)
		TRY(name_frame(tracker, category_frame_address(category),
			       time_categories[category].frame));
	TRY(name_frame(tracker, WAKEUP_FRAME_ADDRESS, "[wake-up]"));
	return name_frame(tracker, CUT_WAKER_FRAME_ADDRESS, "[truncated waker]");
}

struct error *need_waits(const struct recording *recording, const char *option)
{
	if (first_with_waits(recording))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "%s is about waits, and %s shows none\n"
			 "Record with --off-cpu, and leave out --waits raw.",
			 option, recording->path);
}

static double seconds(uint64_t nanoseconds)
{
	return (double)nanoseconds / (double)NS_PER_SECOND;
}

void describe_spent_time(const struct pipeline *pipeline, struct buffer *out)
{
	const uint64_t *spent = pipeline_counts(pipeline)->spent;
	uint64_t unsplit = pipeline_counts(pipeline)->spent_unsplit;

	buffer_printf(out, "%.3f s on the CPU, %.3f s blocked, %.3f s preempted",
		      seconds(spent[TIME_SAMPLED] + spent[TIME_UNSAMPLED]),
		      seconds(spent[TIME_BLOCKED]), seconds(spent[TIME_PREEMPTED]));
	if (spent[TIME_RUNNABLE])
		buffer_printf(out, ", %.3f s runnable", seconds(spent[TIME_RUNNABLE]));
	if (spent[TIME_UNINTERRUPTIBLE])
		buffer_printf(out, ", %.3f s uninterruptible",
			      seconds(spent[TIME_UNINTERRUPTIBLE]));
	if (spent[TIME_DISK])
		buffer_printf(out, ", %.3f s for the disk", seconds(spent[TIME_DISK]));
	if (spent[TIME_ALREADY_WAITING])
		buffer_printf(out, ", %.3f s already waiting",
			      seconds(spent[TIME_ALREADY_WAITING]));
	if (unsplit >= NS_PER_MS)
		buffer_printf(out, "; %.3f s of sleep may hide waits for a CPU", seconds(unsplit));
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
	if (counts->missed_a_waker && pipeline_recording(pipeline)->waits_have_causes)
		notes_add(
			notes,
			"the wakers of %.3f s of sleep are [not seen]\n"
			"The kernel may show a wake-up only if a recorded thread makes it, or is running when an interrupt does. Record the wakers too, or all CPUs with -a.",
			seconds(counts->spent_unwoken));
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
