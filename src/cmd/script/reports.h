/*
 * The scripts that come with perf, as far as they are built: `script report NAME`, `script record
 * NAME`, and `script NAME` for both. None of them needs Python. They are for the main thread.
 */
#pragma once

#include "cmd/cli/command.h"

extern const struct command command_script_report, command_script_record;

MUST_USE struct error *script_reports_list(void);
/* The first operand is "report", "record" or a script's name. Options before it are held. */
MUST_USE struct error *script_reports_run(struct invocation *invocation);
