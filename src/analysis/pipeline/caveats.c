#include "analysis/pipeline/caveats.h"

#include <inttypes.h>

#include "analysis/pipeline/off_cpu.h"

static const char *by_count(uint64_t count, const char *one, const char *several)
{
	return count == 1 ? one : several;
}

/* Only a full or a paused ring leaves LOST records, and one that overwrites is never full. */
static const char *cause_of_losses(const struct stream_counts *counts,
				   const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->attr.flags & ATTR_WRITE_BACKWARD)
			return "With --overwrite, a buffer takes none while its snapshot is copied. A smaller -m shortens that.";
	return counts->lost_in_rings
		       ? "The recorder's buffer was full. Record with a larger -m, or a lower -F."
		       : "The kernel could not store them all. Record with a lower -F.";
}

static void explain_losses(const struct stream_counts *counts, const struct recording *recording,
			   struct notes *notes)
{
	uint64_t lost = stream_lost(counts), dropped = counts->dropped_by_hardware;
	uint64_t samples = counts->of_type[RECORD_SAMPLE],
		 throttled = counts->of_type[RECORD_THROTTLE];

	if (lost)
		notes_add(notes,
			  "%" PRIu64 " %s lost (%.1f%%), so busy moments are undercounted\n%s",
			  lost, by_count(lost, "record was", "records were"),
			  percent_of(lost, lost + samples), cause_of_losses(counts, recording));
	if (dropped)
		notes_add(notes,
			  "the hardware dropped %" PRIu64 " %s (%.1f%%)\n"
			  "Record with a longer period, or fewer precise events at once.",
			  dropped, by_count(dropped, "sample", "samples"),
			  percent_of(dropped, dropped + samples));
	if (throttled)
		notes_add(
			notes,
			"the kernel throttled sampling %" PRIu64
			" %s, and took no samples meanwhile\n"
			"Record with a lower -F or a larger -c, or raise kernel.perf_event_max_sample_rate.",
			throttled, by_count(throttled, "time", "times"));
}

static void note_count(struct notes *notes, uint64_t count, const char *one, const char *several,
		       const char *rest)
{
	if (count)
		notes_add(notes, "%" PRIu64 " %s %s", count, by_count(count, one, several), rest);
}

static void explain_gaps(const struct stream_counts *counts, struct notes *notes)
{
	note_count(notes, counts->maps_timed_out, "process has", "processes have",
		   "code without names: the recorder gave up listing their maps\n"
		   "Record with a larger --proc-map-timeout.");
	note_count(
		notes, counts->without_user_chain, "stack lacks its", "stacks lack their",
		"user part, which the kernel was to deliver later\n"
		"The thread ended or slept for long, or the record was lost. Record without deferred call chains.");
	if (counts->gave_up_order)
		notes_add(
			notes,
			"over 1 GiB of records came without a round marker, so they were taken in parts\n"
			"%" PRIu64 " came after their time, and may have wrong names.",
			counts->late);
	else
		note_count(
			notes, counts->late, "record is", "records are",
			"stored far out of time order\nSamples near them may have wrong names, or be listed out of turn.");
}

static void explain_unread(const struct pipeline_counts *counts, const struct recording *recording,
			   struct notes *notes)
{
	note_count(notes, counts->damaged, "damaged record is", "damaged records are",
		   "left out: too short for the fields that belong there");
	note_count(notes, counts->without_event, "sample is", "samples are",
		   "left out: of no event that the recording describes");
	note_count(notes, counts->records.unknown, "record of an unknown type is",
		   "records of unknown types are", "skipped");
	note_count(notes, recording_unknown_features(recording),
		   "header feature of an unknown kind is", "header features of unknown kinds are",
		   "skipped");
	if (counts->records.of_type[RECORD_STAT] && !counts->records.of_type[RECORD_SAMPLE])
		notes_add(notes, "%s holds counts\n'tacho stat report' shows them.",
			  recording->path);
	if (counts->records.trace_bytes)
		notes_add(
			notes,
			"the hardware trace in this recording (Intel PT, Arm SPE, CoreSight) is not decoded\n"
			"Only ordinary samples are shown. perf can decode the trace.");
}

static void explain_cut_stacks(const struct pipeline_counts *counts, struct notes *notes)
{
	static const char *const reasons[STACK_END_KINDS] = {
		[STACK_CUT_COPY] =
			"they are deeper than the bytes copied from them\n"
			"Record with plain -g as root, or with a larger copy: --call-graph unwind,65528 (or dwarf,65528).",
		[STACK_CUT_GAP] =
			"the kernel's copy stops at a stack page that is not in memory, as in a large buffer that is partly unused\n"
			"Build with -fstack-clash-protection, which touches each page, or with -fno-omit-frame-pointer.",
		[STACK_CUT_NO_RULE] =
			"they pass through code without unwind tables\n"
			"Build that code with -fasynchronous-unwind-tables or -fno-omit-frame-pointer (Java: -XX:+PreserveFramePointer).",
		[STACK_CUT_DEPTH] =
			"they have more frames than the limit\n"
			"--call-graph fp keeps kernel.perf_event_max_stack frames, unwind 8000, dwarf 4096, and lbr 32 at most.",
		[STACK_CUT_OTHER_STACK] =
			"they go on in another stack (sigaltstack, coroutines), which no copy holds\n"
			"Build with -fno-omit-frame-pointer, and record with --call-graph fp.",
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

void explain_emptiness(const struct pipeline *pipeline, struct notes *notes)
{
	const struct recording *recording = pipeline_recording(pipeline);
	const struct stream_counts *records = &pipeline_counts(pipeline)->records;

	if (records->of_type[RECORD_SAMPLE])
		notes_add(notes, "no sample of %s passes the filters", recording->path);
	else if (records->trace_bytes || records->of_type[RECORD_STAT] || recording->unfinished)
		notes_add(notes, "%s has no samples", recording->path);
	else
		notes_add(
			notes,
			"%s has no samples\nThe program may have ended too soon, or only waited. Record for longer, or with a higher -F.",
			recording->path);
}

void explain_caveats(const struct pipeline *pipeline, struct notes *notes)
{
	const struct pipeline_counts *counts = pipeline_counts(pipeline);

	explain_losses(&counts->records, pipeline_recording(pipeline), notes);
	explain_gaps(&counts->records, notes);
	cpus_explain_missed(&pipeline_cpu_use(pipeline)->missed, notes);
	explain_unread(counts, pipeline_recording(pipeline), notes);
	explain_cut_stacks(counts, notes);
	explain_waits(pipeline, notes);
	dsos_explain(pipeline_dsos(pipeline), notes);
}
