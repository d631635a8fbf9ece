/*
 * A file that appears whole or not at all. Its draft has no name, so that neither an interrupt nor
 * a kill leaves it behind. Where the file system cannot do that, the draft is PATH.PID-N.part, and
 * interrupts wait until that name is gone. A zeroed new_file is closed. It owns the draft, and
 * releasing one that was not committed removes that. It belongs to the thread that opened it.
 */
#pragma once

#include <signal.h>
#include <sys/types.h>

#include "base/error.h"

struct new_file {
	const char *path; /* the caller's; NULL while closed */
	int fd;
	char *draft; /* its name, if it has one */
	sigset_t former_mask; /* while it has one */
};

/* Refuses to take the place of anything but a regular file. */
MUST_USE struct error *new_file_open(struct new_file *file, const char *path, mode_t mode);
MUST_USE struct error *new_file_write(struct new_file *file, const void *bytes, size_t size);
MUST_USE struct error *new_file_commit(struct new_file *file);
void new_file_release(struct new_file *file);

/* A file without a name in the folder of `path`, or -1 if there can be none. */
int nameless_file_open(const char *path, mode_t mode);
/* Gives it a name that is free. Returns 0 or an errno value. */
MUST_USE int nameless_file_link(int fd, const char *path);

/* For a file made from this one: 0666, which the umask narrows, if all may read it; else 0600. */
mode_t mode_for_copy_of(const char *source);

/* A path that leads to an open file, whatever its name is. */
struct descriptor_path {
	char text[32];
};

struct descriptor_path descriptor_path(int fd);
/* The folder that holds `path`; malloc'd, or NULL without memory. */
char *parent_folder(const char *path);
/* Makes the folder, and those above it, unless they exist. */
MUST_USE struct error *make_folders(const char *path);
/* $TMPDIR, or else /tmp. */
const char *temporary_folder(void);

/* All of the bytes, at an offset in any file. Async-signal-safe. Returns 0 or an errno value. */
MUST_USE int write_bytes_at(int fd, uint64_t offset, const void *bytes, size_t size);
