/* What `mem record` and `mem report` share. All of it is constant. */
#pragma once

#include "cmd/cli/command.h"

/* The values of --type. They are bits, and 0 if it was not given. */
enum mem_type { MEM_LOADS = 1, MEM_STORES = 2 };

extern const struct option_word mem_types[];
extern const struct command command_mem_record, command_mem_report;
