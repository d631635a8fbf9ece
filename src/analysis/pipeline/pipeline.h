/*
 * The one loop over a recording. For each window it brings the map history up to date, then hands
 * slices of samples to the workers while one of them reads the next window.
 *
 * The pipeline owns the stream, the pool and, unless it is lent a tracker, the maps and DSOs. One
 * thread opens, runs and frees it. A visitor's functions run on all workers at once, so they keep
 * their state by `ctx->worker`; a ctx lasts only for the call.
 */
#pragma once

#include "analysis/pipeline/filter.h"
#include "analysis/pipeline/stack_ends.h"
#include "base/choice.h"
#include "base/hash.h"
#include "base/pool.h"
#include "base/progress.h"
#include "perfdata/cpu_use.h"
#include "resolve/dso/tracker.h"
#include "resolve/unwind/stacks.h"
#include "stream/stream.h"

struct pipeline_options {
	const char *path;
	struct stream_options stream;
	struct symbol_options symbols;
	struct filter filter;
	uint64_t jobs; /* 0: by the CPUs available */
	uint64_t max_stack; /* 0: no limit */
	bool no_demangle, no_inline, hide_interpreter;
	bool guest_code; /* a guest's kernel is part of its VMM's own code, at the same addresses */
	bool verbose; /* the caveats also say what was read */
	enum choice hybrid_merge; /* the default is no, until pipeline_prefer_merged */
	/* A recorder's own, which has followed the file's mappings already; or NULL. */
	const struct tracker *tracker;
	struct progress *progress; /* may be NULL */
};

struct pipeline;

/* `options` and `notes` outlive the pipeline. */
MUST_USE struct error *pipeline_open(struct pipeline_options *options, struct notes *notes,
				     struct pipeline **out);
void pipeline_free(struct pipeline *pipeline);
DEFINE_AUTO(pipeline)

/* Puts a filter's times on the recording's clock. Opening has done so for that of the options. */
MUST_USE struct error *pipeline_fix_times(const struct pipeline *pipeline, struct filter *filter);

/* Before the run: makes one event of those on several kinds of core, unless the options say no. */
void pipeline_prefer_merged(struct pipeline *pipeline);

/*
 * Before the run: gives each sample its parallelism, and leaves waits out, as they have none.
 * `asker` names the option, for the error if the recording has no switches.
 */
MUST_USE struct error *pipeline_count_parallelism(struct pipeline *pipeline, const char *asker);
bool pipeline_counts_parallelism(const struct pipeline *pipeline);

/* Sees each record that changes the map history or the cgroups, and each of `record -s`. */
struct sideband_listener {
	void *context;
	MUST_USE struct error *(*take)(void *context, const struct record *record);
};

/* Before the run, which then calls it in time order, on its own thread. */
void pipeline_listen(struct pipeline *pipeline, struct sideband_listener listener);

const struct pipeline_options *pipeline_options(const struct pipeline *pipeline);
const struct recording *pipeline_recording(const struct pipeline *pipeline);
struct dsos *pipeline_dsos(const struct pipeline *pipeline);
const struct map_history *pipeline_maps(const struct pipeline *pipeline);
const struct cpu_use *pipeline_cpu_use(const struct pipeline *pipeline);
struct thread_log *pipeline_thread_log(const struct pipeline *pipeline);
/* NULL if it is not known. */
const char *pipeline_command_line(const struct pipeline *pipeline, int32_t pid, uint64_t time);
struct pool *pipeline_pool(const struct pipeline *pipeline);
enum arch pipeline_arch(const struct pipeline *pipeline);

/* One sample, or one other record. A sample that reads a group is visited once per member. */
struct sample_ctx {
	unsigned worker;
	struct record record;
	uint32_t event_index; /* of the event that it is shown as */
	const struct recorded_event *event; /* the one that took it; NULL for a round marker */
	struct sample sample; /* of another record: its trailer */
	struct sample_tail tail;
	/* The same address may hold another snapshot later. Its spaces and comm never change. */
	const struct thread_snapshot *snapshot;
	uint64_t time; /* for dso_offset_in */
	bool selected; /* by the filter */
	bool switched_off; /* by --switch-on or --switch-off */
	uint16_t parallelism; /* the threads on CPUs at its time; 0 unless they are counted */
	/* NULL but for a timed sample, which lasts sample.period nanoseconds, up to its time. */
	const struct timed_item *timed;

