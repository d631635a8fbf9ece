/* tacho version, and tacho --version. */
#pragma once

#include "cmd/cli/command.h"

extern const struct command command_version;

/* `program` is the name that tacho was started by. */
MUST_USE struct error *print_version(const char *program, bool with_build_options);
