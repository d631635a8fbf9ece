/*
 * A thread that was born during the attach may have the events twice: inherited, and opened on it.
 * Its heirs then have them twice too. For each thread, only the copy heard first is kept.
 */
#pragma once

#include "record/session/session.h"

/* A zeroed one is empty. */
struct dedup {
	struct keyset threads, voices;
	VEC(uint32_t) births; /* for each of `threads`: how often its id has been given out */
	VEC(uint32_t) heard; /* for each of `voices`: the source that is kept */
};

/* Takes the records of the second copies out of the chunk. */
MUST_USE struct error *dedup_remove(struct dedup *dedup, const struct session *session,
				    struct buffer *chunk);
/* Give it every chunk once, before any with samples of the threads that are born in it. */
MUST_USE struct error *dedup_note_forks(struct dedup *dedup, const struct buffer *chunk);
void dedup_release(struct dedup *dedup);
