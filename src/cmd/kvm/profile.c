/* kvm record, report, top, diff and buildid-list: the usual commands, for guests or their host. */
#include "cmd/diff/request.h"
#include "cmd/kvm/kvm.h"
#include "cmd/top/top.h"

struct recording_settings {
	struct kvm_sides sides;
	struct record_request record;
};

static void recording_settings_release(struct recording_settings *settings)
{
	record_request_release(&settings->record);
}

static MUST_USE struct error *run_record(struct invocation *invocation)
{
	const struct system system = system_here(invocation->tracefs);
	SCOPED(recording_settings) settings = { .record = record_request_default(&system) };
	struct record_settings *chosen = &settings.record.settings;
	char **operands;

	TRY(command_parse(&command_kvm_record, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	TRY(kvm_choose_side(settings.sides, &chosen->sampling.side));
	TRY(kvm_check_target(&system, &chosen->target, &invocation->notes));
	return kvm_record(&settings.record, chosen->sampling.side, false, invocation, operands);
}

const struct command command_kvm_record = {
	.syntax = {
		.name = "kvm record",
		.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
		.summary = "Sample guests from their host",
		.examples = "  tacho kvm --guestkallsyms guest.kallsyms record -p 1234 --duration 10s\n"
			    "  tacho kvm --host --guestmount /mnt/guests record -a --duration 10s\n",
		.options = (const struct option[]){
			TABLE(struct recording_settings, sides, kvm_side_options),
			TABLE(struct recording_settings, record.settings.guest, guest_options),
			TABLE(struct recording_settings, record, record_request_options),
			END_OF_OPTIONS,
		},
		.not_built = record_request_not_built,
		.takes_operands = true,
	},
	.run = run_record,
};

static MUST_USE struct error *read_sides(struct kvm_sides sides, struct pipeline_options *input)
{
	input->names.guest.expected = true;
	return kvm_choose_side(sides, &input->filter.side);
}

struct report_settings {
	struct kvm_sides sides;
	struct report_request report;
};

static void report_settings_release(struct report_settings *settings)
{
	report_request_release(&settings->report);
}

static MUST_USE struct error *run_report(struct invocation *invocation)
{
	SCOPED(report_settings) settings = { .report = report_request_default() };
	struct pipeline_options *input = &settings.report.input;
	char **operands;

	TRY(command_parse(&command_kvm_report, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	TRY(read_sides(settings.sides, input));
	if (!input->path)
		input->path = kvm_default_path(input->filter.side);
	if (input->filter.side != SIDE_HOST)
		kvm_check_recording(input->path, false, &invocation->notes);
	return report_request_run(&settings.report, invocation);
}

const struct command command_kvm_report = {
	.syntax = {
		.name = "kvm report",
		.usage = "[OPTION...]",
		.summary = "Show where guests spent their time",
		.examples = "  tacho kvm --guestkallsyms guest.kallsyms report\n"
			    "  tacho kvm --host --guest report -s dso\n",
		.options = (const struct option[]){
			TABLE(struct report_settings, sides, kvm_side_options),
			TABLE(struct report_settings, report, report_request_options),
			END_OF_OPTIONS,
		},
		.not_built = report_not_built,
	},
	.run = run_report,
};

struct top_settings {
	struct kvm_sides sides;
	struct top_request top;
};

static void top_settings_release(struct top_settings *settings)
{
	top_request_release(&settings->top);
}

static MUST_USE struct error *run_top(struct invocation *invocation)
{
	const struct system system = system_here(invocation->tracefs);
	SCOPED(top_settings) settings = { .top = top_request_default(&system) };
	struct top_request *top = &settings.top;
	struct target_request target;
	char **operands;

	TRY(command_parse(&command_kvm_top, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	TRY(read_sides(settings.sides, &top->report.input));
	top->settings.sampling.side = top->report.input.filter.side;
	target = top->settings.target;
	target.all_cpus |= !target_requested(&target);
	TRY(kvm_check_target(&system, &target, &invocation->notes));
	return top_request_run(top, invocation);
}

const struct command command_kvm_top = {
	.syntax = {
		.name = "kvm top",
		.usage = "[OPTION...]",
		.summary = "Show the hottest functions of running guests",
		.examples = "  tacho kvm --guestkallsyms guest.kallsyms top -p 1234\n"
			    "  tacho kvm --host --guestmount /mnt/guests top\n",
		.options = (const struct option[]){
			TABLE(struct top_settings, sides, kvm_side_options),
			TABLE(struct top_settings, top.report.input.names.guest, guest_options),
			TABLE(struct top_settings, top, top_request_options),
			END_OF_OPTIONS,
		},
		.not_built = top_not_built,
	},
	.run = run_top,
};

/* The request comes first: its address is that of all the settings. */
struct diff_settings {
	struct diff_request diff;
	struct kvm_sides sides;
};

static void diff_settings_release(struct diff_settings *settings)
{
	diff_request_release(&settings->diff);
}

static MUST_USE struct error *complete_diff(struct diff_request *request)
{
	struct kvm_sides sides = ((struct diff_settings *)request)->sides;

	/* The default files are one of each side. */
	sides.host |= sides.guest == CHOICE_DEFAULT;
	return read_sides(sides, &request->input);
}

static MUST_USE struct error *run_diff(struct invocation *invocation)
{
	SCOPED(diff_settings) settings = { diff_request_default() };

	settings.diff.default_paths[0] = kvm_default_path(SIDE_HOST);
	settings.diff.default_paths[1] = kvm_default_path(SIDE_GUEST);
	settings.diff.complete = complete_diff;
	return diff_request_run(&command_kvm_diff, &settings.diff, invocation);
}

const struct command command_kvm_diff = {
	.syntax = {
		.name = "kvm diff",
		.usage = "[OPTION...] [OLD NEW]",
		.summary = "Compare recordings of guests",
		.examples = "  tacho kvm diff                    perf.data.host against perf.data.guest\n"
			    "  tacho kvm --guest diff before.data after.data\n",
		.options = (const struct option[]){
			TABLE(struct diff_settings, sides, kvm_side_options),
			TABLE(struct diff_settings, diff, diff_request_options),
			END_OF_OPTIONS,
		},
		.not_built = diff_not_built,
		.takes_operands = true,
	},
	.run = run_diff,
};

struct listing_settings {
	struct kvm_prefix kvm;
	bool with_hits, force;
};

static MUST_USE struct error *run_buildid_list(struct invocation *invocation)
{
	struct listing_settings settings = { 0 };
	enum kvm_side side;
	char **operands;

	TRY(command_parse(&command_kvm_buildid_list, invocation, &settings, &operands));
	if (!operands)
		return NULL;
	TRY(kvm_choose_side(settings.kvm.sides, &side));

	const char *words[] = { "--input",
				settings.kvm.input ?: kvm_default_path(side),
				settings.with_hits ? "--with-hits" : "--no-with-hits",
				settings.force ? "--force" : "--no-force",
				settings.kvm.verbose ? "--verbose" : "--no-verbose",
				NULL };
	invocation->arguments = (char **)words;

	struct error *error = command_buildid_list.run(invocation);
	invocation->arguments = NULL;
	return error;
}

#define S struct listing_settings
const struct command command_kvm_buildid_list = {
	.syntax = {
		.name = "kvm buildid-list",
		.usage = "[OPTION...]",
		.summary = "List the build-ids in a recording of guests",
		.examples = "  tacho kvm --host buildid-list --with-hits\n",
		.options = (const struct option[]){
			TABLE(S, kvm.sides, kvm_side_options),
			/* perf's users repeat these with every subcommand. The file has what they gave. */
			TABLE(S, kvm.guest, guest_options),
			TEXT('i', "input", "FILE", S, kvm.input, "the recording"),
			FLAG('H', "with-hits", S, with_hits, "only objects in which samples fell"),
			FLAG('f', "force", S, force, "read a recording that belongs to someone else"),
			FLAG('v', "verbose", S, kvm.verbose, "also say how many there are"),
			END_OF_OPTIONS,
		},
	},
	.run = run_buildid_list,
};
