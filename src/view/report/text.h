/*
 * A report in the layout of `perf report --stdio`. These keep no state, so any thread may call
 * them.
 */
#pragma once

#include "view/report/overview.h"
#include "view/report/style.h"

/* The comment lines between the recording's header and the first table. */
void view_report_preamble(const struct report *report, const struct overview *overview,
			  const struct notes *notes, struct buffer *out);
/* Writes what `out` holds already, then the tables. */
MUST_USE struct error *view_report_tables(const struct report *report,
					  const struct pipeline *pipeline,
					  const struct report_style *style, struct buffer *out,
					  int fd);
/* Each line of each note as a comment line. */
void view_notes(const struct notes *notes, struct buffer *out);
