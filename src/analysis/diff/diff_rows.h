/* What a comparison keeps of its recordings until all are read: their rows, in shared names. */
#pragma once

#include "analysis/diff/comparison.h"

/* Texts are numbers in `diff_rows.texts`. */
struct diff_cell {
	uint32_t text;
	uint32_t dso; /* of an address without a name; else KEY_NONE */
	char level;
};

struct diff_row {
	uint32_t file, event, run;
	uint32_t comm, dso, function; /* the function is KEY_NONE if it has no name */
	struct weight weight;
};

/* A DSO that a file has samples in. */
struct diff_build {
	uint32_t dso, build_id; /* the build-id is KEY_NONE if unknown */
};

struct diff_rows {
	struct textset texts;
	VEC(struct diff_row) rows;
	VEC(struct diff_cell) cells; /* for each row, one per key */
	VEC(struct diff_build) builds;
};

/* What each text stands for, once files of different names have been matched. */
struct counterpart {
	uint32_t as_dso, as_comm;
	bool one_build; /* a DSO that is known to be the same file on all sides */
	bool several_builds; /* one that is known not to be */
};

/* *out has one entry for each text. */
MUST_USE struct error *counterparts_find(struct comparison *comparison, struct notes *notes,
					 struct counterpart **out);
/* Makes a table for each event that all files have, and says how their settings differ. */
MUST_USE struct error *match_events(struct comparison *comparison, struct notes *notes);
/* Sums the held rows into the tables' rows, commands and totals. */
MUST_USE struct error *join_rows(struct comparison *comparison,
				 const struct counterpart *counterparts);
void diff_rows_free(struct diff_rows *diff_rows);
