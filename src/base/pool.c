#include "base/pool.h"

#include <sched.h>
#include <signal.h>
#include <string.h>

/* Each worker has tables of its own to fill and merge; past this, more of them gain little. */
enum { MOST_WORKERS_BY_DEFAULT = 16 };

struct helper {
	struct pool *pool;
	pthread_t thread;
	unsigned number;
};

struct pool {
	pthread_mutex_t lock;
	pthread_cond_t work_arrived, work_done;
	pool_job *job;
	void *context;
	size_t next, count, running;
	struct error *error;
	size_t error_item;
	bool closing, spares_cpu;
	unsigned workers, started;
	struct helper helpers[];
};

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
	static const int caused_by_the_thread[] = { SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPIPE };
	sigset_t blocked, before;

	sigfillset(&blocked);
	for (size_t i = 0; i < COUNT_OF(caused_by_the_thread); i++)
		sigdelset(&blocked, caused_by_the_thread[i]);
	pthread_sigmask(SIG_BLOCK, &blocked, &before);
	int code = pthread_create(thread, NULL, run, argument);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return code;
}

static unsigned default_workers(void)
{
	cpu_set_t allowed;

	if (sched_getaffinity(0, sizeof(allowed), &allowed) < 0)
		return MOST_WORKERS_BY_DEFAULT; /* more CPUs than a cpu_set_t holds */
	return MIN((unsigned)CPU_COUNT(&allowed), MOST_WORKERS_BY_DEFAULT);
}

struct pool *pool_new(unsigned workers)
{
	workers = workers ? MIN(workers, POOL_MAX_WORKERS) : default_workers();

	struct pool *pool = calloc(1, sizeof(*pool) + workers * sizeof(struct helper));
	if (!pool)
		return NULL;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work_arrived, NULL);
	pthread_cond_init(&pool->work_done, NULL);
	pool->workers = workers;
	return pool;
}

void pool_free(struct pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->work_arrived);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned i = 0; i < pool->started; i++)
		pthread_join(pool->helpers[i].thread, NULL);
	pthread_cond_destroy(&pool->work_arrived);
	pthread_cond_destroy(&pool->work_done);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

unsigned pool_workers(const struct pool *pool)
{
	return pool->workers;
}

void *pool_worker_array(const struct pool *pool, size_t item_size)
{
	size_t size = pool_workers(pool) * item_size;
	void *items = aligned_alloc(PER_WORKER_ALIGNMENT, size);

	assert(item_size % PER_WORKER_ALIGNMENT == 0);
	return items ? memset(items, 0, size) : NULL;
}

void pool_spare_cpu(struct pool *pool, bool spare)
{
	pthread_mutex_lock(&pool->lock);
	pool->spares_cpu = spare;
	pthread_mutex_unlock(&pool->lock);
}

static void keep_earliest_error(struct pool *pool, struct error *error, size_t item)
{
	pool->next = pool->count;
	if (pool->error && pool->error_item < item) {
		error_free(error);
		return;
	}
	error_free(pool->error);
	pool->error = error;
	pool->error_item = item;
}

/* Called, and returns, with the lock held. */
static void take_items(struct pool *pool, unsigned worker)
{
	while (pool->next < pool->count) {
		size_t item = pool->next++;

		pool->running++;
		pthread_mutex_unlock(&pool->lock);
		struct error *error = pool->job(pool->context, item, worker);
		pthread_mutex_lock(&pool->lock);
		pool->running--;
		if (error)
			keep_earliest_error(pool, error, item);
	}
	if (!pool->running)
		pthread_cond_signal(&pool->work_done);
}

static void *run_helper(void *argument)
{
	struct helper *helper = argument;
	struct pool *pool = helper->pool;

	pthread_mutex_lock(&pool->lock);
	while (!pool->closing) {
		if (!pool->spares_cpu || helper->number + 1 < pool->workers)
			take_items(pool, helper->number);
		pthread_cond_wait(&pool->work_arrived, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

/* Where the system gives no more threads, those there are do all the work. */
static void start_helpers(struct pool *pool, size_t items)
{
	while (pool->started + 1 < MIN(pool->workers, items)) {
		struct helper *helper = &pool->helpers[pool->started];

		*helper = (struct helper){ .pool = pool, .number = pool->started + 1 };
		if (thread_start(&helper->thread, run_helper, helper))
			return;
		pool->started++;
	}
}

struct error *pool_run(struct pool *pool, size_t count, pool_job *job, void *context)
{
	pthread_mutex_lock(&pool->lock);
	pool->job = job;
	pool->context = context;
	pool->next = 0;
	pool->count = count;
	start_helpers(pool, count);
	if (count > 1)
		pthread_cond_broadcast(&pool->work_arrived);
	take_items(pool, 0);
	while (pool->running)
		pthread_cond_wait(&pool->work_done, &pool->lock);

	struct error *error = TAKE(pool->error);
	pthread_mutex_unlock(&pool->lock);
	return error;
}
