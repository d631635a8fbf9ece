/* tacho inject: copies a recording, with generated code, build-ids or other changes. */
#include <sys/stat.h>

#include "base/text.h"
#include "cmd/cli/interrupt.h"
#include "cmd/common/input.h"
#include "cmd/files/build_ids.h"
#include "record/inject/passes.h"

struct inject_settings {
	const char *input, *output, *vmlinux;
	bool jit, force, verbose, no_command_lines, sched_stat, convert_callchain, aslr;
	bool hit_ids, all_ids, hit_ids_in_mappings, all_ids_in_mappings;
	struct textset known_lines;
	struct build_id_wishes build_ids;
};

static void inject_settings_release(struct inject_settings *settings)
{
	textset_release(&settings->known_lines);
	vec_release(&settings->build_ids.known);
}

static MUST_USE struct error *gather_wishes(struct inject_settings *settings)
{
	struct build_id_wishes *wishes = &settings->build_ids;
	AUTO(elf_file) *kernel = NULL;
	struct known_build_id known;

	wishes->of_all = settings->all_ids || settings->all_ids_in_mappings;
	wishes->in_mappings = settings->hit_ids_in_mappings || settings->all_ids_in_mappings;
	vec_for_each(line, &settings->known_lines.texts) {
		TRY(read_build_id_line(line->text, &known.id, &known.path));
		TRY(refuse_if(!*known.path, "--known-build-ids needs a path after each build-id"));
		TRY_ALLOC(vec_push(&wishes->known, known));
	}
	if (!settings->vmlinux)
		return NULL;
	TRY(open_identifiable(settings->vmlinux, &kernel));
	TRY_ALLOC(vec_push(
		&wishes->known,
		(struct known_build_id){ "[kernel.kallsyms]", elf_file_facts(kernel)->build_id }));
	return NULL;
}

