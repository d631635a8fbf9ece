/* tacho flame: a flame graph of a recording, or of a command that it records first. */
#include "view/export/flame.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/text.h"
#include "cmd/cli/destination.h"
#include "cmd/common/shrinking.h"
#include "cmd/export/input.h"
#include "cmd/record/request.h"
#include "perfdata/output_file.h"

enum flame_format { FORMAT_BY_NAME, FORMAT_HTML, FORMAT_SVG };

struct flame_settings {
	struct export_request request;
	struct record_request record;
	const char *output;
	enum flame_format format;
	bool inverted;
};

static void flame_settings_release(struct flame_settings *settings)
{
	pipeline_options_release(&settings->request.input);
	record_request_release(&settings->record);
}

static const struct option_word formats[] = { { "html", FORMAT_HTML },
					      { "svg", FORMAT_SVG },
					      { NULL } };

/* With names it is report's filter. Alone, it undoes record's --no-symbols. */
static MUST_USE struct error *parse_symbols(void *all, const char *names)
{
	struct flame_settings *settings = all;

	if (names)
		return parse_names(&settings->request.input.filter.symbols, names);
	settings->record.settings.no_symbols = false;
	return NULL;
}

#define S struct flame_settings
static const struct option picture_options[] = {
	TEXT('o', "output", "FILE", S, output,
	     "where to write (default: flame.html; - is standard output)"),
	ENUM(0, "format", S, format, formats,
	     "a page, or a static picture (default: svg for a name with .svg)"),
	TEXT(0, "diff", "FILE", S, request.base_path, "colour by the change since this recording"),
	FLAG(0, "latency", S, request.latency, LATENCY_HELP),
	FLAG(0, "inverted", S, inverted,
	     "start from the sampled functions, with their callers below"),
	FLAG(0, "source", S, request.source, "put the text of the hot lines into the page"),
	FLAG(0, "command-lines", S, request.command_lines,
	     "label the lanes with command lines, which can hold secrets"),
	TEXT(0, "prefix", "DIR", S, request.sources.prefix, "look for source files under DIR"),
	NUMBER(0, "prefix-strip", "N", S, request.sources.strip, 0, INT32_MAX,
	       "without the first N folders of their paths"),
	NUMBER(0, "max-functions", "N", S, request.most_functions, 1, UINT32_MAX,
	       "with more functions, a page merges the smallest (default: 30000)"),
	NUMBER(0, "max-boxes", "N", S, request.most_nodes, 1, UINT32_MAX,
	       "with more boxes, a page shortens the smallest stacks (default: 1000000)"),
	UNABBREVIATED("max-functions"),
	UNABBREVIATED("max-boxes"),
	UNABBREVIATED("source"),
	UNABBREVIATED("command-lines"),
	UNABBREVIATED("prefix"),
	UNABBREVIATED("prefix-strip"),
	END_OF_OPTIONS,
};

static const struct option reading_options[] = {
	INCLUDE(picture_options),
	TEXT('e', "event", "EVENT", S, request.event,
	     "only this event (default: all on a page, else the first)"),
	FLAG('q', "quiet", S, record.quiet, "say nothing but errors"),
	GROUP(S, request.input, input_options),
	LETTER('d', "dsos"),
	END_OF_OPTIONS,
};

/* With a command. Where record and report spell an option alike, it is record's here. */
static const struct option recording_options[] = {
	INCLUDE(picture_options),
	TEXT(0, "recording", "FILE", S, record.settings.output,
	     "where to keep the recording (default: perf.data)"),
	GROUP(S, record, record_request_options),
	WITHOUT("output"),
	WITHOUT("latency"),
	BORROW(S, request.input, input_options),
	WITHOUT("input"),
	WITHOUT("cpu"),
	WITHOUT("pid"),
	WITHOUT("tid"),
	WITHOUT("vmlinux"),
	WITHOUT("jobs"),
	LETTER(0, "comms"),
	WITHOUT("symbols"),
	CALL_WITH_ALL(0, "symbols", "[NAME,...]", parse_symbols, NULL),
	UNABBREVIATED("force"),
	UNABBREVIATED("kallsyms"),
	UNABBREVIATED("max-stack"),
	UNABBREVIATED("waits"),
	END_OF_OPTIONS,
};

