/* The options of every command that can annotate. */
#pragma once

#include "analysis/annotator.h"
#include "cmd/options.h"

/* For a field of type struct annotator. */
extern const struct option annotator_options[];
