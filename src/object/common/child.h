/*
 * Runs another program, without a shell, and waits for it. The descriptors stay the caller's. Any
 * thread may call it.
 */
#pragma once

#include <sys/types.h>

struct child_streams {
	int input, output, errors;
};

/*
 * Runs words[0], looked for in PATH, and waits. Returns an errno value if it could not be run;
 * otherwise 0, with its wait status in *status.
 */
int child_run(const char *const *words, struct child_streams streams, int *status);
/* The same, but the caller waits. */
int child_start(const char *const *words, struct child_streams streams, pid_t *child);
