/* tacho version, and tacho --version. It prints, so it is for the main thread. */
#pragma once

#include "cmd/cli/command.h"

/* `program` is the name that tacho was started by. */
MUST_USE struct error *print_version(const char *program, bool with_build_options);
