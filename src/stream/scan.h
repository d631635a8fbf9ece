/*
 * The stream's first half: it reads records as they are stored, counts them, and holds them until
 * stream.c passes them on in windows. The two share the struct, and one thread at a time uses it.
 */
#pragma once

#include "stream/copies.h"
#include "stream/links.h"
#include "stream/parallelism.h"
#include "stream/stream.h"
#include "stream/waits.h"
#include "timing/thread_log.h"

#define WINDOW_BYTES (3 * MIB)
#define LARGE_LIST_BYTES (32 * MIB)

enum window_stage { WINDOW_NOT_BEGUN, WINDOW_SCANNING, WINDOW_SCANNED, WINDOW_MADE };

struct stream {
	struct reader reader;
	struct stream_options options;
	struct stream_counts counts;
	struct record_refs changes, items, spare;
	struct copies copies;
	struct links links;
	struct waits waits;
	struct parallelism parallelism;
	struct thread_log thread_log;
	struct window windows[2];
	uint64_t window_count;
	enum window_stage stage; /* of the next window */
	uint64_t window_end; /* its time, once it is scanned */
	struct error *error_ahead;

	bool described; /* the first sample has come: the events are fixed */
	bool timed; /* every kernel record has a time */
	int sample_time_offset; /* in the record, if all events agree; else -1 */
	uint64_t newest, newest_by_last_round;
	uint64_t safe_time; /* nothing up to this time is still to come */
	uint64_t passed_time; /* windows have taken all up to this time */
	uint64_t abandoned_time; /* samples before this wait no longer for their chains */
	uint64_t bytes, bytes_at_window, sample_bytes;
	bool shuffled; /* some record so far came after a later one, or is a copy */
	bool holds_switches; /* the first items, in case parallelism is to be counted */
	bool hides_calls;
	bool overdue; /* the window is to end here, however small it is */
	bool ended;
};

/* Until the first sample, any recording may turn out to hold waits. */
static inline bool may_hold_waits(const struct stream *stream)
{
	return stream->described ? stream->waits.events.present
				 : stream->options.off_cpu != OFF_CPU_RAW;
}

/* Works out from the events so far where records have their times. */
void scan_study_events(struct stream *stream);
/* At the first sample, or at the end if there is none. */
MUST_USE struct error *scan_finish_description(struct stream *stream);
/* Reads `bytes` more, or to the end. */
MUST_USE struct error *scan_bytes(struct stream *stream, uint64_t bytes);
/* Reads about as much as a window holds. */
MUST_USE struct error *scan_window(struct stream *stream);
