/*
 * Running sums for samples without stacks, in front of a profile's tables. Those cost a chain of
 * cache misses per sample. Here a sample touches one line, which is fetched while it waits in a
 * short queue. A sum is passed on when another needs its place, and at the end.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "analysis/profile/sample_log.h"

enum { LONE_SUMS = 65536, LONE_QUEUE = 8 };

struct lone_sum {
	uint64_t address;
	const struct space *space;
	uint64_t period;
	uint32_t context;
	uint16_t samples; /* 0: unused */
	uint8_t mode;
};

struct lone_sample {
	struct lone_sum one;
	struct lone_sum *pair; /* the two in its cache line; the smaller makes way */
	uint64_t time, logged_time; /* a wait is placed at its start, and logged at its end */
};

/* Set the first three, and zero the rest. */
struct lone_sums {
	struct error *(*pass_on)(void *receiver, const struct lone_sum *sum, struct place place,
				 uint32_t ticket);
	void *receiver;
	struct sample_log *log; /* may be NULL; then every ticket is 0 */

	struct lone_sum *sums;
	uint32_t *tickets; /* beside the sums, if there is a log */
	struct lone_sample queue[LONE_QUEUE];
	unsigned next;
	size_t held; /* the sums in use */
};

struct error *lone_sums_add(struct lone_sums *all, const struct visit *visit, uint32_t context,
			    uint64_t period);
/* After `visit` itself has been added. */
struct error *lone_sums_add_alike(struct lone_sums *all, const struct visit *visit,
				  uint32_t context, const struct alike_sample *samples,
				  size_t count);
struct error *lone_sums_flush(struct lone_sums *all);
void lone_sums_release(struct lone_sums *all);