static bool can_be_read_twice(const char *path)
{
	struct stat status;

	/* A path that leads nowhere gets its error from the reader. */
	return !text_equal(path, "-") &&
	       (stat(path, &status) < 0 || S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

static MUST_USE struct error *copy_plainly(const struct pass *pass)
{
	return pass_copy(pass, NULL);
}

static MUST_USE struct error *add_generated_code(const struct pass *pass)
{
	SCOPED(jit_injection) injection = { 0 };
	struct pass copy = *pass;
	struct rewrite_request *request = &copy.request;

	TRY(jit_injection_load(&injection, request->input, request->force, request->notes));
	request->injection = &injection;
	if (pass->verbose)
		notes_add(request->notes, "added %zu pieces of code from %zu dumps",
			  injection.mappings.count, injection.dumps.count);
	return copy_plainly(&copy);
}

static MUST_USE struct error *run_pass(pass_runner *runner, struct pass pass,
				       struct invocation *invocation)
{
	struct pipeline_options options = {
		.path = pass.request.input,
		.stream = { .off_cpu = OFF_CPU_RAW, .force = pass.request.force, .ordered = true },
		.jobs = 1,
	};
	AUTO(pipeline) *pipeline = NULL;

	if (runner != copy_plainly && runner != add_generated_code)
		TRY(input_open(&options, invocation, &pipeline));
	pass.pipeline = pipeline;
	return runner(&pass);
}

enum { MOST_PASSES = 6 };

static size_t choose_passes(const struct inject_settings *settings, pass_runner **passes)
{
	const struct build_id_wishes *ids = &settings->build_ids;
	pass_runner *const wanted[MOST_PASSES - 1] = {
		settings->jit ? add_generated_code : NULL,
		settings->convert_callchain || settings->aslr ? chain_pass_run : NULL,
		settings->sched_stat ? sleep_pass_run : NULL,
		settings->hit_ids || ids->of_all || ids->in_mappings || ids->known.count
			? build_id_pass_run
			: NULL,
		settings->aslr ? address_pass_run : NULL,
	};
	size_t count = 0;

	/* A pipe is saved first. Dumps, too, are whole only when the recording has ended. */
	if (!can_be_read_twice(settings->input))
		passes[count++] = copy_plainly;
	for (size_t i = 0; i < COUNT_OF(wanted); i++)
		if (wanted[i])
			passes[count++] = wanted[i];
	if (!count)
		passes[count++] = copy_plainly;
	return count;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(inject_settings) settings = { .input = "-", .output = "-" };
	SCOPED(output_file) output = { 0 };
	SCOPED(output_file) odd = { 0 };
	SCOPED(output_file) even = { 0 };
	pass_runner *passes[MOST_PASSES];

	TRY(parse_arguments(invocation, &settings));
	TRY(gather_wishes(&settings));

	struct pass pass = { .request = { .input = settings.input,
					  .force = settings.force,
					  .no_command_lines = settings.no_command_lines,
					  .system = invocation->system,
					  .notes = &invocation->notes,
					  .progress = invocation->terminal->progress },
			     .build_ids = &settings.build_ids,
			     .verbose = settings.verbose };
	interrupt_leave_to_writer(settings.input);
	TRY(rewrite_create_output(settings.input, settings.output, &output));
	for (size_t count = choose_passes(&settings, passes), i = 0; i < count; i++) {
		struct output_file *scratch = i % 2 ? &odd : &even;

		output_file_release(scratch);
		if (i + 1 < count)
			TRY(output_file_create_scratch(scratch));
		pass.output = i + 1 < count ? scratch : &output;
		TRY(run_pass(passes[i], pass, invocation));
		pass.request.input = scratch->path;
	}
	TRY(output_file_publish(&output));
	output_file_explain(&output, &invocation->notes);
	return NULL;
}

#define FOR_TRACES "It serves hardware traces, which tacho does not decode. Use perf for those."
#define S struct inject_settings
static const struct option change_options[] = {
	FLAG('b', "build-ids", S, hit_ids, "list the build-ids of the objects that were hit"),
	FLAG(0, "buildid-all", S, all_ids, "and of all others"),
	FLAG('B', "mmap2-buildids", S, hit_ids_in_mappings,
	     "as -b, and put them in the mappings; drop those not hit"),
	FLAG(0, "mmap2-buildid-all", S, all_ids_in_mappings, "put build-ids in all mappings"),
	CALL(0, "known-build-ids", "'ID PATH',...", S, known_lines, parse_names,
	     "as -b, with these ids for these paths;\nfile://PATH stands for the output of buildid-list"),
	TEXT('k', "vmlinux", "FILE", S, vmlinux, "as -b, with the kernel's id from this image"),
	ALWAYS_SO(0, "ignore-vmlinux", "look for no other image (none is)"),
	FLAG('s', "sched-stat", S, sched_stat,
	     "give each sched_switch the length of the wait that follows"),
	FLAG(0, "convert-callchain", S, convert_callchain,
	     "unwind copies of the stack, and keep only the call chains"),
	NO_NEED(0, "unwind-style", "STYLE", "tacho has one unwinder, for any style"),
	FLAG(0, "aslr", S, aslr, "hide where code and data were in memory"),
	REFUSED(0, "itrace", FOR_TRACES),
	REFUSED(0, "strip", FOR_TRACES),
	REFUSED(0, "vm-time-correlation", FOR_TRACES),
	REFUSED(0, "guest-data", FOR_TRACES),
	REFUSED(0, "guestmount", FOR_TRACES),
	REFUSED(0, "kallsyms", FOR_TRACES),
	UNABBREVIATED("vmlinux"),
	UNABBREVIATED("vm-time-correlation"),
	UNABBREVIATED("ignore-vmlinux"),
	UNABBREVIATED("itrace"),
	END_OF_OPTIONS,
};

static const struct option options[] = {
	FLAG('j', "jit", S, jit, "add the code in the recording's jitdump files"),
	INPUT_OPTION(S, input, "standard input"),
	TEXT('o', "output", "FILE", S, output, "where to write (standard output)"),
	INCLUDE(change_options),
	FLAG(0, "no-command-lines", S, no_command_lines,
	     "leave out all command lines, which can hold secrets"),
	UNABBREVIATED("no-command-lines"),
	FORCE_OPTION(S, force),
	FLAG('v', "verbose", S, verbose, "say how much was changed"),
	END_OF_OPTIONS,
};

const struct command command_inject = {
	.name = "inject",
	.usage = "[OPTIONS]",
	.summary = "Copy a recording, adding generated code, build-ids or call chains",
	.examples = "  tacho inject --jit -i perf.data -o perf.jit.data\n"
		    "  tacho inject -b -i perf.data -o ids.data\n"
		    "  tacho inject --convert-callchain -i perf.data -o small.data\n",
	.options = options,
	.run = run,
};
