/* `script`, for the commands that have it as a subcommand. It is for the main thread. */
#pragma once

#include "cmd/cli/command.h"

extern const struct option script_command_options[];
extern const char script_not_built[];

MUST_USE struct error *script_command_run(struct invocation *invocation);
