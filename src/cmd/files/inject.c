/* tacho inject: copies a recording, and adds the code in its jitdump files. */
#include <sys/stat.h>

#include "base/text.h"
#include "cmd/cli/interrupt.h"
#include "cmd/common/input.h"
#include "os/system.h"
#include "record/rewrite/rewrite.h"

struct inject_settings {
	const char *input, *output;
	bool jit, force, verbose, no_command_lines;
};

static bool can_be_read_twice(const char *path)
{
	struct stat status;

	/* A path that leads nowhere gets its error from the reader. */
	return !text_equal(path, "-") &&
	       (stat(path, &status) < 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

/* The dumps are whole only when the recording has ended, so a pipe is saved first. */
static MUST_USE struct error *save_input(struct rewrite_request *request, struct output_file *saved)
{
	struct rewrite_result result;

	TRY(output_file_create_scratch(saved));
	TRY(rewrite(request, saved, &result));
	request->input = saved->path;
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct inject_settings settings = { .input = "-", .output = "-" };

	TRY(parse_arguments(invocation, &settings));

	struct rewrite_request request = { .input = settings.input,
					   .force = settings.force,
					   .no_command_lines = settings.no_command_lines,
					   .system = invocation->system,
					   .notes = &invocation->notes,
					   .progress = invocation->terminal->progress };
	SCOPED(output_file) output = { 0 };
	SCOPED(output_file) saved = { 0 };
	SCOPED(jit_injection) injection = { 0 };
	struct rewrite_result result;

	interrupt_leave_to_writer(request.input);
	TRY(rewrite_create_output(settings.input, settings.output, &output));
	if (settings.jit) {
		if (!can_be_read_twice(request.input))
			TRY(save_input(&request, &saved));
		TRY(jit_injection_load(&injection, request.input, request.force, request.notes));
		request.injection = &injection;
	}
	TRY(rewrite(&request, &output, &result));
	if (settings.verbose)
		notes_add(&invocation->notes, "added %zu pieces of code from %zu dumps",
			  injection.mappings.count, injection.dumps.count);
	TRY(output_file_publish(&output));
	output_file_explain(&output, &invocation->notes);
	return NULL;
}

#define S struct inject_settings
static const struct option options[] = {
	FLAG('j', "jit", S, jit, "add the code in the recording's jitdump files"),
	INPUT_OPTION(S, input, "standard input"),
	TEXT('o', "output", "FILE", S, output, "where to write (standard output)"),
	FLAG(0, "no-command-lines", S, no_command_lines,
	     "leave out all command lines, which can hold secrets"),
	UNABBREVIATED("no-command-lines"),
	FORCE_OPTION(S, force),
	FLAG('v', "verbose", S, verbose, "say how much was added"),
	END_OF_OPTIONS,
};

const struct command command_inject = {
	.name = "inject",
	.usage = "[OPTIONS]",
	.summary = "Copy a recording, adding generated code in the form that perf needs",
	.examples = "  tacho inject --jit -i perf.data -o perf.jit.data\n",
	.options = options,
	.not_built = "-b --build-ids -B --mmap2-buildids -k --vmlinux -s --sched-stat --aslr "
		     "--buildid-all --convert-callchain --guest-data --guestmount "
		     "--ignore-vmlinux --itrace --kallsyms --known-build-ids "
		     "--mmap2-buildid-all --strip --unwind-style --vm-time-correlation",
	.run = run,
};
