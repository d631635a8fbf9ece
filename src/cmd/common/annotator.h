/* The options of every command that can annotate. */
#pragma once

#include "analysis/annotate/annotator.h"
#include "cmd/cli/options.h"

/* For a field of type struct annotator. */
extern const struct option annotator_options[];
