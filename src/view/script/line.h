/*
 * The text of one sample, or of one other record. The events' styles are made before the pipeline
 * runs, and are only read after that. Each worker has a line_writer of its own, which owns the text
 * of the slice that it is working on.
 */
#pragma once

#include "resolve/probe/marker_arguments.h"
#include "tracefmt/formats.h"
#include "view/format/wall_clock.h"
#include "view/script/frames.h"
#include "view/script/sequence.h"

/* How one event's samples are shown. */
struct event_style {
	uint32_t fields; /* the FIELD_* flags of all that are shown */
	const struct script_field *after_head[MAX_SCRIPT_FIELDS]; /* ends with NULL */
	bool shows_stack, colored, narrow;
	const struct trace_format *format; /* with FIELD_TRACE */
	struct marker_points markers; /* in place of a format, for a static marker */
	struct buffer label; /* "  cycles: " */
};

/* The start of a thread's lines: its name and ids. */
struct thread_text {
	struct task_id task;
	const char *comm;
	uint32_t style; /* 0 while the entry is empty */
	struct buffer text;
};

enum { CACHED_THREADS = 64, PERIOD_WIDTH = 10 };

/* Each worker has its own. */
struct line_writer {
	struct frame_texts frames;
	const struct script_options *options;
	enum arch arch;
	struct wall_clock clock;
	struct steady_number seconds, period;
	struct thread_text threads[CACHED_THREADS];
	struct gapped_text out;
	uint64_t samples;
};

static inline struct thread_text *line_thread(struct line_writer *writer, int32_t tid)
{
	return &writer->threads[(uint32_t)tid % CACHED_THREADS];
}

MUST_USE struct error *line_add_sample(struct line_writer *writer, const struct event_style *style,
				       const struct sample_ctx *ctx);
/* `style` is NULL for a record that belongs to no event. */
MUST_USE struct error *line_add_record(struct line_writer *writer, const struct event_style *style,
				       const struct sample_ctx *ctx);
void line_writer_release(struct line_writer *writer);
