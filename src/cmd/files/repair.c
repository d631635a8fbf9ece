/* tacho repair: copies what can be read of a damaged recording into a whole file. */
#include <inttypes.h>

#include "base/text.h"
#include "cmd/cli/interrupt.h"
#include "cmd/common/input.h"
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
	struct repair_settings settings = { 0 };

	TRY(parse_arguments(invocation, &settings));

	char **operands = invocation->arguments.words;
	if (operands[0] && (settings.input || operands[1]))
		return error_new(ERROR_USAGE, "repair takes one recording, after its options");

	const struct rewrite_request request = { .input = settings.input ?: operands[0] ?: "perf.data",
						 .force = settings.force,
						 .system = invocation->system,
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

#define S struct repair_settings
static const struct option options[] = {
	INPUT_OPTION(S, input, "perf.data; it is not changed"),
	TEXT('o', "output", "FILE", S, output, "the whole file to write (FILE.repaired)"),
	FORCE_OPTION(S, force),
	END_OF_OPTIONS,
};

const struct command command_repair = {
	.name = "repair",
	.usage = "[OPTIONS] [FILE]",
	.summary = "Make a file that perf reads out of a killed, cut or damaged recording",
	.examples = "  tacho repair -i perf.data -o whole.data\n",
	.options = options,
	.takes_operands = true,
	.run = run,
};
