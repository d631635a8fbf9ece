/*
 * tacho kvm stat without a subcommand: `stat`, with the counters kept to guests or to their host.
 */
#include "cmd/kvm/stat.h"
#include "cmd/stat/options.h"
#include "os/kvm.h"

struct kvm_stat_count_settings {
	struct stat_settings stat;
	struct kvm_sides sides;
};

DEFINE_RELEASE(kvm_stat_count_settings, stat_settings, stat)

static MUST_USE struct error *keep_to_side(void *all_settings, struct notes *notes)
{
	struct kvm_stat_count_settings *settings = all_settings;
	struct stat_settings *stat = &settings->stat;
	enum kvm_side side;
	bool any = false;

	TRY(kvm_choose_side(settings->sides, &side));
	if (side == SIDE_BOTH)
		return NULL;
	vec_for_each(event, &stat->events.events) {
		if (!event_tells_guests_apart(&stat->events, event) ||
		    (event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST)))
			continue;
		event->modifiers |= side == SIDE_GUEST ? MODIFIER_GUEST : MODIFIER_HOST;
		event->attr.flags |= side == SIDE_GUEST ? ATTR_EXCLUDE_HOST : ATTR_EXCLUDE_GUEST;
		any = true;
	}
	if (any && side == SIDE_GUEST)
		notes_add(
			notes,
			"the processor's events are counted only inside guests%s\n--host adds the host. Other events count both.",
			kvm_is_loaded(stat->events.system) ? "" : ", and this machine has no KVM");
	return NULL;
}

const struct option kvm_stat_count_options[] = {
	GROUP(struct kvm_stat_count_settings, stat, stat_options),
	GROUP(struct kvm_stat_count_settings, sides, kvm_side_options),
	HELP("host", "count the processor's events in the host too"),
	HELP("guest", "and in guests (the default)"),
	HELP("no-guest", "with --host, only in the host"),
	END_OF_OPTIONS,
};

struct error *kvm_stat_count(struct invocation *invocation)
{
	SCOPED(kvm_stat_count_settings)
	settings = { .stat = stat_default_settings(invocation->system) };
	struct command command = command_stat;

	command.subcommands = invocation->command->subcommands;
	command.name = invocation->command->name;
	command.options = kvm_stat_count_options;
	settings.stat.amend_events = keep_to_side;
	return stat_run(&command, &settings, &settings.stat, invocation);
}
