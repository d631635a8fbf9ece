/*
 * Where the index of the vendors' tables is kept: in $TACHO_TABLES if that is set, and otherwise in
 * the user's data folder or, failing that, the system's. The caller starts an installed_index
 * zeroed and releases it. Once it is open, any thread may read it.
 */
#pragma once

#include "os/system.h"
#include "tables/index.h"

#define TABLES_CURE "'tacho tables install' imports the vendors' tables from a kernel's source."

struct installed_index {
	char *path; /* NULL if there is none */
	struct tables_index index;
	struct bytes mapped;
};

/* Where a new one goes, as a malloc'd path. */
MUST_USE struct error *installed_index_path(const struct system *system, bool for_all_users,
					    char **out);
/* Refuses a path that holds something other than an index, which a new one would replace. */
MUST_USE struct error *installed_index_check_place(const char *path);
/* It is no error if there is none. */
MUST_USE struct error *installed_index_open(const struct system *system,
					    struct installed_index *out);
/* As tables_index_model, with an error that names the file and the cure. */
MUST_USE struct error *installed_index_model(const struct installed_index *installed,
					     const char *cpuid, struct tables_model *out);
void installed_index_release(struct installed_index *installed);
