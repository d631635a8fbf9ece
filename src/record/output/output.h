/* What goes into the files, counted and kept to --max-size. One thread at a time. */
#pragma once

#include "record/output/file_series.h"
#include "record/output/outcome.h"
#include "record/session/dedup.h"
#include "record/unwind/chains.h"

struct transcript {
	const struct session *session;
	struct volumes volumes;
	struct outcome outcome;
	struct twins twins;
	uint64_t header_bytes; /* of the current file */
	uint64_t repeated_bytes; /* those, and its starting state */
	uint64_t earlier_record_bytes;
	uint64_t watched_until; /* with --off-cpu: the time of the last mark, if that was "on" */
	bool awaits_branches; /* they were asked for, and no sample has had any */
	bool saw_kernel;
};

/* Creates the first file, not yet under its name. */
struct error *transcript_open(struct transcript *transcript, const struct session *session);
void transcript_release(struct transcript *transcript);

/* Records of what was there before the start. It empties the buffer. */
struct error *transcript_add_state(struct transcript *transcript, struct buffer *records);
struct error *transcript_end_state(struct transcript *transcript);

/*
 * Makes the round's records into those that the file gets: without twins, and unwound if `chains`
 * is in use. `next` may be NULL. Another thread may add to the transcript meanwhile.
 */
struct error *transcript_refine(struct transcript *transcript, struct chains *chains,
				struct round *round, struct round *next);
/* These leave the flush to the caller. */
struct error *transcript_add(struct transcript *transcript, const struct buffer *chunk);
/* `next` is the round that it had to wait for, or NULL. */
struct error *transcript_add_round(struct transcript *transcript, struct round *round,
				   const struct round *next);
/* How many more bytes of records --max-size allows. */
uint64_t transcript_room(const struct transcript *transcript);

/* Finishes the file and creates another. *finished may be set even if that fails. */
struct error *transcript_next_file(struct transcript *transcript,
				   struct finished_volume **finished);
/* Gives the new file its starting state. */
struct error *transcript_resume(struct transcript *transcript, const struct buffer *history);
