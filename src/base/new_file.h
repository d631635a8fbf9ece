/*
 * A file that appears whole or not at all: it is written under another name, and then renamed. A
 * zeroed one is closed. It owns the draft, and releasing one that was not committed removes that.
 * One thread at a time may use it.
 */
#pragma once

#include <sys/types.h>

#include "base/error.h"

struct new_file {
	const char *path; /* the caller's */
	char *draft;
	int fd;
};

/* Refuses to take the place of anything but a regular file. */
MUST_USE struct error *new_file_open(struct new_file *file, const char *path, mode_t mode);
MUST_USE struct error *new_file_write(struct new_file *file, const void *bytes, size_t size);
MUST_USE struct error *new_file_commit(struct new_file *file);
void new_file_release(struct new_file *file);

/* $TMPDIR, or else /tmp. */
const char *temporary_folder(void);

/* All of the bytes, at an offset in any file. Async-signal-safe. Returns 0 or an errno value. */
MUST_USE int write_bytes_at(int fd, uint64_t offset, const void *bytes, size_t size);
