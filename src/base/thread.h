/*
 * A thread that may not have been started, so that clean-up code can join it in any case. Its
 * function returns a `struct error *` or NULL, which the join hands on. A zeroed handle has no
 * thread. Only its owner starts and joins it.
 */
#pragma once

#include "base/pool.h"

struct thread_handle {
	pthread_t id;
	bool running;
};

/* The new thread has signals blocked. */
static inline MUST_USE struct error *thread_spawn(struct thread_handle *thread,
						  void *(*run)(void *), void *argument)
{
	assert(!thread->running);

	int code = thread_start(&thread->id, run, argument);
	thread->running = !code;
	return code ? error_system(code, "cannot start a thread") : NULL;
}

static inline MUST_USE struct error *thread_join(struct thread_handle *thread)
{
	void *error = NULL;

	if (thread->running)
		pthread_join(thread->id, &error);
	thread->running = false;
	return error;
}

static inline void cleanup_lock(pthread_mutex_t **mutex)
{
	pthread_mutex_unlock(*mutex);
}

/* Holds the mutex to the end of the block. */
#define HOLD_LOCK(mutex)      \
	CLEANUP(cleanup_lock) \
	__attribute__((unused)) pthread_mutex_t *held_lock = (pthread_mutex_lock(mutex), (mutex))
