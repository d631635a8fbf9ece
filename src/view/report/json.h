/*
 * A report as one JSON document, which docs/report.md describes. These keep no state, so any thread
 * may call them.
 */
#pragma once

#include "analysis/mem/accesses.h"
#include "analysis/report/report.h"
#include "view/report/overview.h"

/* A row's "keys", and what is known about its code. */
void view_cells_json(const struct sort_key *keys, const struct cell *const *cells, size_t count,
		     struct json *json);

/* Each of the report's tables has one event. */
MUST_USE struct error *view_report_json(const struct report *report,
					const struct accesses *accesses,
					const struct overview *overview, const struct notes *notes,
					bool error_bars, int fd);
