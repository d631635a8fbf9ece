/* tacho kvm: hands on to a subcommand, and looks for KVM and guests on their behalf. */
#include "cmd/kvm/kvm.h"

#include <sys/stat.h>

#include "analysis/kvm/guest_signs.h"
#include "base/text.h"
#include "cmd/common/input.h"
#include "os/kvm.h"

const struct option kvm_side_options[] = {
	FLAG(0, "host", struct kvm_sides, host, "the host too; the file is perf.data.kvm"),
	TRISTATE(0, "guest", struct kvm_sides, guest,
		 "the guests (the default); the file is perf.data.guest",
		 "with --host, only the host; the file is perf.data.host"),
	END_OF_OPTIONS,
};

struct error *kvm_choose_side(struct kvm_sides sides, enum kvm_side *out)
{
	bool no_guest = sides.guest == CHOICE_NO;

	*out = no_guest ? SIDE_HOST : sides.host ? SIDE_BOTH : SIDE_GUEST;
	return no_guest && !sides.host ? error_new(ERROR_USAGE, "--no-guest needs --host") : NULL;
}

const char *kvm_default_path(enum kvm_side side)
{
	return side == SIDE_BOTH   ? "perf.data.kvm"
	       : side == SIDE_HOST ? "perf.data.host"
				   : "perf.data.guest";
}

struct error *kvm_check_target(const struct system *system, const struct target_request *request,
			       struct notes *notes)
{
	SCOPED(target) target = { 0 };

	if (!kvm_is_loaded(system))
		return error_new(
			ERROR_UNSUPPORTED,
			"this machine has no KVM, so it runs no guest\n"
			"Run this on the host of the guests. If this is the host, load kvm_intel or kvm_amd;\n"
			"if that fails, turn virtualisation on in the firmware.");
	TRY(target_resolve(system, request, &target));
	if (target.kind == TARGET_CPUS)
		TRY(process_list_all(system, &target.threads));
	if (target.kind != TARGET_COMMAND &&
	    kvm_look_for_guest(system, &target.threads) == GUEST_ABSENT)
		notes_add(notes, "%s\nOne that starts later will be seen.",
			  target.kind == TARGET_CPUS
				  ? "no guest is running"
				  : "no guest is running in the chosen processes");
	return NULL;
}

void kvm_check_recording(const char *path, bool exits, struct notes *notes)
{
	struct stat status;
	bool shown = true;

	if (text_equal(path, "-") || stat(path, &status) != 0 || !S_ISREG(status.st_mode))
		return;

	AUTO(error) *error = recording_shows_guest(path, exits, &shown);
	if (!error && !shown)
		notes_add(
			notes,
			"%s shows no guest running\n"
			"Record the VMM (-p PID) or the whole host (-a), while a guest has work to do.",
			path);
}

const struct option kvm_recording_options[] = {
	GROUP(struct kvm_recording, sides, kvm_side_options),
	GROUP(struct kvm_recording, record.settings.guest, guest_options),
	GROUP(struct kvm_recording, record, record_request_options),
	ALWAYS_SO(0, "guest-code", NULL), /* the VMM's maps are recorded anyway */
	UNABBREVIATED("guest-code"),
	END_OF_OPTIONS,
};

struct error *kvm_record(struct record_request *request, enum kvm_side side, bool exits,
			 struct invocation *invocation)
{
	struct record_settings *settings = &request->settings;

	if (!settings->output)
		settings->output = kvm_default_path(side);
	TRY(record_request_run(request, invocation));
	if ((exits || side != SIDE_HOST) && !request->dry_run && !request->quiet &&
	    !dates_files(settings))
		kvm_check_recording(settings->output, exits, &invocation->notes);
	return NULL;
}

const struct option kvm_prefix_options[] = {
	INCLUDE(kvm_side_options),
	INCLUDE(guest_options),
	FOR_SUBCOMMAND('i', "input", "FILE", "the recording to read"),
	FOR_SUBCOMMAND('o', "output", "FILE", "the recording to write"),
	FOR_SUBCOMMAND('v', "verbose", NULL, "say more"),
	FOR_SUBCOMMAND(0, "guest-code", NULL, "a guest runs its VMM's own code"),
	UNABBREVIATED("guest-code"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	TRY(parse_arguments(invocation, NULL));

	char **operands = invocation->arguments.words;
	bool records = command_abbreviated(operands[0], "record") ||
		       (operands[0] && command_abbreviated(operands[1], "record"));
	vec_for_each(held, &invocation->arguments.held)
		if (records && held->name && text_equal(held->name, "input"))
			return error_new(ERROR_USAGE, "a recording is written to -o FILE, not -i");
	return subcommand_run(invocation, "stat, top, record, report, diff or buildid-list");
}

const struct command command_kvm = {
	.name = "kvm",
	.usage = "[OPTION...] stat|top|record|report|diff|buildid-list [OPTION...]",
	.summary = "Profile KVM guests, and what their hypervisor costs",
	.examples = "  tacho kvm stat record -p 1234 --duration 10s\n"
		    "  tacho kvm stat report\n"
		    "  tacho kvm --guestkallsyms guest.kallsyms record -p 1234 --duration 10s\n"
		    "  tacho kvm report\n",
	.options = kvm_prefix_options,
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_kvm_stat, &command_kvm_top,
							&command_kvm_record, &command_kvm_report,
							&command_kvm_diff,
							&command_kvm_buildid_list, NULL },
};
