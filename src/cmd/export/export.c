/* tacho export: a recording's stacks, in a format that other programs read. */
#include "view/export/export.h"

#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/export/input.h"
#include "view/format/gzip.h"

enum export_format { FORMAT_NONE, FORMAT_FOLDED, FORMAT_PPROF, FORMAT_FIREFOX };

struct export_settings {
	struct export_request request;
	const char *output;
	enum export_format format;
	bool count_samples, quiet;
};

static void export_settings_release(struct export_settings *settings)
{
	pipeline_options_release(&settings->request.input);
}

static MUST_USE struct error *parse_format(void *field, const char *text)
{
	static const char *const names[] = {
		[FORMAT_FOLDED] = "folded", [FORMAT_PPROF] = "pprof", [FORMAT_FIREFOX] = "firefox"
	};

	for (size_t format = FORMAT_FOLDED; format < COUNT_OF(names); format++)
		if (text_equal(text, names[format])) {
			*(enum export_format *)field = (enum export_format)format;
			return NULL;
		}
	return error_new(ERROR_USAGE, "'%s' is not folded, pprof or firefox", text);
}

#define S struct export_settings
static const struct option options[] = {
	CALL(0, "format", "folded|pprof|firefox", S, format, parse_format,
	     "lines for flame graph tools, pprof's protocol buffer,\nor JSON for the Firefox Profiler"),
	TEXT('o', "output", "FILE", S, output,
	     "where to write (default: standard output);\npprof, and firefox to a name with .gz, are compressed"),
	TEXT('e', "event", "EVENT", S, request.event,
	     "only this event (default: all for pprof, else the first)"),
	FLAG('n', "samples", S, count_samples, "folded: count samples, and not their periods"),
	FLAG('q', "quiet", S, quiet, "say nothing but errors"),
	CALL('d', NULL, "NAME,...", S, request.input.filter.dsos, input_parse_names, NULL),
	TABLE(S, request.input, input_options),
	END_OF_OPTIONS,
};
#undef S

static MUST_USE struct error *check(const struct export_settings *settings,
				    const struct invocation *invocation)
{
	if (settings->format == FORMAT_NONE)
		return error_new(ERROR_USAGE,
				 "export needs a format\nGive --format folded, pprof or firefox.");
	if (settings->count_samples && settings->format != FORMAT_FOLDED)
		return error_new(ERROR_USAGE, "--samples is for --format folded");
	if (settings->format == FORMAT_FOLDED && text_ends(settings->output, ".gz"))
		return error_new(
			ERROR_USAGE,
			"folded stacks are not compressed\nLeave out -o, and pipe them through gzip.");
	if (settings->format != FORMAT_FOLDED && text_equal(settings->output, "-") &&
	    invocation->terminal->shows_output)
		return error_new(ERROR_USAGE, "this format is not for a terminal\nGive -o %s.",
				 settings->format == FORMAT_PPROF ? "profile.pb.gz"
								  : "profile.json.gz");
	return NULL;
}

static MUST_USE struct error *write_whole(const struct export_settings *settings,
					  const struct export_model *model,
					  const struct destination *to)
{
	SCOPED(progress_stage)
	stage = progress_enter(settings->request.input.progress, "exporting");
	bool pprof = settings->format == FORMAT_PPROF;
	SCOPED(buffer) out = { 0 };

	TRY(pprof ? export_pprof(model, &out) : export_firefox(model, &out));
	if (pprof || text_ends(to->name, ".gz"))
		TRY(gzip_buffer(&out));
	return buffer_write(&out, to->fd, to->name);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(export_settings) settings = { .output = "-" };
	SCOPED(destination) to = { 0 };
	SCOPED(export_input) in = { 0 };
	struct export_request *request = &settings.request;
	char **operands;

	TRY(command_parse(&command_export, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	TRY(check(&settings, invocation));
	request->detail = settings.format == FORMAT_FOLDED ? DETAIL_NAMES : DETAIL_ADDRESSES;
	request->one_event = settings.format != FORMAT_PPROF;
	request->times = settings.format == FORMAT_FIREFOX;
	TRY(export_input_read(&in, request, invocation));
	TRY(destination_open(&to, settings.output));
	if (text_equal(settings.output, "-"))
		terminal_page(invocation->terminal);
	TRY(settings.format == FORMAT_FOLDED
		    ? export_folded(&in.model.set, settings.count_samples, to.fd, to.name)
		    : write_whole(&settings, &in.model, &to));
	if (settings.quiet)
		notes_release(&invocation->notes);
	return destination_commit(&to);
}

const struct command command_export = {
	.syntax = {
		.name = "export",
		.usage = "--format FORMAT [OPTION...]",
		.summary = "Write a recording's stacks for pprof, the Firefox Profiler and others",
		.examples = "  tacho export --format folded >stacks.txt\n"
			    "  tacho export --format pprof -o profile.pb.gz\n"
			    "  tacho export --format firefox -o profile.json.gz\n",
		.options = options,
	},
	.run = run,
};
