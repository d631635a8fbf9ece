/*
 * What the subcommands of `kvm` share. Each is one of the usual commands, with the options that
 * choose between guests and their host. The functions keep no state, and are for the main thread.
 */
#pragma once

#include "cmd/record/request.h"
#include "cmd/report/request.h"

/* As in perf, the guest is chosen unless --no-guest says otherwise. */
struct kvm_sides {
	bool host;
	enum choice guest;
};

/* For a field of that type. */
extern const struct option kvm_side_options[];

MUST_USE struct error *kvm_choose_side(struct kvm_sides sides, enum kvm_side *out);
/* perf.data.guest, perf.data.host, or for both perf.data.kvm. */
const char *kvm_default_path(enum kvm_side side);

/* Fails without KVM. Adds a note if the target, where it runs already, has no guest. */
MUST_USE struct error *kvm_check_target(const struct system *system,
					const struct target_request *request, struct notes *notes);
/* Adds a note if the file shows no guest at work. */
void kvm_check_recording(const char *path, bool exits, struct notes *notes);
/* The settings of `kvm record` and `kvm stat record`. */
struct kvm_recording {
	struct kvm_sides sides;
	struct record_request record;
};

DEFINE_RELEASE(kvm_recording, record_request, record)
extern const struct option kvm_recording_options[];

/* Records into perf's default file, and then looks whether a guest ran. */
MUST_USE struct error *kvm_record(struct record_request *request, enum kvm_side side, bool exits,
				  struct invocation *invocation);

extern const struct command command_kvm_record, command_kvm_report, command_kvm_top,
	command_kvm_diff, command_kvm_buildid_list;
extern const struct command command_kvm_stat, command_kvm_stat_record, command_kvm_stat_report,
	command_kvm_stat_live;

/* What may stand before a subcommand's name. */
extern const struct option kvm_prefix_options[];
