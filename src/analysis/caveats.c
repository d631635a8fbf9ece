#include "analysis/caveats.h"

#include <inttypes.h>

static void explain_losses(const struct stream_counts *counts, struct notes *notes)
{
	uint64_t lost = stream_lost(counts), samples = counts->of_type[RECORD_SAMPLE];

	/* Only a full ring leaves LOST records. */
	if (lost)
		notes_add(
			notes,
			"%" PRIu64
			" records were lost (%.1f%%), so busy moments are undercounted\n%s",
			lost, percent_of(lost, lost + samples),
			counts->lost_in_rings
				? "The recorder's buffer was full. Record with a larger -m, or a lower -F."
				: "The kernel could not store them all. Record with a lower -F.");
	if (counts->dropped_by_hardware)
		notes_add(
			notes,
			"the hardware dropped %" PRIu64
			" samples (%.1f%%)\nRecord with a longer period, or fewer precise events at once.",
			counts->dropped_by_hardware,
			percent_of(counts->dropped_by_hardware,
				   counts->dropped_by_hardware + samples));
	if (counts->of_type[RECORD_THROTTLE])
		notes_add(
			notes,
			"the kernel throttled sampling %" PRIu64
			" times, and took no samples meanwhile\n"
			"Record with a lower -F or a larger -c, or raise kernel.perf_event_max_sample_rate.",
			counts->of_type[RECORD_THROTTLE]);
	if (counts->maps_timed_out)
		notes_add(
			notes,
			"the maps of %" PRIu64
			" processes were listed only in part, so some of their code has no names\n"
			"Record with a larger --proc-map-timeout.",
			counts->maps_timed_out);
}

static void explain_unread(const struct pipeline_counts *counts, struct notes *notes)
{
	const struct stream_counts *records = &counts->records;

	if (counts->damaged)
		notes_add(notes,
			  "%" PRIu64
			  " damaged records are left out: they are too short for their fields",
			  counts->damaged);
	if (counts->without_event)
		notes_add(
			notes,
			"%" PRIu64
			" samples are left out: they belong to no event that the recording describes",
			counts->without_event);
	if (records->unknown)
		notes_add(notes, "%" PRIu64 " records of unknown types are skipped",
			  records->unknown);
	if (records->of_type[RECORD_AUXTRACE])
		notes_add(
			notes,
			"the hardware trace in this recording (Intel PT, Arm SPE, CoreSight) is not decoded\nOnly ordinary samples are shown. perf can decode the trace.");
	if (records->gave_up_order)
		notes_add(
			notes,
			"over 1 GiB of records came without a round marker, so they were taken in parts\n%" PRIu64
			" came after their time, and may have wrong names.",
			records->late);
}

static void explain_cut_stacks(const struct pipeline_counts *counts, struct notes *notes)
{
	static const char *const reasons[STACK_END_KINDS] = {
		[STACK_CUT_COPY] =
			"they are deeper than the bytes copied from them\n"
			"Record with a larger copy: --call-graph unwind,65528 (or dwarf,65528).",
		[STACK_CUT_NO_RULE] =
			"they pass through code without unwind tables\n"
			"Build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer.",
		[STACK_CUT_DEPTH] =
			"they have more frames than the limit\n"
			"Record with --call-graph unwind, or raise kernel.perf_event_max_stack.",
		[STACK_CUT_NO_FILE] =
			"they pass through code whose file is missing, or is not the recorded one\n"
			"Point --symfs at the recorded files, or record with --call-graph unwind.",
	};
	uint64_t all = 0;

	for (size_t end = 0; end < STACK_END_KINDS; end++)
		all += counts->stacks[end];
	for (size_t end = STACK_WHOLE + 1; end < STACK_END_KINDS; end++)
		if (counts->stacks[end])
			notes_add(notes,
				  "%" PRIu64 " of %" PRIu64 " stacks (%.1f%%) are truncated: %s",
				  counts->stacks[end], all, percent_of(counts->stacks[end], all),
				  reasons[end]);
}

void explain_caveats(const struct pipeline *pipeline, struct notes *notes)
{
	const struct pipeline_counts *counts = pipeline_counts(pipeline);

	explain_losses(&counts->records, notes);
	explain_unread(counts, notes);
	explain_cut_stacks(counts, notes);
	objects_explain(pipeline_objects(pipeline), notes);
}
