#include "record/runtime/jvm.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "base/clock.h"
#include "base/text.h"
#include "object/common/regular_file.h"
#include "os/mappings.h"
#include "os/process_view.h"

#define PATIENCE (5 * NS_PER_SECOND)

struct file_name {
	char text[32];
};

static struct file_name map_name(const struct jvm *jvm)
{
	struct file_name name;

	snprintf(name.text, sizeof(name.text), "perf-%d.map", jvm->own_pid);
	return name;
}

/* Once the JVM has ended, only a /tmp that it shared with us is left. */
static int open_tmp(const struct system *system, const struct jvm *jvm)
{
	return jvm->shares_tmp ? open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC)
			       : process_folder(system, jvm->pid, "/tmp");
}

static bool holds(const struct buffer *bytes, const char *text)
{
	return bytes->size && memmem(bytes->data, bytes->size, text, strlen(text));
}

/* Its command line and its environment, with a space after each word. */
static bool read_options(const struct system *system, int32_t pid, struct buffer *out)
{
	bool whole = !system_read(system, out, "/proc/%d/cmdline", pid) &&
		     !system_read(system, out, "/proc/%d/environ", pid);

	for (size_t i = 0; i < out->size; i++)
		if (!out->data[i])
			out->data[i] = ' ';
	return whole;
}

static bool is_descriptor(void *context __attribute__((unused)), const char *path)
{
	return strstr(path, "/fd/");
}

bool jvm_meet(const struct system *system, int32_t pid, struct jvm *out)
{
	AUTO_CLOSE int foreign = process_foreign_folder(system, pid, "/tmp");
	AUTO_CLOSE int tmp = process_folder(system, pid, "/tmp");
	SCOPED(buffer) options = { 0 };
	struct stat status;
	char path[64];

	read_options(system, pid, &options);
	*out = (struct jvm){ .pid = pid,
			     .own_pid = process_own_pid(system, pid),
			     .shares_tmp = tmp >= 0 && foreign < 0,
			     .dumps_at_exit = holds(&options, "-XX:+DumpPerfMapAtExit") };
	out->had_map = !fstatat(tmp, map_name(out).text, &status, AT_SYMLINK_NOFOLLOW) &&
		       status.st_mtime >= process_started_at(system, pid);
	snprintf(path, sizeof(path), "/tmp/%s", map_name(out).text);

	struct mapped_by map = { .pid = pid, .tid = pid, .path = path };
	return out->own_pid &&
	       !(out->had_map && process_offer_paths(system, &map, is_descriptor, NULL));
}

bool jvm_has_ended(const struct system *system, const struct jvm *jvm)
{
	struct thread_status status;

	return !thread_status_read(system, jvm->pid, &status) || status.ended;
}

/* Reads the counters that a JVM shares with monitoring tools, if it does. */
static size_t read_counters(const struct system *system, int32_t pid, char *out, size_t size)
{
	SCOPED(mapping_list) list = { 0 };
	struct listed_mapping mapping;

	mapping_list_of_thread(system, (struct thread_id){ pid, pid }, &list);
	while (mapping_list_next(&list, &mapping)) {
		if (!strstr(mapping.path, "/hsperfdata_"))
			continue;

		AUTO_FREE char *path = text_format("/proc/%d/root%s", pid, mapping.path);
		AUTO_CLOSE int fd = -1;
		AUTO(error) *error = path ? regular_file_open(path, &fd) : NULL;
		ssize_t got = read(fd, out, size);
		return (size_t)MAX(got, 0);
	}
	return 0;
}

/* The counters tell. Without them, every place that may switch attaching off must be in view. */
static bool allows_attaching(const struct system *system, const struct thread_status *status)
{
	static const char label[] = "sun.rt.jvmCapabilities";
	static const char *const doubts[] = { "DisableAttachMechanism", "-XX:VMOptionsFile",
					      "-XX:Flags", " @", "JDK_JAVA_OPTIONS=@" };
	char counters[64 * KIB];
	size_t size = read_counters(system, status->id.pid, counters, sizeof(counters));
	const char *found = size ? memmem(counters, size - 1, label, sizeof(label)) : NULL;
	SCOPED(buffer) options = { 0 };

	if (found)
		return found[sizeof(label)] == '1';
	if (!text_equal(status->name, "java") || !read_options(system, status->id.pid, &options))
		return false;
	for (size_t i = 0; i < COUNT_OF(doubts); i++)
		if (holds(&options, doubts[i]))
			return false;
	return true;
}

static bool takes_sigquit_now(const struct system *system, int32_t pid)
{
	SCOPED(buffer) file = { 0 };

	if (system_read(system, &file, "/proc/%d/status", pid))
		return false;

	const char *status = buffer_as_text(&file), *caught = strstr(status, "\nSigCgt:");
	return caught && strtoull(caught + strlen("\nSigCgt:"), NULL, 16) & BIT(SIGQUIT - 1) &&
	       !strcasestr(status, "\nState:\tt");
}

/* HotSpot starts its service thread once the dispatcher of signals is able to start the listener.
 */
static MUST_USE struct error *check_readiness(const struct system *system, const struct jvm *jvm,
					      struct thread_status *process)
{
	SCOPED(thread_list) threads = { 0 };
	bool dispatches = false, serves = false, listens = false;
	char name[32];

