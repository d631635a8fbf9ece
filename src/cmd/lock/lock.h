/* The subcommands of `lock`. They are constants. */
#pragma once

#include "cmd/cli/command.h"

extern const struct command command_lock_record, command_lock_contention, command_lock_report;
