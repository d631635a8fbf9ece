#include <inttypes.h>

#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/cli/interrupt.h"
#include "os/system.h"
#include "record/rewrite/rewrite.h"

struct repair_settings {
	const char *input, *output;
	bool force;
};

static char *default_output(const char *input)
{
	size_t length = strlen(input);

	while (length > 1 && input[length - 1] == '/')
		length--;
	return text_equal(input, "-") ? strdup("perf.data.repaired")
				      : text_format("%.*s.repaired", (int)length, input);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct system system = system_here(invocation->tracefs);
	struct repair_settings settings = { 0 };
	char **operands;

	TRY(command_parse(&command_repair, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	if (operands[0] && (settings.input || operands[1]))
		return error_new(ERROR_USAGE, "repair takes one recording, after its options");

	const struct rewrite_request request = { .input = settings.input ?: operands[0] ?: "perf.data",
						 .force = settings.force,
						 .system = &system,
						 .notes = &invocation->notes, .progress = invocation->terminal->progress };
	AUTO_FREE char *path =
		settings.output ? strdup(settings.output) : default_output(request.input);
	SCOPED(output_file) output = { 0 };
	struct rewrite_result result;

	TRY_ALLOC(path);
	interrupt_leave_to_writer(request.input);
	TRY(rewrite_create_output(request.input, path, &output));
	TRY(rewrite(&request, &output, &result));
	TRY(output_file_publish(&output));
	notes_add(&invocation->notes, "wrote %" PRIu64 " samples (%" PRIu64 " bytes) to %s",
		  result.samples, result.size, output.path);
	return NULL;
}

static const struct option options[] = {
	TEXT('i', "input", "FILE", struct repair_settings, input,
	     "the recording (perf.data); it is not changed"),
	TEXT('o', "output", "FILE", struct repair_settings, output,
	     "the whole file to write (FILE.repaired)"),
	FLAG('f', "force", struct repair_settings, force,
	     "read a recording that belongs to someone else"),
	END_OF_OPTIONS,
};

const struct command command_repair = {
	.syntax = {
		.name = "repair",
		.usage = "[OPTIONS] [FILE]",
		.summary = "Make a file that perf reads out of a killed, cut or damaged recording",
		.examples = "  tacho repair -i perf.data -o whole.data\n",
		.options = options,
		.takes_operands = true,
	},
	.run = run,
};
