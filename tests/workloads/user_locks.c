/*
 * usage: user_locks KIND
 * ROUNDS times, `hold` keeps a lock until `take` has slept on it for 10 ms. KIND says which lock:
 *   mutex, member, heap, rwlock, semaphore, pi   in one process
 *   shared    in the file "memory", which two processes map at different addresses
 *   inherited in anonymous memory that they share
 *   condvar   `take` waits for a signal, and then for the mutex that `hold` still has
 * Prints the nanoseconds that `take` spent in all.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "asleep.h"
#include "spin.h"

enum { ROUNDS = 5, OFFSET_IN_FILE = 0x140 };

pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
pthread_rwlock_t table_lock = PTHREAD_RWLOCK_INITIALIZER;
pthread_cond_t has_work = PTHREAD_COND_INITIALIZER;
sem_t tickets;
/* Its lock lies beyond the pages that the file provides. */
struct {
	char before[0x10000];
	pthread_mutex_t lock;
} server;

static const char *kind;
static pthread_mutex_t *mutex = &cache_lock;
static int forks, held[2], taken[2];
static pid_t taker;

static int is(const char *name)
{
	return !strcmp(kind, name);
}

static void pass(const int *ends)
{
	if (write(ends[1], "", 1) != 1)
		abort();
}

static void await(const int *ends)
{
	if (read(ends[0], &(char){ 0 }, 1) != 1)
		abort();
}

FUNCTION void hold(void)
{
	if (is("condvar")) {
		pass(held);
		let_sleep_in_futex(taker);
	}
	is("rwlock")	  ? pthread_rwlock_wrlock(&table_lock)
	: is("semaphore") ? sem_wait(&tickets)
			  : pthread_mutex_lock(mutex);
	is("condvar") ? (void)pthread_cond_signal(&has_work) : pass(held);
	let_sleep_in_futex(taker);
	is("rwlock")	  ? pthread_rwlock_unlock(&table_lock)
	: is("semaphore") ? sem_post(&tickets)
			  : pthread_mutex_unlock(mutex);
}

FUNCTION void take(void)
{
	if (is("rwlock")) {
		pthread_rwlock_rdlock(&table_lock);
		pthread_rwlock_unlock(&table_lock);
	} else if (is("semaphore")) {
		sem_wait(&tickets);
		sem_post(&tickets);
	} else {
		pthread_mutex_lock(mutex);
		if (is("condvar"))
			pthread_cond_wait(&has_work, mutex);
		pthread_mutex_unlock(mutex);
	}
}

FUNCTION void *holder(void *unused)
{
	for (int i = 0; i < ROUNDS; i++) {
		hold();
		await(taken);
	}
	return unused;
}

static pthread_mutex_t *map_shared(void)
{
	int fd = is("shared") ? open("memory", O_RDWR | O_CREAT, 0600) : -1;

	if (fd >= 0 && ftruncate(fd, 4096))
		abort();

	char *memory = mmap(NULL, 4096, PROT_READ | PROT_WRITE,
			    MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS : 0), fd, 0);
	return (void *)(memory + OFFSET_IN_FILE);
}

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000LL + time.tv_nsec;
}

static void take_turns(void)
{
	pthread_t thread;
	long long spent = 0;

	taker = getpid();
	if (!forks)
		pthread_create(&thread, NULL, holder, NULL);
	else if (!fork())
		_exit(holder(NULL) != NULL);
	for (int i = 0; i < ROUNDS; i++) {
		await(held);
		spent -= now();
		take();
		spent += now();
		pass(taken);
	}
	forks ? wait(NULL) : pthread_join(thread, NULL);
	printf("%lld\n", spent);
}

int main(int argc, char **argv)
{
	pthread_mutexattr_t attributes;

	if (argc != 2 || pipe(held) || pipe(taken))
		return 1;
	kind = argv[1];
	forks = is("shared") || is("inherited");
	mutex = is("member") ? &server.lock
		: is("heap") ? malloc(sizeof(*mutex))
		: forks	     ? map_shared()
			     : mutex;
	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, forks);
	pthread_mutexattr_setprotocol(&attributes, is("pi") ? PTHREAD_PRIO_INHERIT : 0);
	pthread_mutex_init(mutex, &attributes);
	sem_init(&tickets, 0, 1);
	/* Another process takes the same turns first, with the file at another address. */
	if (forks && !fork()) {
		mutex = is("shared") ? map_shared() : mutex;
		take_turns();
		return 0;
	}
	wait(NULL);
	take_turns();
	return 0;
}
