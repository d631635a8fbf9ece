/*
 * A row's call graph as text: a tree, or a list of chains. It keeps no state, so any thread may
 * call it.
 */
#pragma once

#include "view/report/style.h"

void view_call_graph(const struct report *report, const struct report_table *table,
		     const struct report_row *row, const struct report_style *style,
		     struct buffer *out);
