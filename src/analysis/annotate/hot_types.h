/*
 * A recording's samples by the type and member that their instructions touch. The caller passes a
 * zeroed one and releases it, even after an error, and before the pipeline. It is read-only once
 * made.
 */
#pragma once

#include "analysis/annotate/hot_code.h"
#include "resolve/data_types.h"

struct hot_field {
	struct data_field field;
	struct weight weight;
};

struct hot_type {
	uint32_t event;
	const struct dso *dso;
	struct data_place place; /* any one in the type */
	struct weight weight;
	VEC(struct code_hit) hits; /* by the offset in the type */
	VEC(struct hot_field) fields; /* the type itself, and each member after its parent */
};

struct type_totals {
	struct weight all, unknown, stack;
};

struct hot_types {
	MAP(struct hot_type) list; /* by event, then the heaviest first */
	struct type_totals *totals; /* by event */
	struct data_types types;
};

/* Runs the pipeline. `name` is NULL, or the one type, with or without its keyword. */
MUST_USE struct error *hot_types_find(struct pipeline *pipeline, const struct hot_query *query,
				      const char *name, struct notes *notes, struct hot_types *out);
void hot_types_release(struct hot_types *types);
