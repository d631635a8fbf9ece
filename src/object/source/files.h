/*
 * The source files that debug information names, each read once. `struct source_files` owns the
 * lines that it returns. Asking may read a file, so one thread at a time may use it.
 */
#pragma once

#include <time.h>

#include "base/error.h"
#include "base/notes.h"
#include "base/textset.h"

struct source_file {
	const char *path; /* where it was looked for */
	bool missing, stale;
	struct timespec modified;
	VEC(const char *) lines; /* with tabs spelled as spaces */
};

/* A zeroed one is empty, and looks for each file under its own path. */
struct source_files {
	/* A path loses its first `strip` folders, and gains `prefix`. */
	const char *prefix;
	uint64_t strip;

	struct textset paths;
	VEC(struct source_file) files;
	struct arena arena;
};

struct source_text {
	const char *text; /* untrusted; NULL if the file is missing, or shorter */
	bool stale;
};

/* What a line is asked for. `root` is tried in front of the path first, and may be NULL. */
struct source_request {
	const char *root, *path;
	uint32_t line;
	struct timespec built; /* when the code was made; zero if that is unknown */
};

MUST_USE struct error *source_files_find(struct source_files *sources,
					 const struct source_request *request,
					 struct source_text *out);
/* Says which of the files asked for are missing, or newer than their code. */
void source_files_explain(const struct source_files *sources, struct notes *notes);
/* Leaves it empty, with its prefix. */
void source_files_release(struct source_files *sources);
