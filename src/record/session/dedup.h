/*
 * A thread that was born during the attach may have each event twice: inherited, and opened on it.
 * So then have the threads that it starts. For each thread, event and CPU, this keeps the records
 * of the descriptor that was seen first. The caller owns the struct; one thread at a time uses it.
 */
#pragma once

#include "base/map.h"
#include "record/session/session.h"

/* A zeroed one is empty. */
struct dedup {
	MAP(uint32_t) births; /* by tid: how often it has been given out */
	MAP(uint32_t) kept_source; /* by thread, event and CPU */
};

/* Give it every chunk once, before dedup_remove sees samples of the threads that are born in it. */
MUST_USE struct error *dedup_note_forks(struct dedup *dedup, const struct buffer *chunks,
					size_t count);
/* Takes the duplicates out of a round's chunks, one for each ring. */
MUST_USE struct error *dedup_remove(struct dedup *dedup, const struct session *session,
				    struct buffer *chunks);
void dedup_release(struct dedup *dedup);
