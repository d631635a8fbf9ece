/*
 * The variables of a program that have a fixed address. The caller owns the list, whose types are
 * those of the libdw, and which stays on its thread.
 */
#pragma once

#include "dwarf/libdw.h"

struct static_variable {
	uint64_t address, size; /* as linked */
	type_id type;
};

struct static_variables {
	VEC(struct static_variable) all; /* by address */
};

/* Reads every unit. */
MUST_USE struct error *static_variables_read(const struct libdw *dw, struct static_variables *out);
/* The one that holds the address, or NULL. */
const struct static_variable *static_variables_find(const struct static_variables *variables,
						    uint64_t address);
DEFINE_RELEASE(static_variables, vec, all)
