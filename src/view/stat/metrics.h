/*
 * stat --metric-only: a line for each aggregate, with a column for each metric. These keep no
 * state, so any thread may call them.
 */
#pragma once

#include "view/stat/line.h"

/* Whether any metric has a column. */
bool stat_metrics_exist(const struct stat_view *view);
/* `line` gives the time and the kind of aggregate. */
MUST_USE struct error *stat_metrics_add(struct stat_line line, bool with_heading,
					struct buffer *out);
