/*
 * What the recorder writes into its files, counted and kept within --max-size. The recorder owns
 * it, and the session outlives it. One thread at a time uses it, except at the start: while the
 * early writer adds rounds, the writer thread may call record_output_add_state.
 */
#pragma once

#include "record/output/cpu_meter.h"
#include "record/output/file_series.h"
#include "record/output/outcome.h"
#include "record/session/dedup.h"
#include "record/unwind/probe_steps.h"
#include "record/unwind/round_unwinder.h"

struct record_output {
	const struct session *session;
	struct file_series series;
	pthread_mutex_t lock; /* for record_output_add_state and record_output_add_round */
	struct cpu_meter meter;
	struct outcome outcome;
	struct dedup dedup;
	struct probe_steps steps;
	uint64_t header_bytes; /* of the current file */
	uint64_t repeated_bytes; /* those, and its starting state */
	uint64_t earlier_record_bytes; /* of the files before it */
	uint64_t watched_until; /* with --off-cpu: the time of the last mark, if that was "on" */
	bool awaits_branches; /* they were asked for, and no sample has had any */
	bool saw_kernel;
};

/* Creates the first file, not yet under its name. */
MUST_USE struct error *record_output_open(struct record_output *output,
					  const struct session *session);
void record_output_release(struct record_output *output);

/* Writes synthesized records at once, and empties the buffer. */
MUST_USE struct error *record_output_add_state(struct record_output *output,
					       struct buffer *records);
/* Marks that all of them have been written. */
MUST_USE struct error *record_output_end_state(struct record_output *output);

/*
 * Makes the round's records into those that the file gets: without duplicates, at their true
 * addresses, and unwound if the unwinder is in use. `maps` and `next` may be NULL.
 */
MUST_USE struct error *record_output_filter(struct record_output *output,
					    const struct map_history *maps,
					    struct round_unwinder *unwinder, struct round *round,
					    struct round *next);
/* These leave the flush to the caller. */
MUST_USE struct error *record_output_add(struct record_output *output, const struct buffer *chunk);
/* `next` is the round that it had to wait for, or NULL. */
MUST_USE struct error *record_output_add_round(struct record_output *output, struct round *round,
					       const struct round *next);
/* How many more bytes of records --max-size allows. */
uint64_t record_output_room(const struct record_output *output);

/* Makes the current file whole. */
MUST_USE struct error *record_output_finish(struct record_output *output);
/* Adds the current file, once nothing more is written to it, to the outcome. */
void record_output_count_file(struct record_output *output);
/* Finishes the file and creates another. *finished may be set even if that fails. */
MUST_USE struct error *record_output_next_file(struct record_output *output,
					       struct finished_file **finished);
/* Gives the new file its starting state. */
MUST_USE struct error *record_output_resume(struct record_output *output,
					    const struct buffer *history);
