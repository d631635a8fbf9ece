/* tacho export: a recording's stacks, in a format that other programs read. */
#include "view/export/export.h"

#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/export/input.h"
#include "view/format/gzip.h"

struct export_format {
	/* What its model needs: see struct export_request. */
	enum stack_detail detail;
	bool one_event, times, lanes;
	/* Makes the whole file. NULL for folded stacks, which are written line by line. */
	MUST_USE struct error *(*write)(const struct export_model *model, struct buffer *out);
	bool always_gzip; /* else only to a name with .gz */
	const char *usual_file; /* to suggest in place of a terminal */
};

#define FORMAT(name, ...) \
	OPTION_ROW(.text = (name), .descriptor = &(const struct export_format){ __VA_ARGS__ })

static const struct option_word formats[] = {
	FORMAT("folded", .detail = DETAIL_NAMES, .one_event = true),
	FORMAT("pprof", .detail = DETAIL_ADDRESSES, .write = export_pprof, .always_gzip = true,
	       .usual_file = "profile.pb.gz"),
	FORMAT("firefox", .detail = DETAIL_ADDRESSES, .one_event = true, .times = true,
	       .write = export_firefox, .usual_file = "profile.json.gz"),
	FORMAT("trace-event", .detail = DETAIL_NAMES, .times = true, .lanes = true,
	       .write = export_trace_event, .usual_file = "trace.json.gz"),
	{ NULL },
};

struct export_settings {
	struct export_request request;
	const char *output;
	const struct export_format *format;
	struct folded_style folded;
	bool quiet;
};

DEFINE_RELEASE(export_settings, pipeline_options, request.input)

#define S struct export_settings
static const struct option options[] = {
	ENUM(0, "format", S, format, formats,
	     "lines for flame graph tools, pprof's protocol buffer,\nJSON for the Firefox Profiler, or threads in time for Perfetto"),
	TEXT('o', "output", "FILE", S, output,
	     "where to write (default: standard output);\npprof, and JSON to a name with .gz, are compressed"),
	TEXT('e', "event", "EVENT", S, request.event,
	     "only this event (default: all for pprof and trace-event, else the first)"),
	FLAG('n', "samples", S, folded.count_samples,
	     "folded: count samples, and not their periods"),
	FLAG(0, "latency", S, request.latency, LATENCY_HELP),
	FLAG(0, "command-lines", S, request.command_lines,
	     "trace-event: name processes by their command lines,\nwhich can hold secrets"),
	UNABBREVIATED("command-lines"),
	FLAG('q', "quiet", S, quiet, "say nothing but errors"),
	GROUP(S, request.input, input_options),
	LETTER('d', "dsos"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *check(const struct export_settings *settings,
				    const struct invocation *invocation)
{
	const struct export_format *format = settings->format;

	if (!format)
		return error_new(
			ERROR_USAGE,
			"export needs a format\nGive --format folded, pprof, firefox or trace-event.");
	if (settings->folded.count_samples && settings->request.latency)
		return error_new(ERROR_USAGE,
				 "-n counts samples alike, and cannot be combined with --latency");
	if (settings->folded.count_samples && format->write)
		return error_new(ERROR_USAGE, "--samples is for --format folded");
	TRY(refuse_if(settings->request.command_lines && !format->lanes,
		      "--command-lines is for --format trace-event"));
	TRY(refuse_if(
		!format->write && text_ends(settings->output, ".gz"),
		"folded stacks are not compressed\nLeave out -o, and pipe them through gzip."));
	if (format->write && text_equal(settings->output, "-") &&
	    invocation->terminal->shows_output)
		return error_new(ERROR_USAGE, "this format is not for a terminal\nGive -o %s.",
				 format->usual_file);
	return NULL;
}

static MUST_USE struct error *write_whole(const struct export_settings *settings,
					  const struct export_model *model,
					  const struct destination *to)
{
	SCOPED(progress_stage)
	stage = progress_enter(settings->request.input.progress, "exporting");

	SCOPED(buffer) out = { 0 };

	TRY(settings->format->write(model, &out));
	if (settings->format->always_gzip || text_ends(to->name, ".gz"))
		TRY(gzip_buffer(&out));
	return buffer_write(&out, to->fd, to->name);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(export_settings) settings = { .output = "-" };
	SCOPED(destination) to = { 0 };
	SCOPED(export_model) model = { 0 };
	struct export_request *request = &settings.request;

	TRY(parse_arguments(invocation, &settings));
	TRY(check(&settings, invocation));
	request->detail = settings.format->detail;
	request->one_event = settings.format->one_event;
	request->times = settings.format->times;
	request->input.stream.logs_threads = settings.format->lanes;
	TRY(export_input_read(&model, request, invocation));
	TRY(destination_open(&to, settings.output));
	if (text_equal(settings.output, "-"))
		terminal_page(invocation->terminal);
	TRY(settings.format->write ? write_whole(&settings, &model, &to)
				   : export_folded(&model.set, settings.folded, to.fd, to.name));
	if (settings.quiet)
		notes_release(&invocation->notes);
	return destination_commit(&to);
}

const struct command command_export = {
	.name = "export",
	.usage = "--format FORMAT [OPTION...]",
	.summary =
		"Write a recording's stacks for pprof, the Firefox Profiler, Perfetto and others",
	.examples = "  tacho export --format folded >stacks.txt\n"
		    "  tacho export --format pprof -o profile.pb.gz\n"
		    "  tacho export --format firefox -o profile.json.gz\n"
		    "  tacho export --format trace-event -o trace.json.gz\n",
	.options = options,
	.run = run,
};
