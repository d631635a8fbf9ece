/* tacho stat report: prints the counts that `stat record` stored. */
#include "cmd/cli/interrupt.h"
#include "cmd/common/input.h"
#include "cmd/stat/output.h"
#include "count/replay.h"

struct stat_report_settings {
	const char *input;
	bool force;
	struct stat_output_settings output;
};

#define S struct stat_report_settings
static const struct option options[] = {
	INPUT_OPTION(S, input, "perf.data; - is standard input"),
	FORCE_OPTION(S, force),
	TEXT('o', "output", "FILE", S, output.path, "print to FILE, not to standard error"),
	GROUP(S, output, stat_output_options),
	END_OF_OPTIONS,
};

static const char *spell_command_line(const struct recording *recording, struct buffer *out)
{
	struct cursor in = recording_feature(recording, FEATURE_CMDLINE);

	buffer_char(out, '\'');
	for (uint32_t count = cursor_u32(&in); count && !in.overrun; count--)
		buffer_printf(out, "%s%s", out->size > 1 ? " " : "", feature_text(&in));
	buffer_char(out, '\'');
	return buffer_as_text(out);
}

static MUST_USE struct error *print_rounds(struct replay *replay, struct reader *reader,
					   struct stat_output *output)
{
	const struct recording *recording = replay->recording;
	bool any = false;

	for (bool found;; any = true) {
		SCOPED(buffer) subject = { 0 };

		TRY(replay_next_round(replay, reader, &found));
		if (!found)
			break;
		TRY(stat_view_check(&output->view));
		TRY(replay->is_interval
			    ? stat_output_interval(output, replay->time)
			    : stat_output_totals(output, spell_command_line(recording, &subject)));
	}
	if (any)
		return NULL;
	return error_new(
		ERROR_NOT_FOUND, "%s holds no counts\n%s", recording->path,
		recording_has(recording, FEATURE_STAT)
			? "It ends before the first were written."
			: "'tacho stat record' stores counts; 'tacho report' reads samples.");
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct stat_report_settings settings = { .input = input_default_path(),
						 .output = stat_default_settings(NULL).output };
	SCOPED(reader) reader = { 0 };
	SCOPED(replay) replay = { .recording = &reader.recording };
	SCOPED(stat_output) output = { 0 };

	TRY(parse_arguments(invocation, &settings));
	if (settings.output.hybrid_merge)
		return error_new(ERROR_UNSUPPORTED,
				 "--hybrid-merge is not built for stored counts");
	TRY(stat_rules(&settings.output, &replay.rules));
	replay.grouping_chosen = replay.rules.grouping;
	interrupt_leave_to_writer(settings.input);
	TRY(reader_open(&reader, settings.input, settings.force, &invocation->notes));
	TRY(stat_output_open(&output, &settings.output));
	output.view.counts = &replay.counts;
	output.view.metrics = &replay.metrics;
	return print_rounds(&replay, &reader, &output);
}

const struct command command_stat_report = {
	.name = "stat report",
	.usage = "[OPTION...]",
	.summary = "Print the counts that 'stat record' stored",
	.examples = "  tacho stat report\n"
		    "  tacho stat report -i counts.data --per-core -x,\n",
	.options = options,
	.run = run,
};
