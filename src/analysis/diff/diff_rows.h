/* What a comparison keeps of its recordings until all are read: their rows, in shared names. */
#pragma once

#include "analysis/diff/comparison.h"

/* Texts are numbers in `holdings.texts`. */
struct held_cell {
	uint32_t text;
	uint32_t object; /* of an address without a name; else KEY_NONE */
	char level;
};

struct held_row {
	uint32_t file, event, run;
	uint32_t comm, object, function; /* the function is KEY_NONE if it has no name */
	struct weight weight;
};

/* An object that a file has samples in. */
struct held_build {
	uint32_t object, build_id; /* the build-id is KEY_NONE if unknown */
};

struct holdings {
	struct textset texts;
	VEC(struct held_row) rows;
	VEC(struct held_cell) cells; /* for each row, one per key */
	VEC(struct held_build) builds;
};

/* What each text stands for, once files of different names have been matched. */
struct counterpart {
	uint32_t as_object, as_comm;
	bool one_build; /* an object that is known to be the same file on all sides */
	bool several_builds; /* one that is known not to be */
};

/* *out has one entry for each text. */
struct error *counterparts_find(struct comparison *comparison, struct notes *notes,
				struct counterpart **out);
/* Makes a table for each event that all files have, and says how their settings differ. */
struct error *match_events(struct comparison *comparison, struct notes *notes);
/* Sums the held rows into the tables' rows, commands and totals. */
struct error *join_rows(struct comparison *comparison, const struct counterpart *counterparts);
void holdings_free(struct holdings *holdings);
