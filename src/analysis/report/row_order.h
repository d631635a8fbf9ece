/* The order of a table's rows: heaviest first, and in a hierarchy nested key by key. */
#pragma once

#include "analysis/report/report.h"

MUST_USE struct error *table_sort(struct report *report, struct report_table *table);
