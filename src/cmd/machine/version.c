#include "cmd/machine/version.h"

#include "base/linkage.h"
#include "base/text.h"
#include "cmd/machine/features.h"

/* Scripts choose their options by this: the perf whose options and output tacho follows. */
#define PERF_VERSION "7.2.0"

/* In perf's form and by its names, since scripts look for lines such as "dwarf: [ on". */
static void add_build_options(struct buffer *out)
{
	for (const struct build_feature *feature = build_features; *feature->name; feature++)
		buffer_printf(out, "%22s: [ %s ]\n", feature->name,
			      build_feature_is_on(feature) ? "on " : "OFF");
}

struct error *print_version(const char *program, bool with_build_options)
{
	bool as_perf = text_starts(text_basename(program), "perf");
	SCOPED(buffer) out = { 0 };

	buffer_text(&out, as_perf ? "perf version " PERF_VERSION "-tacho-" TACHO_VERSION "\n"
				  : "tacho version " TACHO_VERSION "\n");
	if (with_build_options)
		add_build_options(&out);
	/* perf's scripts expect one line. */
	if (linkage_is_static() && !as_perf)
		buffer_text(&out, STATIC_BUILD_LACKS "\n");
	return print(&out);
}

struct version_settings {
	bool build_options;
};

static const struct option options[] = {
	FLAG(0, "build-options", struct version_settings, build_options,
	     "also say which optional parts are there"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	struct version_settings settings = { 0 };

	TRY(parse_arguments(invocation, &settings));
	return print_version(invocation->command_line[0], settings.build_options);
}

const struct command command_version = {
	.name = "version",
	.usage = "[--build-options]",
	.summary = "Print the version",
	.examples = "  tacho version --build-options\n",
	.options = options,
	.run = run,
};
