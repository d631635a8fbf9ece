/* tacho doctor: what works on this machine, what does not, and why. */
#include "view/machine/doctor.h"
#include "cmd/cli/command.h"

struct doctor_settings {
	bool json;
};

static const struct option options[] = {
	FLAG('j', "json", struct doctor_settings, json, "print JSON"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct doctor_settings settings = { 0 };
	SCOPED(buffer) out = { 0 };
	struct checkup checkup;

	TRY(parse_arguments(invocation, &settings));
	checkup_run(invocation->system, &checkup);
	if (settings.json)
		doctor_json(&checkup, &out);
	else
		doctor_text(&checkup, &out);
	return print_paged(invocation, &out);
}

const struct command command_doctor = {
	.name = "doctor",
	.usage = "[--json]",
	.summary = "Try what this machine can measure, and say how to fix what it cannot",
	.examples = "  tacho doctor\n"
		    "  tacho doctor --json\n",
	.options = options,
	.run = run,
};
