/* tacho check: tells a script whether a feature is there. */
#include "base/text.h"
#include "cmd/cli/command.h"
#include "cmd/machine/features.h"

struct check_settings {
	bool quiet;
	const char *names;
};

static MUST_USE struct error *take_names(void *all, const char *names)
{
	struct check_settings *settings = all;

	TRY(refuse_if(settings->names, "put commas between the features, and no spaces"));
	settings->names = names;
	return NULL;
}

static MUST_USE struct error *run_feature(struct invocation *invocation)
{
	struct check_settings settings = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(!settings.names, "check feature needs a feature's name\n"
				       "'tacho version --build-options' lists them."));

	AUTO_FREE char *names = strdup(settings.names);
	TRY_ALLOC(names);
	for (char *rest = names, *name; (name = strsep(&rest, ","));) {
		const struct build_feature *feature = build_feature_named(name);

		if (feature)
			buffer_printf(&out, "%22s: [ %s ]  # %s\n", feature->name,
				      build_feature_is_on(feature) ? "on " : "OFF", feature->macro);
		else if (!settings.quiet)
			say("Unknown feature '%s'\n'tacho version --build-options' lists them.",
			    name);
		if (!feature || !build_feature_is_on(feature))
			invocation->status = STATUS_FAILED;
	}
	return settings.quiet ? NULL : print(&out);
}

#define QUIET_HELP "print nothing; the exit status tells"

static const struct command command_check_feature = {
	.name = "check feature",
	.usage = "[-q] FEATURE,...",
	.summary = "Exit with 0 if all of these features are there",
	.examples = "  tacho check feature zstd,libtraceevent\n",
	.options = (const struct option[]){ FLAG('q', "quiet", struct check_settings, quiet,
						 QUIET_HELP),
					    EACH_OPERAND(take_names), END_OF_OPTIONS },
	.run = run_feature,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	TRY(parse_arguments(invocation, NULL));
	return subcommand_run(invocation, "feature");
}

const struct command command_check = {
	.name = "check",
	.usage = "[-q] feature FEATURE,...",
	.summary = "Tell a script whether a feature is there",
	.examples = "  tacho check feature zstd\n",
	.options = (const struct option[]){ FOR_SUBCOMMAND('q', "quiet", NULL, QUIET_HELP),
					    END_OF_OPTIONS },
	.takes_operands = true,
	.run = run,
	.subcommands = (const struct command *const[]){ &command_check_feature, NULL },
};
