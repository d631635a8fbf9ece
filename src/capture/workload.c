#include "capture/workload.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

enum { STATUS_NOT_RUN = 127 };

/* Nobody could see or stop it from there, so it also ends when tacho is killed. */
static void leave_terminal(void)
{
	AUTO_CLOSE int null = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (isatty(fd))
			dup2(null, fd);
	prctl(PR_SET_PDEATHSIG, SIGTERM);
}

_Noreturn static void run_child(const struct workload_setup *setup, int gate)
{
	char go;

	/* If tacho has gone, the gate reads as closed and the command must not run unmeasured. */
	if (TEMP_FAILURE_RETRY(read(gate, &go, 1)) == 1) {
		if (setup->signal_mask)
			sigprocmask(SIG_SETMASK, setup->signal_mask, NULL);
		if (setup->output_to_stderr)
			dup2(STDERR_FILENO, STDOUT_FILENO);
		if (setup->off_terminal)
			leave_terminal();
		if (!setup->variable || !setenv(setup->variable, "1", true))
			execvp(setup->command[0], setup->command);

		int code = errno;
		send(gate, &code, sizeof(code), MSG_NOSIGNAL);
	}
	_exit(STATUS_NOT_RUN);
}

struct error *workload_prepare(struct workload *workload, const struct workload_setup *setup,
			       struct target *target)
{
	int ends[2];

	if (!setup->command)
		return NULL;
	/* Were it ignored, the exit status would be thrown away. */
	signal(SIGCHLD, SIG_DFL);
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot start '%s'", setup->command[0]);

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t pid = fork();
	if (pid < 0)
		return error_system(errno, "cannot start '%s'", setup->command[0]);
	if (!pid) {
		close(ours);
		run_child(setup, theirs);
	}
	*workload = (struct workload){ .pid = pid,
				       .name = setup->command[0],
				       .gate = take_descriptor(&ours) };
	target->program = setup->command[0];
	if (target->kind == TARGET_COMMAND) {
		target->threads.ids.count = 0;
		TRY_ALLOC(vec_push(&target->threads.ids, (struct thread_id){ pid, pid }));
	}
	return NULL;
}

static bool reap(struct workload *workload, int options)
{
	if (!workload->ended)
		workload->ended = TEMP_FAILURE_RETRY(wait4(workload->pid, &workload->wait_status,
							   options, &workload->usage)) != 0;
	return workload->ended;
}

struct error *workload_start(struct workload *workload)
{
	if (!workload->pid)
		return NULL;

	AUTO_CLOSE int gate = take_descriptor(&workload->gate);
	int code = 0;

	workload->started = true;
	if (send(gate, "", 1, MSG_NOSIGNAL) != 1)
		code = errno;
	else if (TEMP_FAILURE_RETRY(read(gate, &code, sizeof(code))) != sizeof(code))
		return NULL;
	reap(workload, 0);

	struct error *error = error_system(code, "cannot run '%s'", workload->name);
	if (code == ENOENT && !strchr(workload->name, '/'))
		return error_explain(error,
				     "It is not in PATH. For a program in this folder, write ./%s",
				     workload->name);
	return error;
}

bool workload_poll(struct workload *workload)
{
	return workload->pid && reap(workload, WNOHANG);
}

void workload_signal(struct workload *workload, int signal_number)
{
	if (!workload->pid || workload->stopped_by_us || workload_poll(workload))
		return;
	workload->stopped_by_us = true;
	kill(workload->pid, signal_number);
	kill(workload->pid, SIGCONT);
}

/* Ctrl-C reaches our whole process group. Many programs take a second one for "do not clean up". */
void workload_relay(struct workload *workload, int signal_number, bool from_kernel)
{
	if (signal_number == SIGINT && from_kernel && getpgid(workload->pid) == getpgrp())
		workload->stopped_by_us = true;
	workload_signal(workload, signal_number);
}

void workload_stop(struct workload *workload, int signal_number)
{
	static const struct timespec pause = { .tv_nsec = 10 * NS_PER_MS };
	sigset_t awaited;

	workload_signal(workload, signal_number);
	sigemptyset(&awaited);
	sigaddset(&awaited, SIGCHLD);
	sigaddset(&awaited, SIGINT);
	sigaddset(&awaited, SIGTERM);
	while (workload->pid && !workload_poll(workload)) {
		int received = sigtimedwait(&awaited, NULL, &pause);

		if (received == SIGINT || received == SIGTERM)
			kill(workload->pid, SIGKILL);
	}
}

int workload_exit_status(const struct workload *workload)
{
	if (!workload->ended || workload->stopped_by_us)
		return 0;
	if (WIFSIGNALED(workload->wait_status))
		return STATUS_SIGNAL_BASE + WTERMSIG(workload->wait_status);
	return WEXITSTATUS(workload->wait_status);
}

void workload_release(struct workload *workload)
{
	if (workload->pid && !workload->started)
		close(workload->gate);
	workload_stop(workload, workload->started ? SIGTERM : SIGKILL);
	*workload = (struct workload){ 0 };
}
