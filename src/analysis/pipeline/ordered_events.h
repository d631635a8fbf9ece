/*
 * A recording's switches, births, ends, losses and samples as thread events, in time order. A table
 * says which tracepoints matter, and which of their fields.
 *
 * The workers decode slices side by side, and then call `take` one at a time. The holder releases
 * the reader; the table and the pipeline outlive it.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "timing/losses.h"
#include "timing/scheduler.h"

enum { TRACEPOINT_VALUES = 3 };

/* The value of a field that the row does not name. */
#define NO_TRACEPOINT_VALUE UINT64_MAX

/* A row of the table. Of several for one name, the first whose fields all exist is used. */
struct tracepoint_use {
	const char *name;
	unsigned action; /* the user's own number, from 1 to 63 */
	const char *fields[TRACEPOINT_VALUES];
	unsigned variant; /* if not 0, the row is only for a reader of that variant */
	enum thread_event_kind kind;
	const char *tid; /* the field that names the thread, if it is not the one that ran */
};

/* A number is the word that ends with it, shifted down. All bits of `absent` are set for none. */
struct quick_field {
	uint32_t word_offset, shift;
	uint64_t absent;
};

struct tracepoint_decoder {
	const struct tracepoint_use *use; /* NULL for any other event */
	const struct trace_format *format;
	const struct trace_field *fields[TRACEPOINT_VALUES], *tid;
	struct quick_field quick[TRACEPOINT_VALUES];
	size_t quick_size; /* raw data that is at least this long may be read by `quick` */
};

struct ordered_frame {
	uint64_t address;
	struct dso_offset location;
	enum cpu_mode mode;
	bool is_return;
};

struct ordered_stack {
	size_t count;
	bool is_cut;
	struct ordered_frame frames[]; /* the leaf first */
};

/* Its pointers last until `take` returns. With `output`, it and `raw` last until that is written.
 */
struct ordered_event {
	struct thread_event thread;
	const char *comm; /* of the thread that ran; NULL if unknown, and for a fork or an exit */
	struct bytes raw; /* a sample's raw data, or the body of a record that is no sample */
	const struct addr_space *space; /* of the process that ran */
	const struct ordered_stack *stack; /* see `wants_stacks`; or NULL */
	uint32_t source; /* the index of a sample's event; KEY_NONE for another record */
	uint16_t type; /* of the record */
	/* 0 if no row is about it. Then of the fields below only values[0] is set: a sample's
	 * address. */
	uint16_t action;
	bool switched_off; /* it is still needed, to pair it with one that is not */
	const struct tracepoint_decoder *decoder;
	uint64_t values[TRACEPOINT_VALUES];
	const void *detail; /* what `inspect` has put there */
};

/* The user sets the members above the blank line. */
struct ordered_events {
	const struct tracepoint_use *table; /* it ends with a row without a name */
	unsigned variant;
	const char *timed; /* for messages: "exits" */
	void *context;
	MUST_USE struct error *(*take)(void *context, struct ordered_event *event);
	/* If not NULL: in place of `take`, which it can then inline. */
	MUST_USE struct error *(*take_many)(void *context, struct ordered_event *events,
					    size_t count);
	/* If not NULL: sees a row's event first, on its worker. For what is slow, such as stacks.
	 */
	MUST_USE struct error *(*inspect)(void *context, const struct sample_ctx *ctx,
					  struct ordered_event *event);
	bool inspects_all; /* any event, whose `action` and `values` it may then set */
	/* Also the recorder's forks for the threads that were there already. */
	bool wants_listings;
	/*
	 * For who prints while reading. Another thread walks the file's headers, and `losses_ahead`
	 * is known before the first `take`: then this pass is only good for finding them.
	 */
	bool looks_ahead;
	const struct slice_output *output; /* or NULL */
	/* Of the samples that have them; and the address of any other that is no tracepoint's. */
	bool wants_stacks;

	uint64_t actions; /* a bit for each that the recording holds */
	bool has_switches, losses_ahead;
	unsigned worker_in_turn;
	struct loss_lookout *lookout;
	struct tracepoint_decoder *decoders; /* by event */
	struct ordered_slice *slices; /* by worker */
	unsigned workers;
};

static inline size_t ordered_event_depth(const struct ordered_event *event)
{
	return event->stack ? event->stack->count : 0;
}

/* What the pipeline must be opened with. */
void ordered_events_prepare(struct pipeline_options *options);
/* Fails if the tracepoints' formats cannot be read, or a row's events were only sampled. */
MUST_USE struct error *ordered_events_open(struct ordered_events *reader,
					   const struct pipeline *pipeline);
/* Runs the pipeline. */
MUST_USE struct error *ordered_events_read(struct ordered_events *reader,
					   struct pipeline *pipeline);
void ordered_events_release(struct ordered_events *reader);

/*
 * A loss is told only when it is over, and by then a thread may have gone on, on another CPU. So
 * after a run: whether records were lost, and the input is a file that can be read again.
 */
bool ordered_events_need_second_pass(const struct pipeline *pipeline);
/* Takes the losses from a first pass, for the second. The caller releases them in either case. */
MUST_USE struct error *ordered_events_keep_losses(const struct pipeline *pipeline,
						  struct losses *first, struct losses *second);
/* What `looks_ahead` finds, for who must know before the run. */
MUST_USE struct error *ordered_events_foresee_losses(const char *path, bool *out);
