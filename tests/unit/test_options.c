/* The option parser, its kinds of value, and the tables of all commands. */
#include "support/unit.h"

#include "analysis/report/plan.h"
#include "base/text.h"
#include "cmd/cli/help.h"
#include "cmd/commands.h"

enum shade { SHADE_NONE, SHADE_RED, SHADE_GREEN, SHADE_BLUE };

struct shared_settings {
	const char *input;
	bool force, quiet;
};

struct trial_settings {
	uint64_t wait, step, size;
	double share;
	enum shade shade;
	enum choice group;
	unsigned verbosity;
	struct shared_settings shared;
};

static const struct option_word shades[] = {
	{ "red", SHADE_RED },
	{ "green", SHADE_GREEN },
	{ "blue", SHADE_BLUE },
	{ "azure", SHADE_BLUE, .is_alias = true },
	{ NULL },
};

static const struct option shared_options[] = {
	TEXT('i', "input", "FILE", struct shared_settings, input, "what to read"),
	FLAG('f', "force", struct shared_settings, force, "insist"),
	FLAG('q', "quiet", struct shared_settings, quiet, "hush"),
	END_OF_OPTIONS,
};

#define S struct trial_settings
static const struct option options[] = {
	DURATION(0, "wait", S, wait, NS_PER_MS, NULL),
	DURATION(0, "step", S, step, 0, NULL),
	SIZE(0, "size", S, size, NULL),
	PERCENT(0, "share", S, share, 100, NULL),
	ENUM(0, "shade", S, shade, shades, "a colour"),
	TRISTATE(0, "group", S, group, NULL, NULL),
	COUNTER('v', "verbose", S, verbosity, NULL),
	GROUP(S, shared, shared_options),
	LETTER('I', "input"),
	HELP("input", "the source"),
	WITHOUT("force"),
	FLAG(0, "waiting", S, shared.force, NULL),
	UNABBREVIATED("waiting"),
	END_OF_OPTIONS,
};
#undef S

static const struct command trial = { .name = "trial", .options = options };

#define PARSE(settings, ...)                                                                   \
	options_parse(&trial, &(struct arguments){ .words = (char *[]){ __VA_ARGS__, NULL } }, \
		      settings)

TEST(each_kind_stores_its_value)
{
	struct trial_settings settings = { 0 };

	assert_ok(PARSE(&settings, "--wait", "1.5", "--step=2m", "--size", "3K", "--share", "12.5%",
			"--shade", "azure", "-vv"));
	assert_int_equal(settings.wait, 1500000);
	assert_int_equal(settings.step, 120000000000);
	assert_int_equal(settings.size, 3072);
	assert_true(settings.share == 12.5);
	assert_int_equal(settings.shade, SHADE_BLUE);
	assert_int_equal(settings.verbosity, 2);
	assert_int_equal(settings.group, CHOICE_DEFAULT);
	assert_ok(PARSE(&settings, "--group", "--wait", "7ns"));
	assert_int_equal(settings.group, CHOICE_YES);
	assert_int_equal(settings.wait, 7);
	assert_ok(PARSE(&settings, "--no-g"));
	assert_int_equal(settings.group, CHOICE_NO);
}

TEST(a_wrong_value_is_explained)
{
	struct trial_settings settings = { 0 };

	assert_fails(PARSE(&settings, "--shade", "pink"), "'pink' is not red, green or blue");
	assert_fails(PARSE(&settings, "--shade"), "needs a value: red|green|blue");
	assert_fails(PARSE(&settings, "--step", "5"), "'5' is not a time");
	assert_fails(PARSE(&settings, "--wait", "0"), "'0' is not a time");
	assert_fails(PARSE(&settings, "--size", "1s"), "'1s' is not a size");
	assert_fails(PARSE(&settings, "--share", "100.1"), "from 0 to 100");
	assert_fails(PARSE(&settings, "--sha", "1"), "could be --share or --shade");
}

TEST(a_group_can_be_amended)
{
	struct trial_settings settings = { 0 };
	SCOPED(buffer) help = { 0 };

	assert_ok(PARSE(&settings, "-qIfile"));
	assert_string_equal(settings.shared.input, "file");
	assert_true(settings.shared.quiet);
	assert_ok(PARSE(&settings, "--wa", "2", "--waiting"));
	assert_true(settings.wait == 2000000 && settings.shared.force);
	assert_fails(PARSE(&settings, "-i", "file"), "unknown option -i");
	assert_fails(PARSE(&settings, "--force"), "unknown option --force");
	help_of_options(&trial, &help);
	assert_string_equal(buffer_as_text(&help), "      --shade red|green|blue  a colour\n"
						   "  -I, --input FILE            the source\n"
						   "  -q, --quiet                 hush\n");
}

TEST(held_options_reach_the_subcommand_by_name)
{
	const struct command parent = { .options = shared_options, .takes_operands = true };
	SCOPED(arguments)
	arguments = { .words = (char *[]){ "-fi", "file", "--no-force", "trial", "-v", NULL } };
	struct trial_settings settings = { 0 };

	assert_ok(options_parse(&parent, &arguments, NULL));
	assert_string_equal(*arguments.words, "trial");
	arguments.words++;
	assert_ok(options_parse(&trial, &arguments, &settings));
	assert_string_equal(settings.shared.input, "file");
	assert_int_equal(settings.verbosity, 1);
}

static MUST_USE struct error *count_operand(void *settings, const char *word)
{
	(void)word;
	((struct trial_settings *)settings)->size++;
	return NULL;
}

static uint64_t operands_after_dashes(struct option taker)
{
	const struct option table[] = { INCLUDE(options), taker, END_OF_OPTIONS };
	struct arguments arguments = { .words = (char *[]){ "--", "-v", "-v", "-v", NULL } };
	struct trial_settings settings = { 0 };

	assert_ok(options_parse(&(struct command){ .options = table }, &arguments, &settings));
	assert_int_equal(settings.size + settings.verbosity, 3);
	return settings.size;
}

TEST(dashes_cover_one_operand_but_all_files)
{
	assert_int_equal(operands_after_dashes((struct option)EACH_OPERAND(count_operand)), 1);
	assert_int_equal(operands_after_dashes((struct option)EACH_FILE(count_operand)), 3);
}

static void check_table(const char *command, const struct option *table)
{
	SCOPED(option_list) list = { 0 };

	assert_ok(options_list(table, &list));
	vec_for_each(option, &list.all) {
		if (option->letter == 'h')
			fail_msg("%s: -h is for help", command);
		for (const struct option *other = list.all.items; other < option; other++) {
			if (option->letter && option->letter == other->letter)
				fail_msg("%s has -%c twice", command, option->letter);
			if (option->name && other->name && text_equal(option->name, other->name))
				fail_msg("%s has --%s twice", command, option->name);
		}
	}
}

static void check_commands(const struct command *const *each)
{
	for (; each && *each; each++) {
		check_table((*each)->name, (*each)->options);
		if ((*each)->other_form)
			check_table((*each)->name, (*each)->other_form);
		check_commands((*each)->subcommands);
	}
}

TEST(no_command_has_a_name_or_a_letter_twice)
{
	check_commands(all_commands);
}

RUN_TESTS(cmocka_unit_test(each_kind_stores_its_value),
	  cmocka_unit_test(a_wrong_value_is_explained), cmocka_unit_test(a_group_can_be_amended),
	  cmocka_unit_test(held_options_reach_the_subcommand_by_name),
	  cmocka_unit_test(dashes_cover_one_operand_but_all_files),
	  cmocka_unit_test(no_command_has_a_name_or_a_letter_twice))
