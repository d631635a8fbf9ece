/*
 * The file system and the memory as another process sees them, which in a container differ from
 * ours. The process may end at any time. The caller closes descriptors, and an offered path lasts
 * only for that call. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "os/system.h"

/* The process's id in its own pid namespace, or 0 if it has gone. */
int32_t process_own_pid(const struct system *system, int32_t pid);
/* Seconds since 1970, or 0 if the process has gone. */
int64_t process_started_at(const struct system *system, int32_t pid);
int64_t machine_booted_at(void);

/* A mapping of a file by a process. */
struct mapped_by {
	int32_t pid, tid;
	uint64_t start, end;
	const char *path; /* without " (deleted)" */
};

/* Says whether the file at `path` is the one sought, which ends the search. */
typedef bool path_taker(void *context, const char *path);

/* Offers each path under /proc that may lead to the mapped file. True if one was taken. */
bool process_offer_paths(const struct system *system, const struct mapped_by *mapping,
			 path_taker *take, void *context);

/* An O_PATH descriptor of "/", or of a folder right in it, in the process's view; or minus errno.
 */
int process_folder(const struct system *system, int32_t pid, const char *folder);
/* The same, but -1 if there is none, or if it is this process's too. */
int process_foreign_folder(const struct system *system, int32_t pid, const char *folder);
/* A malloc'd path under /proc for the file that the process sees at `path`; or NULL, with errno
 * set. */
char *process_file_path(const struct system *system, int32_t pid, const char *path);
/* Needs the right to trace the process. */
MUST_USE bool process_read_memory(const struct system *system, int32_t pid, uint64_t address,
				  void *into, size_t size);
