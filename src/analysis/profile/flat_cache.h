/*
 * Running sums for samples without stacks, in front of a profile's tables. Those cost a chain of
 * cache misses per sample. Here a sample touches one line, which is fetched while it waits in a
 * short queue. A sum is passed on when another needs its place, and at the end. Each worker has its
 * own cache, which owns its sums and borrows the batch and the log.
 */
#pragma once

#include "analysis/profile/insert_batch.h"

enum { FLAT_CACHE_SUMS = 65536, FLAT_QUEUE = 8 };

struct flat_sum {
	uint64_t address;
	const struct addr_space *space;
	uint64_t period;
	uint32_t context;
	uint16_t samples; /* 0: unused */
	uint8_t mode;
};

struct flat_sample {
	struct flat_sum one;
	struct flat_sum *pair; /* the two in its cache line; the smaller makes way */
	uint64_t time, logged_time; /* a wait is placed at its start, and logged at its end */
};

/* Set `batch` and `log`; the rest starts as zeros. */
struct flat_cache {
	struct insert_batch *batch; /* takes the sums that are passed on */
	struct sample_log *log; /* may be NULL; then every ticket is 0 */

	struct flat_sum *sums;
	uint32_t *tickets; /* beside the sums, if there is a log */
	struct flat_sample queue[FLAT_QUEUE];
	unsigned next;
	size_t held; /* the sums in use */
};

MUST_USE struct error *flat_cache_add(struct flat_cache *cache, const struct sample_ctx *ctx,
				      uint32_t context, uint64_t period);
/* After `ctx` itself has been added. */
MUST_USE struct error *flat_cache_add_alike(struct flat_cache *cache, const struct sample_ctx *ctx,
					    uint32_t context, const struct alike_sample *samples,
					    size_t count);
MUST_USE struct error *flat_cache_flush(struct flat_cache *cache);
void flat_cache_release(struct flat_cache *cache);