	TRY(process_list_threads(system, jvm->pid, &threads));
	vec_for_each(thread, &threads.ids) {
		system_line(system, name, sizeof(name), "/proc/%d/task/%d/comm", jvm->pid,
			    thread->tid);
		dispatches |= text_equal(name, "Signal Dispatch");
		serves |= text_equal(name, "Service Thread");
		listens |= text_equal(name, "Attach Listener");
	}
	if (listens)
		return error_new(ERROR_NOT_FOUND, "Its socket has gone from /tmp.");
	if (!dispatches || !serves || !takes_sigquit_now(system, jvm->pid) ||
	    !thread_status_read(system, jvm->pid, process))
		return error_new(ERROR_NOT_FOUND,
				 "It was stopped or still starting, or is no recent HotSpot.");
	if (!allows_attaching(system, process))
		return error_new(ERROR_UNSUPPORTED, "Its options may forbid attaching.");
	return NULL;
}

/* Returns a socket, or minus errno. Anyone can write to /tmp, so the peer must be the JVM. */
static int connect_to(const struct jvm *jvm, int tmp)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	struct timeval patience = { .tv_sec = PATIENCE / NS_PER_SECOND };
	struct ucred peer;
	socklen_t size = sizeof(peer);
	struct stat status;
	AUTO_CLOSE int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/.java_pid%d", tmp,
		 jvm->own_pid);
	if (fd < 0 || lstat(address.sun_path, &status))
		return -errno;
	if (!S_ISSOCK(status.st_mode))
		return -ENOTSOCK;
	if (setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof(patience)) ||
	    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof(patience)) ||
	    connect(fd, (struct sockaddr *)&address, sizeof(address)) ||
	    getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size))
		return -errno;
	return peer.pid == jvm->pid ? take_descriptor(&fd) : -EADDRINUSE;
}

static bool is_unheard(int connection)
{
	return connection == -ENOENT || connection == -ECONNREFUSED;
}

static int await_listener(const struct system *system, const struct jvm *jvm, int tmp)
{
	static const struct timespec pause = { .tv_nsec = 2 * NS_PER_MS };
	uint64_t deadline = monotonic_now() + PATIENCE;

	while (monotonic_now() < deadline && !jvm_has_ended(system, jvm)) {
		nanosleep(&pause, NULL);

		int connection = connect_to(jvm, tmp);
		if (!is_unheard(connection))
			return connection;
	}
	return -ETIMEDOUT;
}

static MUST_USE struct error *start_listener(const struct system *system, struct jvm *jvm, int tmp,
					     int *connection)
{
	struct thread_status process = { 0 };
	struct file_name trigger;

	TRY(check_readiness(system, jvm, &process));
	snprintf(trigger.text, sizeof(trigger.text), ".attach_pid%d", jvm->own_pid);

	/* The JVM heeds only a file of its own user's, or of the root of its own namespace. */
	AUTO_CLOSE int fd =
		openat(tmp, trigger.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (fd < 0)
		return error_system(errno, "Cannot create /tmp/%s", trigger.text);
	jvm->signalled = !fchown(fd, process.user, (gid_t)-1) && !kill(jvm->pid, SIGQUIT);
	*connection = jvm->signalled ? await_listener(system, jvm, tmp) : -errno;
	/* A frozen JVM gets the signal when it thaws. Without the file it would print its threads.
	 */
	if (*connection != -ETIMEDOUT || jvm_has_ended(system, jvm))
		unlinkat(tmp, trigger.text, 0);
	return NULL;
}

/* A request is a version, an operation and three arguments. The answer begins with a status. */
static MUST_USE struct error *request_map(int connection)
{
	static const char request[] = "1\0jcmd\0Compiler.perfmap\0\0";
	char answer[256];
	ssize_t got = send(connection, request, sizeof(request), MSG_NOSIGNAL);

	if (got > 0)
		got = recv(connection, answer, sizeof(answer), MSG_WAITALL);
	if (got <= 0)
		return error_system(got ? errno : ECONNRESET, "It gave no answer");
	if (*answer != '0')
		return error_new(ERROR_UNSUPPORTED, "It refused, as one before Java 17 does.");
	return NULL;
}

struct error *jvm_ask_for_map(const struct system *system, struct jvm *jvm)
{
	AUTO_CLOSE int tmp = open_tmp(system, jvm);
	struct stat status;

	if (tmp < 0)
		return error_system(-tmp, "Cannot reach its /tmp");

	AUTO_CLOSE int connection = connect_to(jvm, tmp);
	if (is_unheard(connection) && !jvm->signalled)
		TRY(start_listener(system, jvm, tmp, &connection));
	if (connection < 0)
		return error_system(-connection, "Cannot attach to it");
	TRY(request_map(connection));
	if (fstatat(tmp, map_name(jvm).text, &status, AT_SYMLINK_NOFOLLOW))
		return error_system(errno, "It could not write /tmp/%s", map_name(jvm).text);
	jvm->wrote_map = true;
	jvm->map_size = (uint64_t)status.st_size;
	return NULL;
}

void jvm_remove_map(const struct system *system, const struct jvm *jvm)
{
	AUTO_CLOSE int tmp = open_tmp(system, jvm);

	if (jvm->wrote_map && !jvm->had_map && !(jvm->dumps_at_exit && jvm_has_ended(system, jvm)))
		unlinkat(tmp, map_name(jvm).text, 0);
}
