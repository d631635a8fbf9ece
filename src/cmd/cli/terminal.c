#include "cmd/cli/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/text.h"
#include "capture/workload.h"
#include "cmd/cli/command.h"

static const struct option_word whens[] = {
	{ "always", WHEN_ALWAYS },
	{ "never", WHEN_NEVER },
	{ "auto", WHEN_AUTO },
	{ NULL },
};

#define WHEN_OPTION(name, value, help)                                                   \
	OPTION_ROW(OPTION_ENUM, 0, name, value, help, .size = sizeof(enum color_choice), \
		   .words = whens)

const struct option color_options[] = {
	WHEN_OPTION("color", "[=WHEN]",
		    "always, never or auto: on a terminal, unless NO_COLOR is set"),
	WHEN_OPTION("stdio-color", "[WHEN]", NULL),
	END_OF_OPTIONS,
};

static bool is_dumb(void)
{
	return text_equal(getenv("TERM") ?: "", "dumb");
}

static bool takes_escapes(void)
{
	return *(getenv("TERM") ?: "") && !is_dumb();
}

void terminal_open(struct terminal *terminal)
{
	*terminal = (struct terminal){ .shows_output = isatty(STDOUT_FILENO) };
	if (isatty(STDERR_FILENO) && !is_dumb())
		terminal->progress = progress_new();
}

bool terminal_colors(const struct terminal *terminal, enum color_choice wish)
{
	const char *objection = getenv("NO_COLOR");

	if (wish != WHEN_AUTO)
		return wish == WHEN_ALWAYS;
	return terminal->shows_output && takes_escapes() && !(objection && *objection);
}

bool terminal_is_interactive(const struct terminal *terminal)
{
	return terminal->shows_output && takes_escapes() && isatty(STDIN_FILENO);
}

bool shell_can_run(const char *command)
{
	command += strspn(command, " \t");

	int length = (int)strcspn(command, " \t");
	if (strpbrk(command, "$'\"`\\~(){;|&<>") || memchr(command, '=', (size_t)length) ||
	    text_starts(command, "exec "))
		return true;

	const char *folders = memchr(command, '/', (size_t)length) ? "" : getenv("PATH");
	for (const char *at = folders ? folders : "/usr/bin:/bin";; at++) {
		int folder = (int)strcspn(at, ":");
		AUTO_FREE char *path =
			text_format("%.*s%s%.*s", folder, at, folder ? "/" : "", length, command);

		if (path && !access(path, X_OK))
			return true;
		at += folder;
		if (!*at)
			return false;
	}
}

static const char *choose_pager(const struct terminal *terminal)
{
	const char *chosen = getenv("PERF_PAGER") ?: getenv("PAGER");
	bool forced = terminal->paging == WHEN_ALWAYS;

	if (terminal->paging == WHEN_NEVER || (is_dumb() && !forced))
		return NULL;
	if (!chosen)
		return (takes_escapes() || forced) && shell_can_run("less") ? "less" : NULL;
	if (!chosen[strspn(chosen, " \t")] || text_equal(chosen, "cat"))
		return NULL;
	if (shell_can_run(chosen))
		return chosen;
	say("the pager '%s' is not found, so the output is not paged\n"
	    "Set PAGER or PERF_PAGER to another, or give 'tacho --no-pager'.",
	    chosen);
	return NULL;
}

/*
 * While the pager lives, Ctrl-C is meant for it, and the text must not end early because of that.
 * If the pager ends, so do we.
 */
static void follow_pager(int number)
{
	enum { TIME_TO_END_MS = 100 };
	int saved = errno;

	if (number != SIGPIPE &&
	    poll(&(struct pollfd){ .fd = STDOUT_FILENO }, 1, TIME_TO_END_MS) > 0) {
		signal(number, SIG_DFL);
		raise(number);
	}
	errno = saved;
}

static void handle_unless_ignored(int number)
{
	struct sigaction former, action = { .sa_handler = follow_pager, .sa_flags = SA_RESTART };

	if (!sigaction(number, NULL, &former) && former.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

static void start_pager(struct terminal *terminal, const char *pager)
{
	/*
	 * For less: leave if all fits on the screen, keep colours, do not wrap, do not clear. The
	 * trap keeps Ctrl-C from ending the shell, and with it our wait, before the pager has
	 * ended.
	 */
	char *words[] = { "sh", "-c", "trap : INT QUIT; export LESS=\"${LESS-FRSX}\"; eval \"$0\"",
			  (char *)pager, NULL };
	int ends[2];

	if (pipe2(ends, O_CLOEXEC))
		return;

	AUTO_CLOSE int theirs = ends[0];
	AUTO_CLOSE int ours = ends[1];
	pid_t pid = fork();
	if (!pid) {
		dup2(theirs, STDIN_FILENO);
		execv("/bin/sh", words);
		_exit(STATUS_FAILED);
	}
	if (pid < 0)
		return;
	terminal->pager = pager;
	terminal->pager_pid = pid;
	dup2(ours, STDOUT_FILENO);
	/* As the pipe's owner it gets no signal, but terminal_abandon can find it. */
	fcntl(STDOUT_FILENO, F_SETOWN, pid);
	handle_unless_ignored(SIGPIPE);
	handle_unless_ignored(SIGINT);
	handle_unless_ignored(SIGQUIT);
}

void terminal_page(struct terminal *terminal)
{
	struct stat output;

	/* What reads a pipe may well write to the screen. */
	if (terminal->shows_output || (terminal->progress && !fstat(STDOUT_FILENO, &output) &&
				       (S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode))))
		progress_silence(terminal->progress);

	const char *pager = terminal->shows_output ? choose_pager(terminal) : NULL;
	terminal->paging = WHEN_NEVER;
	if (pager)
		start_pager(terminal, pager);
}

struct error *terminal_close(struct terminal *terminal)
{
	int status = 0;

	progress_free(TAKE(terminal->progress));
	if (!terminal->pager_pid)
		return NULL;
	signal(SIGINT, SIG_IGN);
	signal(SIGQUIT, SIG_IGN);
	close(STDOUT_FILENO);
	TEMP_FAILURE_RETRY(waitpid(terminal->pager_pid, &status, 0));
	if (!WIFEXITED(status) || !WEXITSTATUS(status) || WEXITSTATUS(status) > STATUS_SIGNAL_BASE)
		return NULL;
	return error_new(ERROR_SYSTEM,
			 "the pager '%s' failed with status %d\n"
			 "Set PAGER or PERF_PAGER to another, or give 'tacho --no-pager'.",
			 terminal->pager, WEXITSTATUS(status));
}

void terminal_abandon(void)
{
	static const char clear_progress[] = "\r\033[K";
	pid_t pager = fcntl(STDOUT_FILENO, F_GETOWN);

	if (pager > 0) {
		close(STDOUT_FILENO);
		TEMP_FAILURE_RETRY(waitpid(pager, NULL, 0));
	} else if (isatty(STDERR_FILENO) && !is_dumb()) {
		(void)!write(STDERR_FILENO, clear_progress, sizeof(clear_progress) - 1);
	}
}
