/* kvm record, report, top, diff and buildid-list: the usual commands, for guests or their host. */
#include "cmd/diff/request.h"
#include "cmd/files/build_ids.h"
#include "cmd/kvm/kvm.h"
#include "cmd/top/top.h"

static MUST_USE struct error *run_record(struct invocation *invocation)
{
	SCOPED(kvm_recording)
	settings = { .record = record_request_default(invocation->system) };
	struct record_settings *chosen = &settings.record.settings;

	TRY(parse_arguments(invocation, &settings));
	TRY(kvm_choose_side(settings.sides, &chosen->sampling.side));
	chosen->sampling.wants_guests = chosen->sampling.side != SIDE_HOST;
	TRY(kvm_check_target(invocation->system, &chosen->target, &invocation->notes));
	return kvm_record(&settings.record, chosen->sampling.side, false, invocation);
}

const struct command command_kvm_record = {
	.name = "kvm record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Sample guests from their host",
	.examples = "  tacho kvm --guestkallsyms guest.kallsyms record -p 1234 --duration 10s\n"
		    "  tacho kvm --host --guestmount /mnt/guests record -a --duration 10s\n",
	.options = kvm_recording_options,
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run_record,
};

static MUST_USE struct error *read_sides(struct kvm_sides sides, struct pipeline_options *input)
{
	input->symbols.guest.expected = true;
	return kvm_choose_side(sides, &input->filter.side);
}

struct report_settings {
	struct kvm_sides sides;
	struct report_request report;
};

DEFINE_RELEASE(report_settings, report_request, report)

static MUST_USE struct error *run_report(struct invocation *invocation)
{
	SCOPED(report_settings) settings = { .report.profile = profile_request_default() };
	struct pipeline_options *input = &settings.report.profile.input;

	TRY(parse_arguments(invocation, &settings));
	TRY(read_sides(settings.sides, input));
	if (!input->path)
		input->path = kvm_default_path(input->filter.side);
	if (input->filter.side != SIDE_HOST)
		kvm_check_recording(input->path, false, &invocation->notes);
	return report_request_run(&settings.report, invocation);
}

const struct command command_kvm_report = {
	.name = "kvm report",
	.usage = "[OPTION...]",
	.summary = "Show where guests spent their time",
	.examples = "  tacho kvm --guestkallsyms guest.kallsyms report\n"
		    "  tacho kvm --host --guest report -s dso\n",
	.options =
		(const struct option[]){
			GROUP(struct report_settings, sides, kvm_side_options),
			GROUP(struct report_settings, report, report_request_options),
			END_OF_OPTIONS,
		},
	.not_built = report_not_built,
	.run = run_report,
};

struct top_settings {
	struct kvm_sides sides;
	struct top_request top;
};

DEFINE_RELEASE(top_settings, top_request, top)

static MUST_USE struct error *run_top(struct invocation *invocation)
{
	SCOPED(top_settings) settings = { .top = top_request_default(invocation->system) };
	struct top_request *top = &settings.top;

	TRY(parse_arguments(invocation, &settings));
	TRY(read_sides(settings.sides, &top->profile.input));
	top->settings.sampling.side = top->profile.input.filter.side;
	top->settings.sampling.wants_guests = top->settings.sampling.side != SIDE_HOST;

	struct target_request target = top->settings.target;
	target.all_cpus |= !target_requested(&target);
	TRY(kvm_check_target(invocation->system, &target, &invocation->notes));
	return top_request_run(top, invocation);
}

const struct command command_kvm_top = {
	.name = "kvm top",
	.usage = "[OPTION...]",
	.summary = "Show the hottest functions of running guests",
	.examples = "  tacho kvm --guestkallsyms guest.kallsyms top -p 1234\n"
		    "  tacho kvm --host --guestmount /mnt/guests top\n",
	.options =
		(const struct option[]){
			GROUP(struct top_settings, sides, kvm_side_options),
			GROUP(struct top_settings, top.profile.input.symbols.guest, guest_options),
			GUEST_CODE_OPTION(struct top_settings, top.profile.input.guest_code),
			GROUP(struct top_settings, top, top_request_options),
			END_OF_OPTIONS,
		},
	.not_built = top_not_built,
	.run = run_top,
};

struct diff_settings {
	struct diff_request diff;
	struct kvm_sides sides;
};

DEFINE_RELEASE(diff_settings, diff_request, diff)

static MUST_USE struct error *run_diff(struct invocation *invocation)
{
	SCOPED(diff_settings) settings = { .diff = diff_request_default() };

	settings.diff.default_paths[0] = kvm_default_path(SIDE_HOST);
	settings.diff.default_paths[1] = kvm_default_path(SIDE_GUEST);
	TRY(parse_arguments(invocation, &settings));
	/* The default files are one of each side. */
	settings.sides.host |= settings.sides.guest == CHOICE_DEFAULT;
	TRY(read_sides(settings.sides, &settings.diff.input));
	return diff_request_run(&settings.diff, invocation);
}

const struct command command_kvm_diff = {
	.name = "kvm diff",
	.usage = "[OPTION...] [OLD NEW]",
	.summary = "Compare recordings of guests",
	.examples = "  tacho kvm diff                    perf.data.host against perf.data.guest\n"
		    "  tacho kvm --guest diff before.data after.data\n",
	.options =
		(const struct option[]){
			GROUP(struct diff_settings, sides, kvm_side_options),
			GROUP(struct diff_settings, diff, diff_request_options),
			END_OF_OPTIONS,
		},
	.not_built = diff_not_built,
	.run = run_diff,
};

struct listing_settings {
	struct kvm_sides sides;
	struct guest_files unused;
	struct buildid_list_settings list;
};

static MUST_USE struct error *run_buildid_list(struct invocation *invocation)
{
	struct listing_settings settings = { 0 };
	enum kvm_side side;

	TRY(parse_arguments(invocation, &settings));
	TRY(kvm_choose_side(settings.sides, &side));
	if (!settings.list.input)
		settings.list.input = kvm_default_path(side);
	return buildid_list_run(&settings.list, invocation);
}

#define S struct listing_settings
const struct command command_kvm_buildid_list = {
	.name = "kvm buildid-list",
	.usage = "[OPTION...]",
	.summary = "List the build-ids in a recording of guests",
	.examples = "  tacho kvm --host buildid-list --with-hits\n",
	.options =
		(const struct option[]){
			GROUP(S, sides, kvm_side_options),
			/* perf's users repeat these with every subcommand. The file has what they
			   gave. */
			GROUP(S, unused, guest_options),
			GROUP(S, list, buildid_list_options),
			HELP("input", "the recording (default: perf.data.guest)"),
			WITHOUT("kernel"),
			WITHOUT("kernel-maps"),
			END_OF_OPTIONS,
		},
	.run = run_buildid_list,
};
