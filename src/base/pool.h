/* Worker threads. They start on first use, and never take a signal meant for the process. */
#pragma once

#include <pthread.h>

#include "base/error.h"

enum { POOL_MAX_WORKERS = 256 };

struct pool;

/* Does item `item`. `worker` is below pool_workers, and no two calls at one time share it. */
typedef struct error *pool_job(void *context, size_t item, unsigned worker);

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
struct error *pool_run(struct pool *pool, size_t count, pool_job *job, void *context);

/* pthread_create with signals blocked in the new thread. Returns an errno value. */
MUST_USE int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);
