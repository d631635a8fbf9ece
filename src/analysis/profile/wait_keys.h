/*
 * The sort keys that tell why threads waited, for their rows in key_table.c. They keep no state,
 * and run on all workers at once.
 */
#pragma once

#include "analysis/profile/keys.h"

#define OF_SLEEPS \
	(BIT(TIME_BLOCKED) | BIT(TIME_UNINTERRUPTIBLE) | BIT(TIME_DISK) | BIT(TIME_ALREADY_WAITING))
#define OF_RUN_QUEUES (BIT(TIME_PREEMPTED) | BIT(TIME_RUNNABLE))

void waker_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out);
void waker_comm_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out);
void rival_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out);
void futex_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out);

MUST_USE struct error *wait_key_prepare(struct sort_key *key, struct sort_keys *keys,
					const struct recording *recording, struct notes *notes);
