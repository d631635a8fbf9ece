/*
 * A command's manual page, in roff, from the tables that parse its command line. It keeps no state,
 * so any thread may call it.
 */
#pragma once

#include "cmd/cli/command.h"

/* A command without a name is tacho itself. */
MUST_USE struct error *manual_page(const struct command *command, struct buffer *out);
