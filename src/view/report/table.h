/* The titles and rows of one of a report's tables. */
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
