/* System calls with known arguments. The first argument chooses which. */
#define _GNU_SOURCE
#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#pragma GCC diagnostic ignored "-Wunused-result"

static void use_files(void)
{
	char text[64];
	int fd = open("made", O_RDWR | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOFOLLOW, 0640);
	int folder = open(".", O_RDONLY | O_DIRECTORY);
	struct statx status;

	write(fd, "12345", 5);
	pread64(fd, text, 3, 5000000000);
	fcntl(fd, F_GETFL);
	flock(fd, LOCK_EX | LOCK_NB);
	ioctl(fd, FIONREAD, text);
	dup3(fd, 67, O_CLOEXEC);
	renameat2(folder, "made", AT_FDCWD, "moved", 0);
	renameat2(folder, "missing", folder, "other", RENAME_NOREPLACE);
	fsync(67);
	symlinkat("moved", folder, "link");
	readlinkat(folder, "link", text, sizeof(text));
	statx(folder, "link", AT_SYMLINK_NOFOLLOW, STATX_SIZE | STATX_MODE, &status);
	faccessat(folder, "missing", R_OK | W_OK, 0);
	mkdirat(folder, "moved", 0700);
	unlinkat(folder, "link", 0);
	unlinkat(folder, "moved", 0);
	unlinkat(folder, "missing", AT_REMOVEDIR);
	close(fd);
	close(fd);
	close(67);
}

/* By syscall, since the C library of i386 would go through socketcall. */
static void use_sockets(void)
{
	struct sockaddr_in four = { AF_INET, 0, { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un local = { AF_UNIX, "nobody-listens" };
	socklen_t size = sizeof(four);
	struct iovec byte = { &(char){ 'x' }, 1 };
	struct msghdr message = { &four, sizeof(four), &byte, 1 };
	long fd = syscall(SYS_socket, AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, IPPROTO_UDP);

	syscall(SYS_setsockopt, fd, SOL_SOCKET, SO_REUSEADDR, &size, sizeof(size));
	syscall(SYS_bind, fd, &four, sizeof(four));
	syscall(SYS_getsockname, fd, &four, &size);
	syscall(SYS_sendmsg, fd, &message, MSG_NOSIGNAL);
	syscall(SYS_recvfrom, fd, byte.iov_base, 1, MSG_DONTWAIT, &four, &size);
	syscall(SYS_connect, syscall(SYS_socket, AF_UNIX, SOCK_STREAM, 0), &local, sizeof(local));
	printf("%d\n", ntohs(four.sin_port));
}

static void on_signal(int number)
{
	(void)number;
}

static void use_the_rest(void)
{
	int pair[2], word = 0, epoll = epoll_create1(EPOLL_CLOEXEC);
	char *page =
		mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	struct rlimit limit;

	mprotect(page, 4096, PROT_NONE);
	madvise(page, 4096, MADV_DONTNEED);
	pipe2(pair, O_NONBLOCK);
	epoll_ctl(epoll, EPOLL_CTL_ADD, pair[0], &(struct epoll_event){ 0 });
	read(pair[0], &word, 1);
	eventfd(3, EFD_NONBLOCK);
	memfd_create("scratch", MFD_CLOEXEC);
	getrandom(&word, 1, GRND_NONBLOCK);
	prlimit(0, RLIMIT_NOFILE, NULL, &limit);
	syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, 1, NULL, NULL, 0);
	signal(SIGUSR1, on_signal);
	kill(getpid(), SIGUSR1);
}

/* Paths in a page that is not loaded, in no memory, and with what would upset a terminal. */
static void use_odd_paths(void)
{
	int fd = open("page", O_RDWR | O_CREAT, 0600);

	write(fd, "from-the-disk\0/bin/true", 24);

	char *page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
	open(page, O_RDONLY);
	open((char *)16, O_RDONLY);
	open("a\"b\n\033[2J", O_RDONLY);
	page = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE, fd, 0);
	execve(page + 14, (char *[]){ "true", "two words", NULL }, NULL);
}

/* Moves 321 bytes from the file "source" to "copy". False if a call moves fewer than it should. */
static bool use_copies(void)
{
	int source = open("source", O_RDONLY), copy = open("copy", O_WRONLY | O_CREAT, 0600);
	int ends[2];

	return !pipe(ends) && copy_file_range(source, NULL, copy, NULL, 1, 0) == 1 &&
	       sendfile(copy, source, NULL, 20) == 20 &&
	       splice(source, NULL, ends[1], NULL, 300, 0) == 300 &&
	       splice(ends[0], NULL, copy, NULL, 300, 0) == 300;
}

static void *exec_from_thread(void *unused)
{
	open("in-thread", O_RDONLY);
	execl("/proc/self/exe", "calls", "open", "after-exec", "1", NULL);
	return unused;
}

static void use_tasks(void)
{
	pthread_t thread;

	if (!fork()) {
		usleep(300000);
		open("in-child", O_RDONLY);
		_exit(0);
	}
	wait(NULL);
	pthread_create(&thread, NULL, exec_from_thread, NULL);
	pause();
}

__attribute__((noinline)) static void descend(int depth)
{
	volatile char room[200] = { 0 };

	if (depth)
		descend(depth - 1);
	else
		getppid();
	room[0]++;
}

int main(int argc, char **argv)
{
	const char *mode = argc > 1 ? argv[1] : "";
	int count = (int)strtol(argv[argc - 1], NULL, 10);

	if (!strcmp(mode, "all")) {
		sched_yield();
		use_files();
		use_the_rest();
		use_sockets();
		sched_yield();
	} else if (!strcmp(mode, "odd")) {
		use_odd_paths();
	} else if (!strcmp(mode, "copy")) {
		return !use_copies();
	} else if (!strcmp(mode, "tasks")) {
		use_tasks();
	} else if (!strcmp(mode, "deep")) {
		descend(count);
	} else if (!strcmp(mode, "open")) {
		for (int i = 0; i < count; i++)
			open(argv[2], O_RDONLY);
	} else if (!strcmp(mode, "poll")) {
		for (;; usleep(20000))
			open(argv[2], O_RDONLY);
	} else if (!strcmp(mode, "ledger")) {
		int fd = open("ledger", O_WRONLY | O_CREAT, 0600);

		for (int i = 0; i < count; i++)
			write(fd, "abc", 3);
	} else {
		for (int i = 0; i < count; i++)
			getppid();
	}
	return 0;
}
