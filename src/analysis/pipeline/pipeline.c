#include "analysis/pipeline/pipeline.h"

#include <sched.h>
#include <stdatomic.h>

#include "analysis/pipeline/command_life.h"
#include "analysis/pipeline/filter_setup.h"
#include "analysis/pipeline/off_cpu.h"
#include "analysis/pipeline/stack_cuts.h"
#include "base/clock.h"
#include "perfdata/hybrid.h"
#include "resolve/dso/tracker.h"
#include "stream/parallelism.h"
#include "stream/read_ahead.h"

/* Small enough that a slice, and the text made from it, stay in a core's own cache. */
#define SLICE_BYTES (64 * KIB)
/* At each turn, the state of a tracepoints' reader has to move to another core's cache. */
#define TRACED_SLICE_BYTES (256 * KIB)
/* A window that had to wait for long is worked off in batches, and each gives back its pages. */
#define BATCH_BYTES (8 * MIB)

struct pipeline {
	struct pipeline_options *options;
	struct stream *stream;
	struct recording *recording;
	struct recording_origin origin;
	struct cpu_use cpu_use;
	struct command_life command;
	struct process_arguments arguments;
	struct recorded_cgroups cgroups;
	struct on_off on_off;
	struct sideband_listener listener;
	struct tracker tracker;
	struct pool *pool;
	struct pipeline_worker *workers;
	struct pipeline_counts counts;
	uint64_t visited;
	bool counts_parallelism;
};

enum turn_kind { TURN_DONE, TURN_WRITE, TURN_KINDS };

/* Item 0 reads ahead; the others are slices. */
struct window_job {
	struct pipeline *pipeline;
	const struct visitor *visitor;
	const struct window *window, **next;
	size_t first, end, slice_size;

	pthread_mutex_t lock;
	pthread_cond_t turn_passed;
	_Atomic size_t turns[TURN_KINDS];
	_Atomic bool failed;
	struct record_ref extent[2]; /* the items at the lowest and the highest address */
};

static void wait_for_turn(struct window_job *job, enum turn_kind kind, size_t slice)
{
	enum { TRIES_BEFORE_SLEEP = 200 };

	/* Slices are alike, so the wait is mostly shorter than going to sleep takes. */
	for (int i = 0; i < TRIES_BEFORE_SLEEP && job->turns[kind] != slice; i++)
		sched_yield();
	pthread_mutex_lock(&job->lock);
	while (job->turns[kind] != slice)
		pthread_cond_wait(&job->turn_passed, &job->lock);
	pthread_mutex_unlock(&job->lock);
}

static MUST_USE struct error *take_turn(struct window_job *job, enum turn_kind kind, size_t slice,
					unsigned worker, struct error *error)
{
	const struct visitor *visitor = job->visitor;

	wait_for_turn(job, kind, slice);
	if (!error && !job->failed)
		error = kind == TURN_DONE
				? visitor->slice_done(visitor->context, worker)
				: visitor->output->write(visitor->output->context, worker);
	pthread_mutex_lock(&job->lock);
	job->failed = job->failed || error;
	job->turns[kind]++;
	pthread_cond_broadcast(&job->turn_passed);
	pthread_mutex_unlock(&job->lock);
	return error;
}

static MUST_USE struct error *finish_in_turn(struct window_job *job, size_t slice, unsigned worker,
					     struct error *error)
{
	const struct slice_output *output = job->visitor->output;

	error = take_turn(job, TURN_DONE, slice, worker, error);
	if (!output)
		return error;
	return take_turn(job, TURN_WRITE, slice, worker,
			 error ?: output->spell(output->context, worker));
}

static inline const uint8_t *lower(const uint8_t *a, const uint8_t *b)
{
	return (uintptr_t)a < (uintptr_t)b ? a : b;
}

static inline const uint8_t *higher(const uint8_t *a, const uint8_t *b)
{
	return (uintptr_t)a > (uintptr_t)b ? a : b;
}

