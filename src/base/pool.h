/*
 * A pool of worker threads. They start on first use, end in pool_free, and never take a signal
 * meant for the process. One thread owns the pool and calls pool_run, in which it works too.
 */
#pragma once

#include <pthread.h>

#include "base/error.h"

enum { POOL_MAX_WORKERS = 256, PER_WORKER_ALIGNMENT = 128 };

struct pool;

/* Does item `item`. `worker` is below pool_workers, and no two calls at one time share it. */
typedef MUST_USE struct error *pool_job(void *context, size_t item, unsigned worker);

/* `workers` includes the calling thread; 0 chooses by the CPUs available. NULL without memory. */
struct pool *pool_new(unsigned workers);
void pool_free(struct pool *pool);
DEFINE_AUTO(pool)

unsigned pool_workers(const struct pool *pool);
/* While set, one worker rests, to leave its CPU to a thread that all will have to wait for. */
void pool_spare_cpu(struct pool *pool, bool spare);
/*
 * Does items 0 to count - 1, starting them in that order, and waits. After an error no more are
 * started, and the lowest item's error is returned. Jobs must not call this themselves.
 */
MUST_USE struct error *pool_run(struct pool *pool, size_t count, pool_job *job, void *context);

/* Follows a struct that each worker has one of, so that no two share a cache line or its pair. */
#define PER_WORKER __attribute__((aligned(PER_WORKER_ALIGNMENT)))
/* A zeroed array of such structs, one for each worker; to be freed. NULL without memory. */
void *pool_worker_array(const struct pool *pool, size_t item_size);

/* pthread_create with signals blocked in the new thread. Returns an errno value. */
MUST_USE int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
