/* The options that say what to measure, for every command that measures. The table is constant. */
#pragma once

#include "capture/target.h"
#include "cmd/cli/options.h"

/* -p, --tree, -t, -a, -C, -u, -G and -i. They fill a struct target_request. */
extern const struct option target_options[];
