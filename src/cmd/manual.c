#include "cmd/manual.h"

#include "cmd/cli/help.h"
#include "cmd/cli/values.h"

/* `\&` keeps a line that starts with a dot from being a request. */
static void add_escaped(struct buffer *out, const char *text, size_t length)
{
	for (const char *at = text; at < text + length; at++) {
		if (*at == '.' && (!out->size || out->data[out->size - 1] == '\n'))
			buffer_text(out, "\\&");
		if (*at == '-' || *at == '\'' || *at == '\\' || *at == '~')
			buffer_text(out, *at == '-'    ? "\\-"
					 : *at == '\'' ? "\\(aq"
					 : *at == '~'  ? "\\(ti"
						       : "\\e");
		else
			buffer_char(out, *at);
	}
}

static void add(struct buffer *out, const char *markup, const char *text)
{
	buffer_text(out, markup);
	add_escaped(out, text, strlen(text));
}

/* "tacho-mem-record" */
static void add_page_name(struct buffer *out, const struct command *command)
{
	buffer_text(out, command->name ? "tacho\\-" : "tacho");
	for (const char *at = command->name; at && *at; at++)
		add_escaped(out, *at == ' ' ? "-" : at, 1);
}

static void add_head(const struct command *command, struct buffer *out)
{
	buffer_text(out, ".TH ");
	add_page_name(out, command);
	buffer_text(out, " 1 \"\" \"tacho " TACHO_VERSION "\" \"tacho manual\"\n"
			 ".nr HY 0\n.nh\n.ad l\n.SH NAME\n");
	add_page_name(out, command);
	buffer_text(out, " \\- ");
	add_escaped(out, command->summary, strcspn(command->summary, "\n"));
	buffer_text(out, "\n.SH SYNOPSIS\n\\fBtacho");
	if (command->name)
		add(out, " ", command->name);
	add(out, "\\fR ", command->usage);
	add(out, "\n.SH DESCRIPTION\n", command->summary);
	buffer_text(out, ".\n");
}

static void add_subcommands(const struct command *command, struct buffer *out)
{
	for (const struct command *const *each = command->subcommands; each && *each; each++) {
		buffer_text(out, ".TP\n\\fB");
		add_page_name(out, *each);
		add(out, "\\fR(1)\n", (*each)->summary);
		buffer_char(out, '\n');
		add_subcommands(*each, out);
	}
}

static void add_option(const struct option *option, struct buffer *out)
{
	SCOPED(buffer) value = { 0 };
	SCOPED(buffer) help = { 0 };

	buffer_text(out, ".TP\n");
	if (option->letter)
		buffer_printf(out, "\\fB\\-%c\\fR%s", option->letter, option->name ? ", " : "");
	if (option->name)
		add(out, "\\fB\\-\\-", option->name);
	option_spell_value(option, &value);
	add(out, "\\fI", buffer_as_text(&value));
	add(out, "\\fR\n", option_help(option, &help));
	buffer_char(out, '\n');
}

struct error *manual_page(const struct command *command, struct buffer *out)
{
	SCOPED(option_list) options = { 0 };

	TRY(options_list(command->options, &options));
	add_head(command, out);
	if (command->subcommands)
		buffer_text(out, ".SH COMMANDS\n");
	add_subcommands(command, out);
	buffer_text(out, ".SH OPTIONS\n");
	vec_for_each(option, &options.all)
		if (option_is_shown(option))
			add_option(option, out);
	if (command->not_built) {
		add(out, ".PP\nThese options of perf are not built, and are refused:\n",
		    command->not_built);
		buffer_char(out, '\n');
	}
	add(out, ".SH EXAMPLES\n.EX\n", command->examples);
	buffer_printf(out, ".EE\n.SH SEE ALSO\n\\fB%s\n",
		      command->name ? "tacho\\fR(1)" : "libtacho\\fR(3)");
	return NULL;
}
