#include "cmd/cli/help.h"

#include "cmd/cli/values.h"

const char *option_help(const struct option *option, struct buffer *scratch)
{
	buffer_text(scratch, option->help);
	if (option->more_help)
		option->more_help(scratch);
	return buffer_as_text(scratch);
}

static void describe_option(const struct option *option, struct buffer *out)
{
	enum { HELP_COLUMN = 30 };
	SCOPED(buffer) help = { 0 };
	size_t start = out->size;

	if (option->letter)
		buffer_printf(out, "  -%c%s", option->letter, option->name ? ", " : "");
	else
		buffer_text(out, "      ");
	if (option->name)
		buffer_printf(out, "--%s", option->name);
	option_spell_value(option, out);

	size_t used = out->size - start;
	if (used + 2 > HELP_COLUMN) {
		buffer_char(out, '\n');
		used = 0;
	}
	buffer_repeat(out, ' ', HELP_COLUMN - used);
	for (const char *at = option_help(option, &help); *at; at++) {
		buffer_char(out, *at);
		if (*at == '\n')
			buffer_repeat(out, ' ', HELP_COLUMN);
	}
	buffer_char(out, '\n');
	out->failed |= help.failed;
}

void help_of_options(const struct command *command, struct buffer *out)
{
	SCOPED(option_list) list = { 0 };
	AUTO(error) *error = options_list(command->options, &list);

	out->failed |= !!error;
	vec_for_each(option, &list.all)
		if (option_is_shown(option))
			describe_option(option, out);
}

void help_of_command(const struct command *command, struct buffer *out)
{
	buffer_printf(out, "usage: tacho %s %s\n\n%s.\n\nOptions:\n", command->name, command->usage,
		      command->summary);
	help_of_options(command, out);
	buffer_printf(out, "\nExamples:\n%s", command->examples);
}
