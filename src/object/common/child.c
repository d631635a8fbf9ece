#include "object/common/child.h"

#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

/* Ctrl-C must end a child that hangs, although the browser has it blocked to read it as a key. */
static int spawn(const char *const *words, const posix_spawn_file_actions_t *actions, pid_t *child)
{
	posix_spawnattr_t attributes;
	sigset_t mask;
	int code = posix_spawnattr_init(&attributes);

	if (code)
		return code;
	pthread_sigmask(SIG_BLOCK, NULL, &mask);
	sigdelset(&mask, SIGINT);
	code = posix_spawnattr_setsigmask(&attributes, &mask)
		?: posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK)
		?: posix_spawnp(child, words[0], actions, &attributes, (char **)words, environ);
	posix_spawnattr_destroy(&attributes);
	return code;
}

int child_start(const char *const *words, struct child_streams streams, pid_t *child)
{
	posix_spawn_file_actions_t actions;
	int code = posix_spawn_file_actions_init(&actions);

	if (code)
		return code;
	code = posix_spawn_file_actions_adddup2(&actions, streams.input, STDIN_FILENO)
		       ?: posix_spawn_file_actions_adddup2(&actions, streams.output, STDOUT_FILENO)
		       ?: posix_spawn_file_actions_adddup2(&actions, streams.errors, STDERR_FILENO)
		       ?: spawn(words, &actions, child);
	posix_spawn_file_actions_destroy(&actions);
	return code;
}

int child_run(const char *const *words, struct child_streams streams, int *status)
{
	pid_t child = 0;
	int code = child_start(words, streams, &child);

	if (!code && TEMP_FAILURE_RETRY(waitpid(child, status, 0)) < 0)
		return errno;
	return code;
}
