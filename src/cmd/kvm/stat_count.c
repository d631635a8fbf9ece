#include "cmd/kvm/stat_count.h"
#include "cmd/stat/options.h"
#include "os/kvm.h"

/* stat's come first: their address is that of all the settings. */
struct kvm_stat_count_settings {
	struct stat_settings stat;
	bool host, guest;
};

static void kvm_stat_count_settings_release(struct kvm_stat_count_settings *settings)
{
	stat_settings_release(&settings->stat);
}

static MUST_USE struct error *keep_to_side(struct stat_settings *stat, struct notes *notes)
{
	const struct kvm_stat_count_settings *settings =
		(const struct kvm_stat_count_settings *)stat;
	bool any = false;

	if (settings->host == settings->guest)
		return settings->host ? NULL : error_new(ERROR_USAGE, "--no-guest needs --host");
	vec_for_each(event, &stat->events.events) {
		if (!event_tells_guests_apart(&stat->events, event) ||
		    (event->modifiers & (MODIFIER_GUEST | MODIFIER_HOST)))
			continue;
		event->modifiers |= settings->guest ? MODIFIER_GUEST : MODIFIER_HOST;
		event->attr.flags |= settings->guest ? ATTR_EXCLUDE_HOST : ATTR_EXCLUDE_GUEST;
		any = true;
	}
	if (any && settings->guest)
		notes_add(
			notes,
			"the processor's events are counted only inside guests%s\n--host adds the host. Other events count both.",
			kvm_is_loaded(stat->events.system) ? "" : ", and this machine has no KVM");
	return NULL;
}

struct error *kvm_stat_count(const struct command *self, struct invocation *invocation)
{
	const struct system system = system_here(invocation->tracefs);
	const struct option options[] = {
		TABLE(struct kvm_stat_count_settings, stat, stat_options),
		FLAG(0, "host", struct kvm_stat_count_settings, host,
		     "count the processor's events in the host too"),
		FLAG(0, "guest", struct kvm_stat_count_settings, guest,
		     "and in guests (the default)"),
		END_OF_OPTIONS,
	};
	SCOPED(kvm_stat_count_settings)
	settings = { .stat = stat_default_settings(&system), .guest = true };
	struct command command = command_stat;

	command.syntax.name = self->syntax.name;
	command.syntax.options = options;
	command.subcommands = self->subcommands;
	settings.stat.amend_events = keep_to_side;
	return stat_run(&command, &settings.stat, invocation);
}
