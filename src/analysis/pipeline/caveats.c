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

/* Where each sample is an occurrence or a wait of any length, even one may be what is sought. */
static double percent_missed(const struct recording *recording, double percent)
{
	vec_for_each(event, &recording->events)
		if (!attr_is_dummy(&event->attr) && !(event->attr.flags & ATTR_FREQ) &&
		    event->attr.period == 1)
			return 100;
	return recording->has_timed ? 100 : percent;
}

/* At most: sampling resumes at the kernel's next tick. */
static double percent_throttled(const struct stream_counts *counts)
{
	static const uint64_t longest_tick = 10 * NS_PER_MS;

	return percent_of(counts->of_type[RECORD_THROTTLE] * longest_tick,
			  MAX(counts->last_time - counts->first_time, 1));
}

static void explain_losses(const struct stream_counts *counts, const struct recording *recording,
			   struct notes *notes)
{
	uint64_t lost = stream_lost(counts), dropped = counts->dropped_by_hardware;
	uint64_t samples = counts->of_type[RECORD_SAMPLE],
		 throttled = counts->of_type[RECORD_THROTTLE];

	if (lost)
		notes_add_share(
			notes, percent_missed(recording, percent_of(lost, lost + samples)),
			"%" PRIu64 " %s lost (%.1f%%), so busy moments are undercounted\n%s", lost,
			by_count(lost, "record was", "records were"),
			percent_of(lost, lost + samples), cause_of_losses(counts, recording));
	if (dropped)
		notes_add_share(notes,
				percent_missed(recording, percent_of(dropped, dropped + samples)),
				"the hardware dropped %" PRIu64 " %s (%.1f%%)\n"
				"Record with a longer period, or fewer precise events at once.",
				dropped, by_count(dropped, "sample", "samples"),
				percent_of(dropped, dropped + samples));
	if (throttled)
		notes_add_share(
			notes, percent_missed(recording, percent_throttled(counts)),
			"the kernel throttled sampling %" PRIu64
			" %s, and took no samples meanwhile\n"
			"Record with a lower -F or a larger -c, or raise kernel.perf_event_max_sample_rate.",
			throttled, by_count(throttled, "time", "times"));
}

static void note_count(struct notes *notes, uint64_t count, double percent, const char *one,
		       const char *several, const char *rest)
{
	if (count)
		notes_add_share(notes, percent, "%" PRIu64 " %s %s", count,
				by_count(count, one, several), rest);
}

static double percent_of_samples(const struct stream_counts *counts, uint64_t count)
{
	return percent_of(count, MAX(counts->of_type[RECORD_SAMPLE], count));
}

static void explain_gaps(const struct stream_counts *counts, struct notes *notes)
{
	note_count(notes, counts->maps_timed_out, 100, "process has", "processes have",
		   "code without names: the recorder gave up listing their maps\n"
		   "Record with a larger --proc-map-timeout.");
	note_count(
		notes, counts->without_user_chain,
		percent_of_samples(counts, counts->without_user_chain), "stack lacks its",
		"stacks lack their",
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
			notes, counts->late, 100, "record is", "records are",
			"stored far out of time order\nSamples near them may have wrong names, or be listed out of turn.");
}

static void explain_unread(const struct pipeline_counts *counts, const struct recording *recording,
			   struct notes *notes)
{
	note_count(notes, counts->damaged, 100, "damaged record is", "damaged records are",
		   "left out: too short for the fields that belong there");
	note_count(notes, counts->without_event,
		   percent_missed(recording,
				  percent_of_samples(&counts->records, counts->without_event)),
		   "sample is", "samples are",
		   "left out: of no event that the recording describes");
	note_count(notes, counts->records.unknown, 100, "record of an unknown type is",
		   "records of unknown types are", "skipped");
	note_count(notes, recording_unknown_features(recording), 0,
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

static void explain_parallelism(const struct pipeline *pipeline, struct notes *notes)
{
	if (!pipeline_counts_parallelism(pipeline))
		return;
	if (pipeline_recording(pipeline)->has_timed)
		notes_add(notes,
			  "waits are left out: latency and parallelism are of time on the CPU");
	if (stream_lost(&pipeline_counts(pipeline)->records))
		notes_add(
			notes,
			"where records were lost, the parallelism may be too low, and so the latency too high\n"
			"Record with a larger -m.");
}

static double seconds_of(uint64_t microseconds)
{
	return (double)microseconds / 1e6;
}

struct error *check_times(const struct pipeline *pipeline, const struct filter *filter)
{
	const struct stream_counts *records = &pipeline_counts(pipeline)->records;
	uint64_t first = records->first_time, last = records->last_time, end = last + 1;

	if (!filter->times.count || !last || filter_overlap(filter, first, &end))
		return NULL;
	return error_new(
		ERROR_NOT_FOUND,
		"--time %s lies outside %s\n"
		"Its clock runs from %.6f to %.6f. In seconds from its start, that is --time +0,+%.6f.",
		filter->times_as_written, pipeline_recording(pipeline)->path,
		seconds_of(first / NS_PER_US), seconds_of(last / NS_PER_US + 1),
		seconds_of((last - first) / NS_PER_US + 1));
}

void explain_times(const struct pipeline *pipeline, const struct filter *filter,
		   struct notes *notes)
{
	AUTO(error) *error = check_times(pipeline, filter);

	if (error)
		notes_add(notes, "%s", error->text);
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
			"%s has no samples\nThe program may have ended too soon, or only waited. Record for longer, or with a higher -F.\n"
			"If -p named a parent whose children do the work, add --tree.",
			recording->path);
}

static void describe_input(const struct pipeline *pipeline, struct notes *notes)
{
	const struct recording *recording = pipeline_recording(pipeline);
	const struct stream_counts *records = &pipeline_counts(pipeline)->records;
	SCOPED(buffer) lines = { 0 };

	vec_for_each(event, &recording->events)
		buffer_printf(&lines, "\nevent %s: type %" PRIu32 ", config %#" PRIx64, event->name,
			      event->attr.type, event->attr.config);
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		if (records->of_type[type])
			buffer_printf(&lines, "\n%s records: %" PRIu64, record_type_name(type),
				      records->of_type[type]);
	notes_add(notes, "read %" PRIu64 " records of %s%s", records->total, recording->path,
		  buffer_as_text(&lines));
}

void explain_caveats(const struct pipeline *pipeline, struct notes *notes)
{
	const struct pipeline_options *options = pipeline_options(pipeline);
	const struct pipeline_counts *counts = pipeline_counts(pipeline);

	if (options->verbose)
		describe_input(pipeline, notes);
	if (counts->never_switched_on)
		notes_add(notes, "nothing counts before a sample of %s, and none has come",
			  options->filter.switch_on);
	explain_times(pipeline, &pipeline_options(pipeline)->filter, notes);
	explain_losses(&counts->records, pipeline_recording(pipeline), notes);
	explain_gaps(&counts->records, notes);
	cpus_explain_missed(&pipeline_cpu_use(pipeline)->missed, notes);
	explain_unread(counts, pipeline_recording(pipeline), notes);
	stack_ends_explain(&counts->stack_ends, pipeline_recording(pipeline), notes);
	explain_parallelism(pipeline, notes);
	explain_waits(pipeline, notes);
	dsos_explain(pipeline_dsos(pipeline), notes);
}
