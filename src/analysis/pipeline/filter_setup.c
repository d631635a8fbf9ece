#include "analysis/pipeline/filter_setup.h"

#include "analysis/pipeline/off_cpu.h"
#include "perfdata/topology.h"

/* The first samples tell the start, but for waits: those come when they end. */
static MUST_USE struct error *measure_duration(const struct pipeline_options *options,
					       bool only_start, uint64_t *first, uint64_t *last)
{
	SCOPED(notes) said_again_later = { 0 };
	AUTO(stream) *stream = NULL;
	const struct window *window;

	TRY(stream_open(options->path, options->stream, &said_again_later, &stream));
	only_start &= !stream_recording(stream)->has_timed && !options->stream.all_records;
	do
		TRY(stream_next(stream, &window));
	while (!window->last && !(only_start && window->items.list.count));
	*first = stream_counts(stream)->first_time;
	*last = stream_counts(stream)->last_time;
	return NULL;
}

struct error *pipeline_fix_times(const struct pipeline *pipeline, struct filter *filter)
{
	const struct recording *recording = pipeline_recording(pipeline);
	struct cursor in = recording_feature(recording, FEATURE_SAMPLE_TIME);
	uint64_t first = cursor_u64(&in), last = cursor_u64(&in);
	bool from_start = filter_has_times(filter, TIMES_FROM_START);

	if (!from_start && !filter_has_times(filter, TIMES_AS_SHARES))
		return NULL;
	/* The header knows nothing of waits, which may start before the first sample. */
	if (from_start || !last) {
		if (!recording->modified.tv_sec)
			return error_new(
				ERROR_UNSUPPORTED,
				"--time %s, which a pipe does not tell\n"
				"Give seconds as 'tacho script' shows them, or save the recording in a file first.",
				from_start ? "with + needs the recording's start"
					   : "in percent needs the recording's duration");
		TRY(measure_duration(pipeline_options(pipeline), from_start, &first, &last));
	}
	filter_fix_times(filter, first, last);
	return NULL;
}

static MUST_USE struct error *need_field(const struct recording *recording, uint64_t field,
					 const char *option, const char *cure)
{
	if (recording_samples_have(recording, field))
		return NULL;
	return error_explain(
		error_new(ERROR_UNSUPPORTED,
			  "%s cannot choose among the samples of %s: they do not carry that field",
			  option, recording->path),
		"Record again with %s.", cure);
}

static MUST_USE struct error *find_cpus_of_sockets(const struct recording *recording,
						   struct filter *filter)
{
	struct topology topology = topology_read(recording);

	TRY(need_field(recording, SAMPLE_CPU, "--socket-filter", "--sample-cpu"));
	for (uint32_t cpu = 0; cpu < topology.cpu_count; cpu++)
		if (ranges_contain(&filter->sockets,
				   (uint32_t)topology_position(&topology, cpu).socket))
			TRY_ALLOC(ranges_add(&filter->cpus_of_sockets, cpu, cpu));
	if (filter->cpus_of_sockets.spans.count)
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "--socket-filter: %s lists no CPU on such a socket\n"
			 "'tacho report --header-only -I' shows what it knows. -C chooses by CPU.",
			 recording->path);
}

struct error *filter_set_up(struct filter *filter, struct pipeline *pipeline, struct on_off *on_off)
{
	const struct recording *recording = pipeline_recording(pipeline);

	TRY(filter_find_addresses(filter));
	if (filter_switches(filter))
		TRY(on_off_begin(on_off, filter, recording));
	if (filter->sockets.spans.count)
		TRY(find_cpus_of_sockets(recording, filter));
	if (filter->ignore_callees && !recording_samples_have(recording, SAMPLE_CALLCHAIN))
		return error_new(ERROR_UNSUPPORTED,
				 "--ignore-callees needs stacks, and these samples have none\n"
				 "Take them with -g.");
	if (filter->cpus.spans.count)
		TRY(need_field(recording, SAMPLE_CPU, "--cpu", "--sample-cpu"));
	if (filter->times.count)
		TRY(need_field(recording, SAMPLE_TIME, "--time", "-T"));
	if (filter->min_wait)
		TRY(need_waits(recording, "--min-wait"));
	if (filter->parallelism.spans.count)
		TRY(pipeline_count_parallelism(pipeline, "--parallelism"));
	return pipeline_fix_times(pipeline, filter);
}
