/* The text of --help, from the table that parses the command line. Any thread may call these. */
#pragma once

#include "cmd/cli/command.h"

void help_of_command(const struct command *command, struct buffer *out);
/* Only the lines of the options. */
void help_of_options(const struct command *command, struct buffer *out);
/* What one option does, with newlines between its lines. The text lives in `scratch`. */
const char *option_help(const struct option *option, struct buffer *scratch);

static inline bool option_is_shown(const struct option *option)
{
	return option->help && !option->borrowed;
}
