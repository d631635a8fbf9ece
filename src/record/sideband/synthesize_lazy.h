/*
 * Synthesizes the name and mappings of each process when its first record is seen. Most of a
 * machine's processes sleep, so listing them all would delay the start, and hold their files for
 * nothing. The caller owns the struct; the session and the notes outlive it. One thread uses it.
 */
#pragma once

#include "record/session/session.h"

struct lazy_synthesis {
	const struct session *session;
	struct notes *notes;
	uint64_t *known; /* a bit for each pid */
	VEC(int32_t) postponed; /* their maps were too long for a quick start */
	struct buffer records; /* not handed out yet */
	uint64_t began, last_reset;
	uint64_t longest_listing; /* if not 0: the maps that are not read in this time are given up
				   */
	bool saw_loss; /* so known processes may have changed unseen */
};

MUST_USE struct error *lazy_synthesis_init(struct lazy_synthesis *lazy,
					   const struct session *session, uint64_t longest_listing,
					   struct notes *notes);
/* In place of lazy_synthesis_init. It starts with the kernel, and the processes asked for. */
MUST_USE struct error *lazy_synthesis_begin(struct lazy_synthesis *lazy,
					    const struct session *session, struct notes *notes);
/* Replaces *out by the records that have to come before those of the chunks. */
MUST_USE struct error *lazy_synthesis_run(struct lazy_synthesis *lazy, const struct buffer *chunks,
					  size_t count, struct buffer *out);
void lazy_synthesis_release(struct lazy_synthesis *lazy);