/* The options mean different things then, so this is settled before they are parsed. */
static bool asks_to_record(char **words)
{
	for (; *words; words++)
		if (text_equal(*words, "--") || text_equal(*words, "-a") ||
		    text_starts(*words, "-p"))
			return true;
	return false;
}

static MUST_USE struct error *parse(struct flame_settings *settings, struct invocation *invocation,
				    bool records)
{
	const struct arguments *arguments = &invocation->arguments;
	struct command command = *invocation->command;

	if (records) {
		command.options = recording_options;
		command.not_built = record_request_not_built;
	}

	struct error *error = parse_arguments_as(&command, invocation, settings);
	if (error && !records && text_starts(error->text, "unknown option"))
		return error_explain(error, "Those of 'tacho record' need -- COMMAND after them.");
	TRY(error);
	if (*arguments->words && !arguments->after_dashes)
		return error_new(
			ERROR_USAGE,
			"unexpected word '%s'\nGive either -i FILE to draw a recording, or -- COMMAND to make one.",
			*arguments->words);
	return NULL;
}

/* What would fail after the recording fails before it. */
static MUST_USE struct error *check_ahead(const struct flame_settings *settings)
{
	const struct record_settings *record = &settings->record.settings;
	const char *base = settings->request.base_path;
	SCOPED(destination) trial = { 0 };
	struct stat status;

	TRY(refuse_if(dates_files(record) || text_equal(record->output, "-"),
		      "flame draws one recording, from a file with a known name\n"
		      "Run 'tacho record' with these options, then 'tacho flame -i FILE'."));
	if (output_is_also(record->output, settings->output))
		return error_new(ERROR_USAGE, "the recording and the picture would both be %s",
				 record->output);
	if (base && !text_equal(base, "-") && access(base, R_OK) < 0)
		return error_system(errno, "--diff: cannot read %s", base);
	if (base && output_would_displace(record->output, base))
		return error_new(
			ERROR_USAGE,
			"the new recording would take the place of %s, which --diff compares it with\n"
			"Give it another name with --recording.",
			base);
	/* Opening and closing a pipe would end its reader. */
	return stat(settings->output, &status) == 0 && S_ISFIFO(status.st_mode)
		       ? NULL
		       : destination_open(&trial, settings->output);
}

static MUST_USE struct error *record(struct flame_settings *settings, struct invocation *invocation)
{
	struct record_settings *record = &settings->record.settings;

	if (!record->output)
		record->output = "perf.data";
	if (!record->sampling.call_graph.named)
		record->sampling.call_graph.mode = CALL_GRAPH_BEST;
	record->sampling.switch_events |=
		settings->request.latency || settings->request.input.filter.parallelism.spans.count;
	TRY(check_ahead(settings));
	settings->request.input.path = record->output;
	settings->request.input.symbols.vmlinux = record->vmlinux;
	TRY(record_request_run(&settings->record, invocation));
	shrinking_ends_command(); /* the recorder had chosen to outlive it */
	return NULL;
}

