/* tacho data convert: a recording's header and samples as one JSON document. */
#include <inttypes.h>
#include <sys/stat.h>

#include "cmd/cli/destination.h"
#include "cmd/common/input.h"
#include "view/samples/convert.h"

struct convert_settings {
	struct pipeline_options input;
	const char *output;
	bool verbose;
};

DEFINE_RELEASE(convert_settings, pipeline_options, input)

static MUST_USE struct error *convert(struct invocation *invocation)
{
	SCOPED(convert_settings) settings = { .input.stream.ordered = true };
	SCOPED(destination) to = { 0 };
	AUTO(pipeline) *pipeline = NULL;
	struct stat status;
	uint64_t samples;

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(!settings.output, "data convert needs --to-json FILE"));
	TRY(destination_open(&to, settings.output));
	if (to.real_path && !settings.input.stream.force && !stat(to.real_path, &status))
		return error_new(ERROR_UNSUPPORTED,
				 "Output file exists: %s\nGive --force to overwrite it.", to.name);
	TRY(input_open(&settings.input, invocation, &pipeline));
	if (!to.real_path)
		progress_silence(invocation->terminal->progress);
	TRY(view_converted(pipeline, &invocation->notes, to.fd, to.name, &samples));
	TRY(destination_commit(&to));
	if (to.real_path || settings.verbose)
		notes_add(&invocation->notes, "wrote %" PRIu64 " samples to %s", samples, to.name);
	return NULL;
}

#define FOR_CTF "It is for CTF, which tacho does not write. "
#define S struct convert_settings
static const struct option convert_options[] = {
	TEXT(0, "to-json", "FILE", S, output, "where to write; - is standard output"),
	GROUP(S, input, input_options),
	HELP("force", "replace FILE, and read a recording of another user"),
	FLAG('v', "verbose", S, verbose, "say how many samples there are, on a pipe too"),
	REFUSED(0, "to-ctf",
		"Give --to-json, or see 'tacho export'. perf converts tacho's recordings too."),
	REFUSED(0, "tod", FOR_CTF "'tacho script -F +tod' shows the time of day."),
	REFUSED(0, "all", FOR_CTF "'tacho script --show-task-events' shows other records."),
	END_OF_OPTIONS,
};

static const struct command command_data_convert = {
	.name = "data convert",
	.usage = "--to-json FILE [OPTION...]",
	.summary = "Write a recording's header and samples as JSON",
	.examples = "  tacho data convert --to-json perf.json\n"
		    "  tacho data convert --to-json - --time 0%-10% | jq '.samples[0]'\n",
	.options = convert_options,
	.run = convert,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	TRY(parse_arguments(invocation, NULL));
	return subcommand_run(invocation, "convert");
}

const struct command command_data = {
	.name = "data",
	.usage = "convert --to-json FILE [OPTION...]",
	.summary = "Convert a recording to JSON",
	.examples = "  tacho data convert --to-json perf.json\n",
	.options = (const struct option[]){ FOR_SUBCOMMAND('i', "input", "FILE",
							   "the recording (default: perf.data)"),
					    END_OF_OPTIONS },
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_data_convert, NULL },
};