/* Slice by slice, the items are in the cache, and no other worker waits for this. */
static void widen_extent(struct window_job *job, const struct record_ref *items, size_t count)
{
	const uint8_t *lowest = items[0].at, *highest = items[count - 1].at;

	for (size_t i = 0; !job->window->as_stored && i < count; i++) {
		lowest = lower(lowest, items[i].at);
		highest = higher(highest, items[i].at);
	}
	pthread_mutex_lock(&job->lock);
	job->extent[0].at = lower(job->extent[0].at, lowest);
	job->extent[1].at = higher(job->extent[1].at, highest);
	pthread_mutex_unlock(&job->lock);
}

static MUST_USE struct error *read_ahead(const struct window_job *job)
{
	if (job->next)
		return stream_next(job->pipeline->stream, job->next);
	/* As much as the batch holds: more would keep the other workers waiting at its end. */
	if (!job->window->last && job->visitor->slice_done)
		stream_read_ahead(job->pipeline->stream, BATCH_BYTES);
	return NULL;
}

static MUST_USE struct error *run_item(void *context, size_t item, unsigned worker)
{
	struct window_job *job = context;

	if (!item)
		return read_ahead(job);

	size_t first = job->first + (item - 1) * job->slice_size,
	       count = MIN(job->slice_size, job->end - first);
	struct error *error = worker_visit_slice(&job->pipeline->workers[worker], job->visitor,
						 job->window, first, count);

	widen_extent(job, job->window->items.list.items + first, count);
	return job->visitor->slice_done ? finish_in_turn(job, item - 1, worker, error) : error;
}

static MUST_USE struct error *visit_window(struct pipeline *pipeline, const struct visitor *visitor,
					   const struct window *window, const struct window **next)
{
	enum { SMALLEST_SLICE = 16 };
	size_t count = window->items.list.count,
	       slice_bytes = visitor->traced ? TRACED_SLICE_BYTES : SLICE_BYTES,
	       batch_size = MAX(BATCH_BYTES / window->item_bytes, 1), first = 0;

	do {
		struct window_job job = {
			.pipeline = pipeline,
			.visitor = visitor,
			.window = window,
			.first = first,
			.end = MIN(first + batch_size, count),
			.slice_size = MAX(slice_bytes / window->item_bytes, SMALLEST_SLICE),
			.lock = PTHREAD_MUTEX_INITIALIZER,
			.turn_passed = PTHREAD_COND_INITIALIZER,
		};

		if (job.end > first)
			job.extent[0] = job.extent[1] = window->items.list.items[first];
		job.next = job.end == count && !window->last ? next : NULL;
		TRY(pool_run(pipeline->pool,
			     1 + (job.end - first + job.slice_size - 1) / job.slice_size, run_item,
			     &job));
		if (job.end > first)
			stream_forget(pipeline->stream, job.extent, COUNT_OF(job.extent));
		pipeline->visited += job.end - first;
		progress_advance(pipeline->options->progress,
				 stream_share_of(pipeline->stream, pipeline->visited));
		first = job.end;
	} while (first < count);
	return NULL;
}

static MUST_USE struct error *apply_changes(struct pipeline *pipeline, const struct window *window)
{
	vec_for_each(ref, &window->changes.list) {
		struct record record = record_at(ref->at, pipeline->recording->swapped);

		command_life_follow(&pipeline->command, &record, ref->time);
		TRY(process_arguments_follow(&pipeline->arguments, &record, ref->time));
		TRY(recorded_cgroups_follow(&pipeline->cgroups, &record, ref->time));
		if (pipeline->listener.take)
			TRY(pipeline->listener.take(pipeline->listener.context, &record));
		if (!pipeline->options->tracker)
			TRY(tracker_apply(&pipeline->tracker, &record, ref->time));
	}
	stream_forget(pipeline->stream, window->changes.list.items, window->changes.list.count);
	map_history_seal(pipeline->tracker.maps);
	for (unsigned i = 0; i < pool_workers(pipeline->pool); i++)
		worker_forget_snapshots(&pipeline->workers[i]);
	return NULL;
}

