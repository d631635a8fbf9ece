/*
 * The titles and rows of one of a report's tables. perf's layout has hierarchies, call graphs and
 * several events in one column, so this does not use view/format/table.h to place them. These keep
 * no state, so any thread may call them.
 */
#pragma once

#include "view/report/style.h"

/* A column is left out if the filter allows one value only, and all rows do have it. Else NULL. */
const struct cell *report_only_value(const struct report *report, const struct filter *filter,
				     size_t key);
/* Appends to `out`, which is written to `fd` whenever it has grown large. */
MUST_USE struct error *view_report_table(const struct report *report,
					 const struct report_table *table,
					 const struct filter *filter,
					 const struct report_style *style, struct buffer *out,
					 int fd);