	const uint8_t *deferred_chain;
	struct pipeline_worker *state;
};

/*
 * The sample's stack, which lasts until the worker's next call. Unwinding happens only here.
 * Look its addresses up in ctx->snapshot as that is afterwards.
 */
MUST_USE struct error *sample_ctx_stack(const struct sample_ctx *ctx, const struct stack **out);

/* The length of a wait, and 0 for any other sample. */
uint64_t sample_ctx_wait(const struct sample_ctx *ctx);
/* The same, but a sleep counts with the wait for a CPU that follows it, and not by itself. */
uint64_t sample_ctx_whole_wait(const struct sample_ctx *ctx);

/* For looking up threads other than the sample's own. */
const struct map_history *sample_ctx_maps(const struct sample_ctx *ctx);

/* For a memory access, its latency. */
static inline uint64_t sample_ctx_weight(const struct sample_ctx *ctx)
{
	return ctx->event->attr.sample_type & SAMPLE_WEIGHT_STRUCT ? (uint32_t)ctx->tail.weight
								   : ctx->tail.weight;
}

/* Its part of the wall-clock time. Its time decides how to round, so that periods of 1 add up. */
static inline uint64_t sample_ctx_latency(const struct sample_ctx *ctx)
{
	uint64_t period = ctx->sample.period, threads = ctx->parallelism;

	return period / threads + (hash_u64(ctx->sample.time) % threads < period % threads);
}

/* A sample with nothing after its head, which differs from the one before it only in these. */
struct alike_sample {
	uint64_t ip, time, period;
};

enum { MOST_ALIKE = 64 };

struct traced_reader;

typedef MUST_USE struct error *slice_step(void *context, unsigned worker);

/* For what `slice_done` has left to print: workers spell it side by side, and write it in turn. */
struct slice_output {
	void *context;
	slice_step *spell, *write;
};

struct visitor {
	void *context;
	MUST_USE struct error *(*sample)(void *context, const struct sample_ctx *ctx);
	/* With stream.all_records. */
	MUST_USE struct error *(*other)(void *context, const struct sample_ctx *ctx);
	/* If not NULL: called after each slice by its worker, one at a time, in order. */
	slice_step *slice_done;
	const struct slice_output *output; /* or NULL */
	/* If not NULL: gets samples that follow a selected `ctx`, at much less cost. */
	MUST_USE struct error *(*alike)(void *context, const struct sample_ctx *ctx,
					const struct alike_sample *samples, size_t count);
	/* The same for tracepoints, which may differ in their events, threads and CPUs too. */
	MUST_USE struct error *(*traced)(void *context, unsigned worker,
					 struct traced_reader *reader);
	bool wants_unselected, wants_switched_off;
	bool wants_names; /* then the kernel's are read meanwhile */
};

MUST_USE struct error *pipeline_run(struct pipeline *pipeline, const struct visitor *visitor);
/* A run for the counts and the sideband alone. */
MUST_USE struct error *pipeline_skim(struct pipeline *pipeline);
/* Before the run: see stream_scan_ahead. */
struct scanned_part pipeline_scan_ahead(struct pipeline *pipeline);

/*
 * With a feed, call this after each run. Now and then it lets go of the tasks that have ended and
 * of the DSOs that nothing uses, so no snapshot, name or DSO may be held across it, other than
 * the DSOs for which `keep` (which may be NULL) calls dso_keep.
 */
MUST_USE struct error *pipeline_forget_dead(struct pipeline *pipeline, void (*keep)(void *context),
					    void *context);

/* What the run met. Complete once it has ended. */
struct pipeline_counts {
	struct stream_counts records;
	uint64_t damaged; /* records too short for their fields */
	uint64_t without_event; /* samples with an id that no event has */
	struct stack_ends stack_ends; /* of those that were asked for */
	/* If the recording has timed samples: the nanoseconds that the filter selects. */
	uint64_t spent[TIME_CATEGORIES];
	uint64_t spent_unwoken; /* of those, in sleeps whose wake-up was not seen */
	uint64_t spent_unsplit; /* and of those, in sleeps that may hide a wait for a CPU */
	bool never_switched_on; /* the event of --switch-on did not come */
	bool missed_a_waker; /* that was asked for */
	uint64_t command_ns; /* with stream.exits: from the command's exec to its end; 0 if unknown
			      */
};

const struct pipeline_counts *pipeline_counts(const struct pipeline *pipeline);
