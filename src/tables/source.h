/*
 * The files of the kernel's pmu-events tables, read into memory from a folder, or through
 * libarchive from a tar archive. The caller starts the struct zeroed and releases it. It is for one
 * thread.
 */
#pragma once

#include "os/system.h"

struct tables_file {
	const char *path; /* from the architecture on: "x86/icelake/cache.json" */
	const char *text; /* followed by a NUL */
	size_t size;
};

struct tables_source {
	VEC(struct tables_file) files; /* sorted by path */
	size_t size;
	struct arena arena;
};

/* `path` is a kernel's source, or any folder from there down to pmu-events/arch. */
MUST_USE struct error *tables_source_read(const char *path, struct tables_source *out);
/* The newest kernel source that is installed, as a malloc'd path. */
MUST_USE struct error *tables_source_find(const struct system *system, char **out);
void tables_source_release(struct tables_source *source);
