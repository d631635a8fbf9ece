/*
 * The instructions to probe so that the calls of a function, or the time between two markers, can
 * be timed. abi/calls.h has their roles. A tail call has not ended its function's call, so it is
 * followed into the callee, also in another library, as long as that takes few probes.
 *
 * The holder releases the points, before the list of files. They belong to one thread.
 */
#pragma once

#include "resolve/probe/program_files.h"

struct call_point {
	const struct probe_file *file;
	uint64_t offset, semaphore;
	unsigned roles;
};

/* A zeroed set is empty. */
struct call_points {
	MAP(struct call_point) list; /* by file and offset */
	size_t inlined_copies; /* which have no return, and are left out */
	bool is_go;
	char *twin; /* another function with the same code, or NULL */
};

/*
 * `text` is [FILE:]FUNCTION, or two of [[FILE:]PROVIDER:]MARKER with ".." between them. Release
 * *out in any case.
 */
MUST_USE struct error *call_points_find(struct program_files *files, const char *text,
					struct call_points *out);
void call_points_release(struct call_points *points);
