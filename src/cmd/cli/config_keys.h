/*
 * What the keys of a configuration file mean. Most stand for an option, which is given ahead of the
 * command line, so that the command line wins. A key that tacho does not follow, or a bad value, is
 * named on standard error, and never fails a command. These functions are for the main thread.
 */
#pragma once

#include "cmd/cli/command.h"

/* Before any command: the build-id cache and the pager. `name` is the command's first word. */
MUST_USE struct error *config_follow_globally(struct invocation *invocation, const char *name);
/* As options_parse, with the keys that concern the running command. */
MUST_USE struct error *config_parse_options(const struct command *command,
					    struct invocation *invocation, void *settings);
