/*
 * A comparison as text, with verdicts or, under -c, in the layout of `perf diff`; or as JSON. These
 * only read their arguments and write to `fd`, on any thread.
 */
#pragma once

#include "analysis/diff/comparison.h"

struct diff_style {
	bool quiet, colored;
	bool show_period, show_formula, show_files;
	const char *separator; /* NULL for aligned columns */
};

MUST_USE struct error *view_diff_text(const struct comparison *comparison,
				      const struct diff_style *style, const struct notes *notes,
				      int fd);
MUST_USE struct error *view_diff_json(const struct comparison *comparison,
				      const struct notes *notes, int fd);

static inline const char *verdict_text(enum verdict verdict)
{
	return verdict == SLOWER ? "slower" : verdict == FASTER ? "faster" : "within noise";
}
