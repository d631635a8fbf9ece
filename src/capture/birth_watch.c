#include "capture/birth_watch.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/clock.h"

/* The tracer is forked from a process with threads, so it takes no lock and allocates nothing. */

enum { TRACER_SOCKET = 0, PATIENCE_MS = 50 };

struct birth_tracer {
	struct birth_tally *tally;
	bool awaits_answer, caller_is_stopped;
};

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

/* The letter that ps shows, or 0. */
static char state_of(pid_t tid)
{
	char text[128];

	snprintf(text, sizeof(text), "/proc/%d/stat", tid);

	AUTO_CLOSE int fd = open(text, O_RDONLY);
	ssize_t size = fd < 0 ? 0 : read(fd, text, sizeof(text));
	const char *name_end = size > 2 ? memrchr(text, ')', (size_t)size - 2) : NULL;
	return name_end ? name_end[2] : '\0';
}

/* Waits until the socket is ready, unless the caller is stopped: that must not stop the target. */
static bool await(struct birth_tracer *tracer, short event)
{
	struct pollfd polled = { .fd = TRACER_SOCKET, .events = event };

	while (poll(&polled, 1, tracer->caller_is_stopped ? 0 : PATIENCE_MS) <= 0) {
		tracer->caller_is_stopped = tolower(state_of(getppid())) == 't';
		if (tracer->caller_is_stopped)
			return false;
	}
	tracer->caller_is_stopped = false;
	return true;
}

static bool tell(struct birth_tracer *tracer, struct task_news news)
{
	return await(tracer, POLLOUT) && put(TRACER_SOCKET, &news, sizeof(news));
}

/* True once no answer is outstanding. */
static bool collect_answer(struct birth_tracer *tracer)
{
	char answer;

	if (tracer->awaits_answer && await(tracer, POLLIN) && get(TRACER_SOCKET, &answer, 1))
		tracer->awaits_answer = false;
	return !tracer->awaits_answer;
}

static void hold(struct birth_tracer *tracer, pid_t tid, bool will_run)
{
	uint64_t start = monotonic_now();
	bool told = collect_answer(tracer) && tell(tracer, (struct task_news){ tid, TASK_IS_HELD });

	tracer->awaits_answer |= told;
	if (!(told && collect_answer(tracer)) && tracer->caller_is_stopped)
		tracer->tally->unserved += will_run;
	tracer->tally->held_ns += will_run ? monotonic_now() - start : 0;
}

static void handle_status(struct birth_tracer *tracer, pid_t tid, int status)
{
	int event = status >> 16;

	if (!WIFSTOPPED(status)) {
		tell(tracer, (struct task_news){ tid, TASK_HAS_ENDED });
	} else if (event != PTRACE_EVENT_STOP) {
		trace(PTRACE_CONT, tid, event ? 0 : WSTOPSIG(status));
	} else {
		/* A task that job control has stopped must stay so. */
		bool will_run = WSTOPSIG(status) == SIGTRAP;

		hold(tracer, tid, will_run);
		trace(will_run ? PTRACE_CONT : PTRACE_LISTEN, tid, 0);
	}
}

static struct seizure seize(const struct thread_list *threads)
{
	vec_for_each(thread, &threads->ids) {
		int code = trace(PTRACE_SEIZE, thread->tid,
				 PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE);

		/* A thread that has ended cannot be traced, and starts nothing. */
		if (code && code != ESRCH && !strchr("ZX", state_of(thread->tid)))
			return (struct seizure){ thread->tid, code };
	}
	return (struct seizure){ 0 };
}

static void run_tracer(int socket, const struct thread_list *threads, struct birth_tally *tally)
{
	struct birth_tracer tracer = { .tally = tally };
	struct signalfd_siginfo ignored;
	sigset_t all;
	int status;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, NULL);
	signal(SIGCHLD, SIG_DFL);
	/* A SIGSTOP for our job would otherwise freeze a target outside it. */
	setpgid(0, 0);
	/* It must keep no event, pipe or workload's gate open. */
	dup2(socket, TRACER_SOCKET);
	closefrom(TRACER_SOCKET + 1);

	struct pollfd polls[] = { { .fd = TRACER_SOCKET, .events = POLLRDHUP },
				  { .fd = signalfd(-1, &all, 0), .events = POLLIN } };
	struct seizure seizure = polls[1].fd < 0 ? (struct seizure){ 0, errno } : seize(threads);
	if (!put(TRACER_SOCKET, &seizure, sizeof(seizure)) || seizure.code)
		return;
	while (TEMP_FAILURE_RETRY(poll(polls, COUNT_OF(polls), -1)) > 0 && !polls[0].revents &&
	       read(polls[1].fd, &ignored, sizeof(ignored)) > 0) {
		/* A busy target may never run out of news, so the socket is looked at in between.
		 */
		for (pid_t tid;
		     !poll(polls, 1, 0) && (tid = waitpid(-1, &status, __WALL | WNOHANG)) > 0;)
			handle_status(&tracer, tid, status);
	}
}

struct error *birth_watch_start(struct birth_watch *out, const struct thread_list *threads)
{
	struct seizure seizure;
	int ends[2];
	void *shared = mmap(NULL, sizeof(*out->tally), PROT_READ | PROT_WRITE,
			    MAP_SHARED | MAP_ANONYMOUS, -1, 0);

	*out = (struct birth_watch){ .tally = shared == MAP_FAILED ? NULL : shared };
	if (!out->tally || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends))
		return error_system(errno, "cannot watch for new tasks");

	AUTO_CLOSE int ours = ends[0];
	AUTO_CLOSE int theirs = ends[1];
	pid_t tracer = fork();
	if (tracer < 0)
		return error_system(errno, "cannot watch for new tasks");
	if (!tracer) {
		run_tracer(theirs, threads, out->tally);
		_exit(0);
	}
	close(take_descriptor(&theirs));
	out->tracer = tracer;
	out->socket = take_descriptor(&ours);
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
	if (watch->tally)
		munmap(TAKE(watch->tally), sizeof(*watch->tally));
	if (!watch->tracer)
		return;
	birth_watch_interrupt(watch);
	close(watch->socket);
	TEMP_FAILURE_RETRY(waitpid(watch->tracer, NULL, 0));
	watch->tracer = 0;
}
