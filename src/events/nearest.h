/*
 * The few names that are nearest to a mistyped one, for "Did you mean...?". It borrows all the
 * names, and belongs to one thread.
 */
#pragma once

#include "base/error.h"

enum { NEAREST_COUNT = 3 };

/* Start one as `{ .typed = word }`. */
struct nearest {
	const char *typed;
	struct {
		const char *name;
		unsigned distance;
	} best[NEAREST_COUNT];
};

void nearest_offer(struct nearest *nearest, const char *candidate);
/* Adds "Did you mean...?" if anything was near. */
RETURNS_ERROR struct error *nearest_explain(const struct nearest *nearest, struct error *error);
