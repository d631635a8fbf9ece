/*
 * Private to this folder: what a comparison keeps of its recordings until all are read, and the
 * steps that then turn this into tables. The comparison owns it, and uses it on one thread.
 */
#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/profile/overloads.h"

/* Texts are numbers in `diff_rows.texts`. */
struct diff_cell {
	uint32_t text;
	uint32_t dso; /* of an address without a name; else KEY_NONE */
	uint32_t linkage_name; /* plus one; 0 unless it is a function with a mangled name */
	char level;
};

struct diff_row {
	uint64_t run; /* first, for sort_by_first_word */
	size_t first_cell; /* it has one for each key */
	uint32_t file, event;
	uint32_t comm, dso, function; /* the function is KEY_NONE if it has no name */
	struct diff_cell overload; /* the function again, to be given its signature */
	struct weight weight;
};

/* A DSO that a file has samples in. */
struct diff_build {
	uint32_t dso, build_id; /* the build-id is KEY_NONE if unknown */
};

struct diff_rows {
	struct textset texts;
	VEC(struct diff_row) rows;
	VEC(struct diff_cell) cells;
	VEC(struct diff_build) builds;
	struct overloads overloads;
};

/* A name without the parts that differ from build to build. It replaces what `out` held. */
const char *diff_stable_name(enum key_aspect aspect, const char *text, struct buffer *out);

/* Once all files are read: gives each overload its signature for a text. */
MUST_USE struct error *diff_rows_spell_overloads(struct diff_rows *diff_rows);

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
void diff_rows_release(struct diff_rows *diff_rows);
