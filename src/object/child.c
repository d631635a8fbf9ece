#include "object/child.h"

#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int child_run(const char *const *words, struct child_streams streams, int *status)
{
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);
	pid_t child = 0;

	if (code)
		return code;
	code = posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO)
		       ?: posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO)
		       ?: posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO)
		       ?: posix_spawnp(&child, words[0], &actions, NULL, (char **)words, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (!code && TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
		return errno;
	return code;
}
