/*
 * Describes each process of a live source when it is first heard of. Most of a machine's processes
 * sleep, so listing them all would delay the start, and hold their files for nothing.
 */
#pragma once

#include "record/session/session.h"

struct newcomers {
	const struct session *session;
	struct notes *notes;
	uint64_t *known; /* a bit for each pid */
	VEC(int32_t) postponed; /* their maps were too long for a quick start */
	struct buffer records; /* not handed out yet */
	uint64_t began, last_doubt;
	uint64_t longest_listing; /* if not 0: what a process lacks after this long is given up */
	bool doubts; /* records were lost: some of the known may have changed unseen */
};

struct error *newcomers_init(struct newcomers *newcomers, const struct session *session,
			     uint64_t longest_listing, struct notes *notes);
/* In place of newcomers_init. Describes the kernel, and the processes asked for. */
struct error *newcomers_begin(struct newcomers *newcomers, const struct session *session,
			      struct notes *notes);
/* Replaces *out by the records that have to come before those of the chunks. */
struct error *newcomers_describe(struct newcomers *newcomers, const struct buffer *chunks,
				 size_t count, struct buffer *out);
void newcomers_release(struct newcomers *newcomers);
