#include "capture/birth_watch.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The tracer is forked from a process with threads, so it makes only system calls. */

struct seizure {
	int32_t tid, code;
};

static bool put(int socket, const void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(send(socket, message, size, MSG_NOSIGNAL)) == (ssize_t)size;
}

static bool get(int socket, void *message, size_t size)
{
	return TEMP_FAILURE_RETRY(recv(socket, message, size, 0)) == (ssize_t)size;
}

static int trace(long request, pid_t tid, long data)
{
	return syscall(SYS_ptrace, request, tid, 0L, data) ? errno : 0;
}

/* False if nobody listens any more. */
static bool handle_status(int socket, pid_t tid, int status)
{
	struct task_news news = { tid, WIFSTOPPED(status) ? TASK_IS_HELD : TASK_HAS_ENDED };
	int event = status >> 16;
	char answer;

	if (!WIFSTOPPED(status))
		return put(socket, &news, sizeof(news));
	if (event != PTRACE_EVENT_STOP) {
		trace(PTRACE_CONT, tid, event ? 0 : WSTOPSIG(status));
		return true;
	}

	bool answered = put(socket, &news, sizeof(news)) && get(socket, &answer, 1);
	/* A task that job control has stopped must stay so. */
	trace(WSTOPSIG(status) == SIGTRAP ? PTRACE_CONT : PTRACE_LISTEN, tid, 0);
	return answered;
}

static struct seizure seize(const struct thread_list *threads)
{
	vec_for_each(thread, &threads->ids) {
		int code = trace(PTRACE_SEIZE, thread->tid,
				 PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE);

		if (code && code != ESRCH)
			return (struct seizure){ thread->tid, code };
	}
	return (struct seizure){ 0 };
}

static void run_tracer(int socket, const struct thread_list *threads)
{
	struct signalfd_siginfo ignored;
	sigset_t all;
	int status;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	/* It must keep no event, pipe or workload's gate open. */
	dup2(socket, 0);
	closefrom(1);

	struct pollfd polls[] = { { .fd = 0, .events = POLLIN },
				  { .fd = signalfd(-1, &all, 0), .events = POLLIN } };
	struct seizure seizure = polls[1].fd < 0 ? (struct seizure){ 0, errno } : seize(threads);
	if (!put(0, &seizure, sizeof(seizure)) || seizure.code)
		return;
	do {
		for (pid_t tid; (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;)
			if (!handle_status(0, tid, status))
				return;
	} while (TEMP_FAILURE_RETRY(poll(polls, COUNT_OF(polls), -1)) > 0 && !polls[0].revents &&
		 read(polls[1].fd, &ignored, sizeof(ignored)) > 0);
}

struct error *birth_watch_start(struct birth_watch *out, const struct thread_list *threads)
{
	struct seizure seizure;
	int ends[2];

	*out = (struct birth_watch){ 0 };
	if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot watch for new tasks");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t tracer = fork();
	if (tracer < 0)
		return error_system(errno, "cannot watch for new tasks");
	if (!tracer) {
		run_tracer(theirs, threads);
		_exit(0);
	}
	close(take_descriptor(&theirs));
	*out = (struct birth_watch){ tracer, take_descriptor(&ours) };
	if (!get(out->socket, &seizure, sizeof(seizure)))
		return error_system(ECHILD, "cannot watch for new tasks");
	return seizure.code ? error_system(seizure.code, "cannot trace task %d", seizure.tid)
			    : NULL;
}

bool birth_watch_next(const struct birth_watch *watch, struct task_news *out)
{
	return get(watch->socket, out, sizeof(*out));
}

void birth_watch_let_go(const struct birth_watch *watch)
{
	put(watch->socket, "", 1);
}

void birth_watch_interrupt(const struct birth_watch *watch)
{
	if (watch->tracer)
		shutdown(watch->socket, SHUT_RDWR);
}

void birth_watch_release(struct birth_watch *watch)
{
	if (!watch->tracer)
		return;
	birth_watch_interrupt(watch);
	close(watch->socket);
	TEMP_FAILURE_RETRY(waitpid(watch->tracer, NULL, 0));
	watch->tracer = 0;
}