static bool may_sample_kernel(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (!(event->attr.flags & ATTR_EXCLUDE_KERNEL))
			return true;
	return false;
}

static MUST_USE struct error *sum_counts(struct pipeline *pipeline)
{
	struct pipeline_counts *sum = &pipeline->counts;

	stack_ends_release(&sum->stack_ends);
	*sum = (struct pipeline_counts){ .records = *stream_counts(pipeline->stream),
					 .damaged = pipeline->tracker.damaged,
					 .never_switched_on = pipeline->on_off.recording &&
							      !pipeline->on_off.was_on,
					 .command_ns = command_life_length(&pipeline->command) };
	for (unsigned i = 0; i < pool_workers(pipeline->pool); i++) {
		const struct pipeline_counts *part = &pipeline->workers[i].counts;

		sum->damaged += part->damaged;
		sum->without_event += part->without_event;
		TRY_ALLOC(stack_ends_add_all(&sum->stack_ends, &part->stack_ends));
		for (size_t category = 0; category < TIME_CATEGORIES; category++)
			sum->spent[category] += part->spent[category];
		sum->spent_unwoken += part->spent_unwoken;
		sum->spent_unsplit += part->spent_unsplit;
		sum->missed_a_waker |= part->missed_a_waker;
	}
	return NULL;
}

struct error *pipeline_run(struct pipeline *pipeline, const struct visitor *visitor)
{
	bool wants_kernel = visitor->wants_names && may_sample_kernel(pipeline->recording);
	const struct window *window = NULL;
	/* What writes to a pipe may be using the screen. */
	SCOPED(progress_stage)
	stage = progress_enter(pipeline->recording->modified.tv_sec ? pipeline->options->progress
								    : NULL,
			       "reading samples");

	/* Which kernel it was is known from the header, or else from the first window's maps. */
	if (wants_kernel && recording_has(pipeline->recording, FEATURE_BUILD_ID))
		dsos_expect_kernel(pipeline->tracker.dsos);
	pipeline_scan_ahead(pipeline);
	TRY(stream_next(pipeline->stream, &window));
	while (window) {
		const struct window *next = NULL;

		TRY(apply_changes(pipeline, window));
		TRY(on_off_mark(&pipeline->on_off, window));
		if (wants_kernel)
			dsos_expect_kernel(pipeline->tracker.dsos);
		wants_kernel = false;
		pool_spare_cpu(pipeline->pool, dsos_reading_kernel(pipeline->tracker.dsos));
		TRY(visit_window(pipeline, visitor, window, &next));
		window = next;
	}
	pool_spare_cpu(pipeline->pool, false);
	return sum_counts(pipeline);
}

static MUST_USE struct error *pass_over(void *context, const struct sample_ctx *ctx)
{
	(void)context, (void)ctx;
	return NULL;
}

struct error *pipeline_skim(struct pipeline *pipeline)
{
	return pipeline_run(pipeline, &(struct visitor){ .sample = pass_over });
}

struct scanned_part pipeline_scan_ahead(struct pipeline *pipeline)
{
	return stream_scan_ahead(pipeline->stream, pipeline->pool);
}

struct error *pipeline_forget_dead(struct pipeline *pipeline, void (*keep)(void *context),
				   void *context)
{
	if (!tracker_should_forget(&pipeline->tracker))
		return NULL;
	for (unsigned i = 0; i < pool_workers(pipeline->pool); i++)
		worker_release(&pipeline->workers[i]);
	return tracker_forget_dead(&pipeline->tracker, keep, context);
}

static struct recording_origin origin_of(const struct recording *recording)
{
	const struct event_attr *attr = &recording->events.items[0].attr;
	const char *machine = recording_text(recording, FEATURE_ARCH);

