#include "analysis/kvm/stat.h"

/* Workers read their slices side by side, and take the steps in turn. */
struct kvm_slice {
	VEC(struct kvm_event) events;
	bool sees_all_tasks;
} PER_WORKER;

void kvm_stat_prepare(struct pipeline_options *options)
{
	options->stream.ordered = options->stream.all_records = true;
	options->stream.off_cpu = OFF_CPU_RAW;
}

struct error *kvm_stat_begin(struct kvm_stat *stat, const struct pipeline *pipeline)
{
	unsigned workers = pool_workers(pipeline_pool(pipeline));

	TRY_ALLOC(stat->slices = pool_worker_array(pipeline_pool(pipeline), sizeof(*stat->slices)));
	stat->workers = workers;
	return kvm_events_open(&stat->events, pipeline_recording(pipeline), stat->query->subject);
}

static MUST_USE struct error *read_sample_ctx(void *context, const struct sample_ctx *ctx)
{
	struct kvm_stat *stat = context;
	struct kvm_slice *slice = &stat->slices[ctx->worker];

	TRY_ALLOC(vec_reserve(&slice->events, 1));

	struct kvm_event *event = &slice->events.items[slice->events.count];
	kvm_event_read(&stat->events, ctx, event);
	slice->events.count += event->step != STEP_IGNORED;
	slice->sees_all_tasks |= ctx->record.type == RECORD_SWITCH_CPU_WIDE;
	return NULL;
}

static MUST_USE struct error *take_steps(void *context, unsigned worker)
{
	struct kvm_stat *stat = context;
	struct kvm_slice *slice = &stat->slices[worker];

	stat->sees_all_tasks |= slice->sees_all_tasks;
	vec_for_each(event, &slice->events)
		TRY(kvm_take_step(stat, event));
	slice->events.count = 0;
	return NULL;
}

struct error *kvm_stat_read(struct kvm_stat *stat, struct pipeline *pipeline)
{
	TRY(pipeline_run(pipeline,
			 &(struct visitor){ stat, read_sample_ctx, read_sample_ctx, take_steps }));
	vec_for_each(thread, &stat->threads.all) {
		kvm_catch_up(stat, thread);
		thread->name_source = NULL;
	}
	return NULL;
}

static void tally_release(struct kvm_tally *tally)
{
	durations_release(&tally->durations);
	vec_release(&tally->slow);
	*tally = (struct kvm_tally){ 0 };
}

struct error *kvm_stat_next_interval(struct kvm_stat *stat)
{
	tally_release(&stat->tallies[TALLY_INTERVAL]);
	if (stat->tallies[TALLY_WHOLE].start)
		stat->tallies[TALLY_INTERVAL].start = stat->now;
	vec_for_each(thread, &stat->threads.all)
		thread->times_before = thread->times;
	lost_spans_forget(&stat->losses);
	/* A thread still switches for a moment after its end. */
	return kvm_threads_shrink(&stat->threads, stat->now - MIN(stat->now, NS_PER_SECOND));
}

void kvm_stat_release(struct kvm_stat *stat)
{
	for (unsigned i = 0; i < stat->workers; i++)
		vec_release(&stat->slices[i].events);
	free(stat->slices);
	for (size_t i = 0; i < TALLIES; i++)
		tally_release(&stat->tallies[i]);
	lost_spans_release(&stat->losses);
	kvm_threads_release(&stat->threads);
	kvm_events_release(&stat->events);
}
