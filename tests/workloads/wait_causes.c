/*
 * wait_causes MODE: the thread "waiter" waits in a known way, and prints what it knows of that.
 *   lock     10 times for a mutex that "holder" keeps for 20 ms: the mutex's address
 *   starve   for a CPU, 20 times after "holder" woke it: those nanoseconds, by the kernel's count
 *   crowded  for a timer and then a CPU, 20 times: prints as starve does, at the start and the end
 *   disk     for 20 writes to reach the disk
 *   timer    50 times for a timer, while "holder" spins on its CPU
 *   vfork    uninterruptibly, for 100 ms
 *   naps     20 times for 2 ms, and once for 80 ms: the nanoseconds of each
 *   switch   5,000 times for "holder", and each does nothing else
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static sem_t to_waiter, to_holder;

static long long now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void spin(long long ms)
{
	for (long long end = now(CLOCK_THREAD_CPUTIME_ID) + ms * 1000000;
	     now(CLOCK_THREAD_CPUTIME_ID) < end;)
		continue;
}

__attribute__((noinline)) static void evict(void)
{
	pthread_mutex_lock(&mutex);
	sem_post(&to_waiter);
	usleep(20000);
	pthread_mutex_unlock(&mutex);
	sem_wait(&to_holder);
}

__attribute__((noinline)) static void lookup(void)
{
	pthread_mutex_lock(&mutex);
	pthread_mutex_unlock(&mutex);
	sem_post(&to_holder);
}

__attribute__((noinline)) static void nap(unsigned ms)
{
	long long start = now(CLOCK_MONOTONIC);

	usleep(ms * 1000);
	printf("%lld\n", now(CLOCK_MONOTONIC) - start);
}

static void *hold(void *mode)
{
	prctl(PR_SET_NAME, "holder");
	for (int i = 0; !strcmp(mode, "lock") && i < 10; i++)
		evict();
	for (int i = 0; !strcmp(mode, "starve") && i < 20; i++) {
		sem_post(&to_waiter);
		spin(5);
		sem_wait(&to_holder);
		usleep(1000);
	}
	for (int i = 0; !strcmp(mode, "switch") && i < 5000; i++) {
		sem_wait(&to_holder);
		sem_post(&to_waiter);
	}
	if (!strcmp(mode, "timer"))
		spin(1000);
	return NULL;
}

static int print_schedstat(void)
{
	char line[128];
	FILE *file = fopen("/proc/thread-self/schedstat", "r");

	if (!file)
		return 1;
	if (fgets(line, sizeof(line), file))
		fputs(line, stdout);
	return fclose(file);
}

static int starve(void)
{
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	for (int i = 0; i < 20; i++) {
		sem_wait(&to_waiter);
		sem_post(&to_holder);
	}
	return print_schedstat();
}

/* A batch thread that wakes preempts nobody. */
static int crowd(void)
{
	sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){ 0 });
	print_schedstat();
	for (int i = 0; i < 20; i++)
		usleep(10000);
	spin(3);
	return print_schedstat();
}

static int write_through(void)
{
	int fd = open("written", O_WRONLY | O_CREAT | O_SYNC, 0600);

	for (int i = 0; i < 20; i++)
		if (write(fd, "x", 1) != 1)
			return 1;
	return close(fd);
}

static int rest(void *unused)
{
	(void)unused;
	return usleep(100000);
}

int main(int count, char **arguments)
{
	static _Alignas(16) char stack[65536];
	char *mode = arguments[count - 1];
	cpu_set_t one = { 0 };
	pthread_t holder;

	prctl(PR_SET_NAME, "waiter");
	CPU_SET(sched_getcpu(), &one);
	sched_setaffinity(0, sizeof(one), &one);
	sem_init(&to_waiter, 0, 0);
	sem_init(&to_holder, 0, 0);
	pthread_create(&holder, NULL, hold, mode);
	for (int i = 0; !strcmp(mode, "lock") && i < 10; i++) {
		sem_wait(&to_waiter);
		lookup();
	}
	if (!strcmp(mode, "lock"))
		printf("%p\n", (void *)&mutex);
	for (int i = 0; !strcmp(mode, "timer") && i < 50; i++)
		nap(1);
	for (int i = 0; !strcmp(mode, "naps") && i <= 20; i++)
		nap(i == 10 ? 80 : 2);
	for (int i = 0; !strcmp(mode, "switch") && i < 5000; i++) {
		sem_post(&to_holder);
		sem_wait(&to_waiter);
	}
	if (!strcmp(mode, "vfork"))
		return clone(rest, stack + sizeof(stack), CLONE_VM | CLONE_VFORK, NULL) < 0;
	if (!strcmp(mode, "crowded"))
		return crowd();
	if (!strcmp(mode, "disk"))
		return write_through();
	return strcmp(mode, "starve") ? 0 : starve();
}
