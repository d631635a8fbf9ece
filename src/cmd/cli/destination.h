/*
 * Where a command's one result goes: standard output, a device, or a file that appears whole. The
 * caller owns the struct and the path, and uses it on one thread. Releasing it without a commit
 * leaves a former file as it was.
 */
#pragma once

#include "base/new_file.h"

/* A zeroed one is closed. */
struct destination {
	const char *name; /* for messages */
	int fd;
	bool owns_fd;
	char *real_path;
	struct new_file file;
};

bool is_recording(const char *path);
/* "-" is standard output. Refuses to replace a recording. */
MUST_USE struct error *destination_open(struct destination *to, const char *path);
MUST_USE struct error *destination_commit(struct destination *to);
void destination_release(struct destination *to);