	return (struct recording_origin){
		.arch = machine ? arch_from_name(machine) : arch_of_host(),
		.hostname = recording_text(recording, FEATURE_HOSTNAME),
		.kernel_release = recording_text(recording, FEATURE_OSRELEASE),
		.made_at = recording->modified.tv_sec,
		.made_at_ns = (uint32_t)recording->modified.tv_nsec,
		.monotonic_clock =
			attr->flags & ATTR_USE_CLOCKID && attr->clockid == CLOCK_MONOTONIC,
	};
}

static MUST_USE struct error *note_build_ids(struct pipeline *pipeline)
{
	struct cursor in = recording_feature(pipeline->recording, FEATURE_BUILD_ID);
	struct record record;

	while (build_id_feature_next(&in, &record))
		TRY(tracker_apply(&pipeline->tracker, &record, 0));
	pipeline->tracker.damaged += in.overrun;
	return NULL;
}

static MUST_USE struct error *mark_roles(struct pipeline *pipeline)
{
	const struct cpu_use *use = &pipeline->cpu_use;

	if (use->scope != SCOPE_CPUS)
		return NULL;
	vec_for_each(pid, &use->commands)
		TRY(map_history_set_role(pipeline->tracker.maps, 0, *pid, PROCESS_OF_COMMAND));
	return map_history_set_role(pipeline->tracker.maps, 0, use->recorder, PROCESS_OF_RECORDER);
}

static MUST_USE struct error *start_tracker(struct pipeline *pipeline)
{
	if (pipeline->options->tracker) {
		pipeline->tracker = *pipeline->options->tracker;
		return NULL;
	}
	TRY(tracker_init(&pipeline->tracker, &pipeline->options->symbols, &pipeline->origin));
	TRY(note_build_ids(pipeline));
	TRY(mark_roles(pipeline));
	TRY(process_arguments_load(&pipeline->arguments, pipeline->recording,
				   &pipeline->tracker.damaged));
	if (pipeline->recording->has_timed)
		TRY(name_category_frames(&pipeline->tracker));
	if (!recording_has(pipeline->recording, FEATURE_NAMES))
		return NULL;
	return dsos_note_names_section(pipeline->tracker.dsos,
				       recording_feature(pipeline->recording, FEATURE_NAMES));
}

struct error *pipeline_count_parallelism(struct pipeline *pipeline, const char *asker)
{
	if (!parallelism_is_known(pipeline->recording))
		return error_new(ERROR_UNSUPPORTED,
				 "%s needs to know when threads ran, and %s does not say\n"
				 "Record with 'tacho record --latency', or with --off-cpu.",
				 asker, pipeline->recording->path);
	if (pipeline->options->filter.min_wait)
		return error_new(
			ERROR_USAGE,
			"%s is about time on the CPU, and cannot be combined with --min-wait",
			asker);
	stream_count_parallelism(pipeline->stream);
	pipeline->counts_parallelism = true;
	return NULL;
}

bool pipeline_counts_parallelism(const struct pipeline *pipeline)
{
	return pipeline->counts_parallelism;
}

void pipeline_listen(struct pipeline *pipeline, struct sideband_listener listener)
{
	pipeline->listener = listener;
}

static MUST_USE struct error *make_workers(struct pipeline *pipeline)
{
	pipeline->pool = pool_new((unsigned)pipeline->options->jobs);
	TRY_ALLOC(pipeline->pool);

	const struct pipeline_options *options = pipeline->options;
	unsigned count = pool_workers(pipeline->pool);
	pipeline->workers = pool_worker_array(pipeline->pool, sizeof(*pipeline->workers));
	TRY_ALLOC(pipeline->workers);
	for (unsigned i = 0; i < count; i++)
		pipeline->workers[i] = (struct pipeline_worker){
			.options = pipeline->options,
			.recording = pipeline->recording,
			.maps = pipeline->tracker.maps,
			.arguments = &pipeline->arguments,
			.cgroups = &pipeline->cgroups,
			.on_off = &pipeline->on_off,
			.stack.arch = pipeline->origin.arch,
			.ctx = { .worker = i, .state = &pipeline->workers[i] },
			.had_tail = true,
			.reshapes_stacks =
				options->hide_interpreter || filter_cuts_stacks(&options->filter),
			.moves_leaves = options->hide_interpreter || options->filter.ignore_callees,
		};
	return NULL;
}

