/*
 * The order of a table's rows: heaviest first, and in a hierarchy nested key by key. Nesting adds
 * to the report's arena and histograms, so only one table is sorted at a time.
 */
#pragma once

#include "analysis/report/report.h"

MUST_USE struct error *table_sort(struct report *report, struct report_table *table);
