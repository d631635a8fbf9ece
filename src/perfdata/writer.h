/*
 * Writes perf.data. After every flush a file is one that perf reads: its header counts the whole
 * records on disk, and announces no features until they are there. The writer copies what it does
 * not write at once, and the descriptor stays the caller's. One thread at a time may use it.
 */
#pragma once

#include "perfdata/describe.h"

/* The caller sets `fd`, `name`, `pipe_form` and `compression`. All else starts as zero. */
struct writer {
	int fd;
	const char *name; /* for errors */
	bool pipe_form;
	int compression; /* zstd's level, or 0 */

	uint64_t size; /* of all that has been written */
	uint64_t data_offset, data_end;
	uint64_t attrs_offset, attrs_size, attr_entry_size;
	struct {
		uint64_t offset, size; /* the offset is 0 until it is written */
	} sections[FEATURE_LIMIT];
	uint64_t plain_bytes; /* of the records, before compression */
	struct buffer pending, plain;
	struct ZSTD_CCtx_s *compressor;
	uint64_t due; /* see writer_hurry; 0 for no hurry */
	uint64_t ns_per_kib; /* what the chosen level took last time */
	uint64_t hurried_bytes; /* of plain_bytes: those that got level 1 instead */
	bool has_table; /* writer_finish has made room for the table of features */
};

/* Writes all that comes before the records. This adds EVENT_DESC and GROUP_DESC to `payloads`. */
MUST_USE struct error *writer_begin(struct writer *writer, struct written_events events,
				    struct payloads *payloads);
/* Takes whole records. They may wait for the next flush. */
MUST_USE struct error *writer_add(struct writer *writer, const void *records, size_t size);
/* The same for a buffer, which is emptied. */
MUST_USE struct error *writer_take(struct writer *writer, struct buffer *records);
/* A record that is only a header, such as FINISHED_ROUND. */
MUST_USE struct error *writer_mark(struct writer *writer, enum record_type type);
/*
 * The next flush should end by `due`, in nanoseconds of CLOCK_MONOTONIC. What the chosen level
 * cannot compress by then gets level 1. Of several calls, the earliest time counts.
 */
void writer_hurry(struct writer *writer, uint64_t due);
MUST_USE struct error *writer_flush(struct writer *writer);
/*
 * Whole records, cut into pieces anywhere, straight to a plain file that has just been flushed.
 * Async-signal-safe. Returns 0, or an errno value with the file as it was.
 */
int writer_append(struct writer *writer, const struct bytes *pieces, size_t count);
/*
 * Ends the records and writes the features; a pipe has had its own at the start. It may be called
 * again to add up to four more. If that fails, the file stays as it was.
 */
MUST_USE struct error *writer_finish(struct writer *writer, struct payloads *payloads);
void writer_release(struct writer *writer);
