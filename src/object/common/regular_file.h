/*
 * Opens and maps files whose paths come from a recording, and so may name a pipe or a device. The
 * caller closes and unmaps. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

/* Opens for reading. Anything but a regular file is refused without being opened. */
MUST_USE struct error *regular_file_open(const char *path, int *fd);
/* Maps the whole file, which may be empty. `path` names it in an error. */
MUST_USE struct error *regular_file_map(int fd, const char *path, struct bytes *out);
void regular_file_unmap(struct bytes image);
/* Takes part of a mapped file out of resident memory. It stays readable. */
void regular_file_evict(struct bytes part);

/*
 * From here on, in the whole process, what is cut off a mapped file reads as zeros instead of
 * raising SIGBUS. For a recorder, which must outlive a library that is overwritten in place.
 */
void regular_file_survive_truncation(void);
/* For a handler of SIGBUS, when the signal has another cause than a file that was cut. */
void regular_file_pass_on_crash(int number);