struct error *pipeline_open(struct pipeline_options *options, struct notes *notes,
			    struct pipeline **out)
{
	AUTO(pipeline) *pipeline = calloc(1, sizeof(*pipeline));

	TRY_ALLOC(pipeline);
	pipeline->options = options;
	options->stream.ordered |= filter_switches(&options->filter);
	TRY(stream_open(options->path, options->stream, notes, &pipeline->stream));
	pipeline->recording = stream_recording(pipeline->stream);
	pipeline->origin = origin_of(pipeline->recording);
	pipeline->origin.live = pipeline->origin.watched = options->stream.feed;
	TRY(hybrid_find_sets(pipeline->recording));
	if (options->hybrid_merge == CHOICE_YES)
		hybrid_merge_sets(pipeline->recording);
	TRY(cpu_use_read(pipeline->recording, &pipeline->cpu_use));
	pipeline->command = command_life_begin(pipeline->recording, &pipeline->cpu_use);
	TRY(filter_set_up(&options->filter, pipeline, &pipeline->on_off));
	TRY(start_tracker(pipeline));
	TRY(make_workers(pipeline));
	*out = TAKE(pipeline);
	return NULL;
}

void pipeline_prefer_merged(struct pipeline *pipeline)
{
	if (pipeline->options->hybrid_merge != CHOICE_NO)
		hybrid_merge_sets(pipeline->recording);
}

void pipeline_free(struct pipeline *pipeline)
{
	for (unsigned i = 0; pipeline->workers && i < pool_workers(pipeline->pool); i++) {
		worker_release(&pipeline->workers[i]);
		stack_ends_release(&pipeline->workers[i].counts.stack_ends);
	}
	stack_ends_release(&pipeline->counts.stack_ends);
	free(pipeline->workers);
	cpu_use_release(&pipeline->cpu_use);
	process_arguments_release(&pipeline->arguments);
	recorded_cgroups_release(&pipeline->cgroups);
	on_off_release(&pipeline->on_off);
	pool_free(pipeline->pool);
	if (!pipeline->options->tracker)
		tracker_release(&pipeline->tracker);
	if (pipeline->stream)
		stream_free(pipeline->stream);
	free(pipeline);
}

const struct pipeline_options *pipeline_options(const struct pipeline *pipeline)
{
	return pipeline->options;
}

const struct recording *pipeline_recording(const struct pipeline *pipeline)
{
	return pipeline->recording;
}

struct dsos *pipeline_dsos(const struct pipeline *pipeline)
{
	return pipeline->tracker.dsos;
}

const struct map_history *pipeline_maps(const struct pipeline *pipeline)
{
	return pipeline->tracker.maps;
}

const struct cpu_use *pipeline_cpu_use(const struct pipeline *pipeline)
{
	return &pipeline->cpu_use;
}

struct thread_log *pipeline_thread_log(const struct pipeline *pipeline)
{
	return stream_thread_log(pipeline->stream);
}

const struct wakeup_log *pipeline_wakeups(const struct pipeline *pipeline, unsigned worker)
{
	return &pipeline->workers[worker].wakeups;
}

const char *pipeline_command_line(const struct pipeline *pipeline, int32_t pid, uint64_t time)
{
	return process_arguments_at(&pipeline->arguments, pid, time);
}

struct pool *pipeline_pool(const struct pipeline *pipeline)
{
	return pipeline->pool;
}

enum arch pipeline_arch(const struct pipeline *pipeline)
{
	return pipeline->origin.arch;
}

const struct pipeline_counts *pipeline_counts(const struct pipeline *pipeline)
{
	return &pipeline->counts;
}
