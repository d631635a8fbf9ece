/*
 * A target's program and libraries, for probes that may lie in several of them. Each is opened when
 * it is first asked for, and lasts until the set is released. The set belongs to one thread.
 */
#pragma once

#include "base/textset.h"
#include "resolve/probe/file.h"
#include "resolve/probe/libraries.h"

/* The user fills `known`, in a zeroed set. */
struct program_files {
	struct target_files known;
	struct textset paths;
	VEC(struct probe_file *) opened; /* beside the paths; NULL where opening failed */
};

/* `name` is a path, or what the user calls a file: the target's own comes before the system's. */
MUST_USE struct error *program_files_open(struct program_files *files, const char *name,
					  const struct probe_file **out);
void program_files_release(struct program_files *files);