static MUST_USE struct error *draw(struct flame_settings *settings, struct invocation *invocation)
{
	struct export_request *request = &settings->request;
	SCOPED(export_model) model = { 0 };
	SCOPED(destination) to = { 0 };
	SCOPED(buffer) out = { 0 };

	request->detail = request->base_path ? DETAIL_STABLE_NAMES : DETAIL_FUNCTIONS;
	request->one_event = settings->format == FORMAT_SVG;
	request->times = settings->format == FORMAT_HTML && !request->base_path;
	request->lines = request->input.stream.logs_threads = request->times;
	if (settings->format == FORMAT_HTML) {
		request->most_functions = request->most_functions ?: FLAME_PAGE_FUNCTIONS;
		request->most_nodes = request->most_nodes ?: FLAME_PAGE_NODES;
	}
	TRY(export_input_read(&model, request, invocation));
	TRY((settings->format == FORMAT_SVG ? flame_svg : flame_page)(&model, settings->inverted,
								      &out));
	TRY(destination_open(&to, settings->output));
	TRY(buffer_write(&out, to.fd, to.name));
	TRY(destination_commit(&to));
	if (settings->record.quiet)
		notes_release(&invocation->notes);
	say_notes(&invocation->notes);
	if (!settings->record.quiet && to.real_path)
		say("wrote %s", settings->output);
	return NULL;
}

static MUST_USE struct error *format_by_name(const char *path, enum flame_format *out)
{
	static const char *const others[] = { ".png", ".jpg",  ".jpeg", ".gif", ".webp",
					      ".pdf", ".svgz", ".gz",	".json" };
	const char *ending = strrchr(path, '.') ?: "";

	for (size_t i = 0; i < COUNT_OF(others); i++)
		if (!strcasecmp(ending, others[i]))
			return error_new(
				ERROR_USAGE,
				"flame cannot write a %s file\n"
				"End the name in .html or .svg. 'tacho export' has formats for other programs.",
				ending);
	*out = strcasecmp(ending, ".svg") ? FORMAT_HTML : FORMAT_SVG;
	return NULL;
}

static MUST_USE struct error *check_page_options(const struct flame_settings *settings)
{
	const struct export_request *request = &settings->request;

	TRY(refuse_if(request->source && settings->format == FORMAT_SVG,
		      "--source is for the page: a picture shows no lines"));
	TRY(refuse_if(
		(request->most_functions || request->most_nodes) && settings->format == FORMAT_SVG,
		"--max-functions and --max-boxes are for the page: a picture merges nothing"));
	TRY(refuse_if(request->source && request->base_path,
		      "--source cannot go with --diff: the lines of two builds do not match"));
	TRY(refuse_if(request->command_lines &&
			      (settings->format == FORMAT_SVG || request->base_path),
		      "--command-lines is for the lanes, which a picture or a comparison lacks"));
	TRY(refuse_if(request->command_lines && settings->record.settings.no_command_lines,
		      "--command-lines cannot go with --no-command-lines"));
	return refuse_if(!request->source && (request->sources.prefix || request->sources.strip),
			 "--prefix and --prefix-strip need --source");
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(flame_settings) settings = { .record = record_request_default(invocation->system) };
	bool records = asks_to_record(invocation->arguments.words);

	TRY(parse(&settings, invocation, records));
	if (!settings.output)
		settings.output = settings.format == FORMAT_SVG ? "flame.svg" : "flame.html";
	if (settings.format == FORMAT_BY_NAME)
		TRY(format_by_name(settings.output, &settings.format));
	TRY(check_page_options(&settings));
	if (records)
		TRY(record(&settings, invocation));
	return settings.record.dry_run ? NULL : draw(&settings, invocation);
}

const struct command command_flame = {
	.name = "flame",
	.usage = "[OPTION...] [[RECORD OPTION...] -- COMMAND [ARGUMENT...]]",
	.summary = "Draw a flame graph, as a page that works offline or as a picture",
	.examples = "  tacho flame -- ./program              record with -g, then draw\n"
		    "  tacho flame --off-cpu -- ./program    the same, with its waits\n"
		    "  tacho flame --command-lines -- make   with each process's arguments\n"
		    "  tacho flame                           draw perf.data\n"
		    "  tacho flame -p 1234 --duration 10s\n"
		    "  tacho flame -o graph.svg\n"
		    "  tacho flame --diff perf.data.old\n",
	.options = reading_options,
	.takes_operands = true,
	.run = run,
	.other_form = recording_options,
};
