/*
 * The programs and libraries that a target runs. A list owns its texts, and a zeroed one is empty.
 * It belongs to one thread.
 */
#pragma once

#include "capture/target.h"

struct target_file {
	const char *name; /* without its folder, as it was asked for: "libc.so.6" */
	const char *path; /* for probe_file_open */
};

struct target_files {
	VEC(struct target_file) list; /* each file once, a program first */
	struct arena texts;
};

/*
 * For running processes, these are what they have mapped. For a command, they are its program and
 * the libraries that it is linked with, but not those that it will open itself. The list stays
 * empty if there is no command, or if it is a script.
 */
MUST_USE struct error *target_files_find(const struct system *system, const struct target *target,
					 struct target_files *out);
/* The path of the file that the user calls "libc", "libc.so.6" or "postgres"; or NULL. */
const char *target_files_path_of(const struct target_files *files, const char *name);
void target_files_release(struct target_files *files);
