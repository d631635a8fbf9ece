#include "analysis/calls/timed_calls.h"

#include <inttypes.h>

#include "abi/off_cpu.h"
#include "analysis/pipeline/ordered_events.h"
#include "base/sort.h"
#include "base/text.h"

/* From here on, what the probes add to the times is worth a note. */
enum { NOTICEABLE_PERCENT = 5 };

/* What `inspect` puts in an event's values. */
enum { VALUE_READING, VALUE_FRAME, VALUE_GOROUTINE };
enum { ACTION_HIT = 1, ACTION_NOTHING };

struct call_reading {
	const struct filter *filter;
	struct timed_calls *out;
	struct pipeline_options options;
	struct notes said_elsewhere;
	struct pipeline *pipeline;
	struct ordered_events events;
	struct call_probes probes;
	struct call_pairer pairer;
};

static void call_reading_release(struct call_reading *reading)
{
	call_pairer_release(&reading->pairer);
	call_probes_release(&reading->probes);
	ordered_events_release(&reading->events);
	cleanup_pipeline(&reading->pipeline);
	notes_release(&reading->said_elsewhere);
	*reading = (struct call_reading){ 0 };
}

static MUST_USE struct error *inspect(void *context, const struct sample_ctx *ctx,
				      struct ordered_event *event)
{
	const struct call_reading *reading = context;
	struct call_hit hit;

	event->values[VALUE_READING] = switch_reading(&ctx->event->layout, &ctx->record);
	/* The marks of --off-cpu say nothing of a ring. Those of --overwrite begin its gaps. */
	if (ctx->record.type == RECORD_SWITCH && ctx->sample.tid == WATCH_MARK_TID &&
	    !(ctx->event->attr.flags & ATTR_WRITE_BACKWARD))
		event->action = ACTION_NOTHING;
	if (ctx->record.type != RECORD_SAMPLE ||
	    !call_hit_read(&reading->probes, ctx->event_index, &ctx->tail, &hit))
		return NULL;
	event->action = ACTION_HIT;
	event->values[VALUE_FRAME] = hit.frame;
	event->values[VALUE_GOROUTINE] = hit.goroutine;
	return NULL;
}

static MUST_USE struct error *take(void *context, struct ordered_event *event)
{
	struct call_reading *reading = context;

	if (event->action == ACTION_NOTHING)
		return NULL;
	if (event->action != ACTION_HIT)
		return call_pairer_take(&reading->pairer, &event->thread,
					event->values[VALUE_READING]);

	const struct call_probe *probe = &reading->probes.of_event.items[event->source];
	struct call_hit hit = { .target = probe->target,
				.roles = probe->roles,
				.frame = event->values[VALUE_FRAME],
				.goroutine = event->values[VALUE_GOROUTINE] };
	return call_pairer_take_hit(&reading->pairer, &event->thread, &hit);
}

static MUST_USE struct error *add_call(void *context, struct timed_call *call,
				       enum call_outcome outcome)
{
	const struct call_reading *reading = context;
	const struct filter *filter = reading->filter;
	struct timed_calls *out = reading->out;
	uint64_t end = call->start + call->duration + 1;
	struct thread_snapshot thread;

	map_history_at(pipeline_maps(reading->pipeline), call->task, call->start, &thread);

	const char *comm = thread.comm ?: "";
	if (!filter_takes_number(&filter->pids, (uint32_t)call->task.pid) ||
	    !filter_takes_number(&filter->tids, (uint32_t)call->task.tid) ||
	    !filter_takes_name(&filter->comms, comm) || !filter_overlap(filter, call->start, &end))
		return NULL;
	out->targets.items[call->target].outcomes[outcome]++;
	out->targets.items[call->target].cut += call->is_cut;
	if (outcome != CALL_TIMED)
		return NULL;
	call->comm = textset_add(&out->comms, comm, strlen(comm));
	TRY_ALLOC(call->comm != KEY_NONE && vec_push(&out->list, *call));
	return NULL;
}

static MUST_USE struct error *add_targets(struct call_reading *reading)
{
	const struct recording *recording = pipeline_recording(reading->pipeline);
	struct cursor in = recording_feature(recording, FEATURE_CALLS);
	struct timed_calls *out = reading->out;

	reading->probes.arch = pipeline_arch(reading->pipeline);
	vec_for_each(event, &recording->events) {
		TRY(call_probes_add_event(&reading->probes, event->name, &event->attr));
		out->has_only_snapshots |= (event->attr.flags & ATTR_WRITE_BACKWARD) != 0;
	}
	if (cursor_u32(&in) != CALLS_FEATURE_VERSION)
		in = (struct cursor){ 0 };
	out->hit_cost = cursor_u32(&in);
	vec_for_each(name, &reading->probes.targets.texts) {
		struct call_target target = { .name = textset_intern(&out->names, name->text,
								     name->length),
					      .inlined_copies = cursor_u32(&in) };

		TRY_ALLOC(target.name && vec_push(&out->targets, target));
	}
	return NULL;
}

/* `losses` are those that an earlier pass has found, and go to this one. */
static MUST_USE struct error *read_through(struct call_reading *reading,
					   const struct pipeline_options *options,
					   struct losses *losses, struct timed_calls *out)
{
	static const struct tracepoint_use no_tracepoints = { 0 };

	*reading = (struct call_reading){
		.filter = &options->filter,
		.out = out,
		.options = { .path = options->path,
			     .stream.force = options->stream.force,
			     .symbols = options->symbols,
			     .jobs = options->jobs,
			     .progress = options->progress },
		.events = { .table = &no_tracepoints,
			    .context = reading,
			    .take = take,
			    .inspect = inspect,
			    .inspects_all = true },
		.pairer = { .context = reading, .call_ended = add_call },
	};
	call_pairer_init(&reading->pairer);
	reading->pairer.tracker.losses = *losses;
	*losses = (struct losses){ 0 };
	ordered_events_prepare(&reading->options);
	TRY(pipeline_open(&reading->options, &reading->said_elsewhere, &reading->pipeline));
	TRY(add_targets(reading));
	TRY(ordered_events_open(&reading->events, reading->pipeline));
	TRY(ordered_events_read(&reading->events, reading->pipeline));

	const struct pipeline_counts *counts = pipeline_counts(reading->pipeline);
	out->missing_records = stream_lost(&counts->records) + counts->damaged;
	out->tells_run_queue = reading->pairer.saw_run_delay;
	return call_pairer_finish(&reading->pairer);
}

static MUST_USE struct error *sum_up(struct timed_calls *calls)
{
	vec_for_each(target, &calls->targets) {
		target->durations.count = 0;
		target->total = target->hits = target->split_total = 0;
		memset(target->parts, 0, sizeof(target->parts));
	}
	vec_for_each(call, &calls->list) {
		struct call_target *target = &calls->targets.items[call->target];

		TRY_ALLOC(vec_push(&target->durations, call->duration));
		target->total += call->duration;
		target->hits += call->hits;
		target->split_total += call->is_split ? call->duration : 0;
		for (size_t part = 0; part < CALL_PARTS; part++)
			target->parts[part] += call->parts[part];
	}
	vec_for_each(target, &calls->targets)
		TRY_ALLOC(sort_by_first_word(target->durations.items, target->durations.count,
					     sizeof(uint64_t)));
	return NULL;
}

bool recording_times_calls(const struct recording *recording)
{
	vec_for_each(event, &recording->events)
		if (event->times_calls)
			return true;
	return false;
}

static MUST_USE struct error *check_recording(const struct pipeline *pipeline, const char *asker)
{
	const struct recording *recording = pipeline_recording(pipeline);

	if (!recording_times_calls(recording))
		return error_new(ERROR_UNSUPPORTED,
				 "%s is about timed calls, and %s has none\n"
				 "Record with --calls FUNCTION.",
				 asker, recording->path);
	if (!recording->modified.tv_sec)
		return error_new(ERROR_UNSUPPORTED,
				 "%s reads the recording twice, which a pipe does not allow\n"
				 "Save it in a file first.",
				 asker);
	return NULL;
}

struct error *timed_calls_read(const struct pipeline *pipeline, const char *asker,
			       struct timed_calls *out)
{
	SCOPED(call_reading) reading = { 0 };
	SCOPED(losses) losses = { 0 };

	TRY(check_recording(pipeline, asker));
	TRY(read_through(&reading, pipeline_options(pipeline), &losses, out));
	if (reading.pairer.tracker.losses.any ||
	    ordered_events_need_second_pass(reading.pipeline)) {
		TRY(ordered_events_keep_losses(reading.pipeline, &reading.pairer.tracker.losses,
					       &losses));
		call_reading_release(&reading);
		timed_calls_release(out);
		TRY(read_through(&reading, pipeline_options(pipeline), &losses, out));
	}
	TRY_ALLOC(sort_by_first_word(out->list.items, out->list.count, sizeof(*out->list.items)));
	return sum_up(out);
}

void timed_calls_release(struct timed_calls *calls)
{
	vec_for_each(target, &calls->targets)
		vec_release(&target->durations);
	vec_release(&calls->targets);
	vec_release(&calls->list);
	textset_release(&calls->names);
	textset_release(&calls->comms);
	*calls = (struct timed_calls){ 0 };
}

struct error *timed_calls_narrow(struct timed_calls *calls,
				 bool (*keeps)(const void *context, const struct timed_call *call),
				 const void *context)
{
	size_t kept = 0;

	vec_for_each(call, &calls->list)
		if (keeps(context, call))
			calls->list.items[kept++] = *call;
	calls->list.count = kept;
	return sum_up(calls);
}

const char *timed_call_comm(const struct timed_calls *calls, const struct timed_call *call)
{
	return textset_text(&calls->comms, call->comm);
}

uint64_t call_target_percentile(const struct call_target *target, uint64_t share)
{
	const uint64_t whole = UINT64_C(100) * PERCENTILE_UNIT, count = target->durations.count;

	return count ? target->durations.items[MAX((count * share + whole - 1) / whole, 1) - 1] : 0;
}

static void note_calls(struct notes *notes, const struct call_target *target, uint64_t count,
		       const char *what)
{
	if (count)
		notes_add(notes, "%" PRIu64 " %s of %s %s", count, count == 1 ? "call" : "calls",
			  target->name, what);
}

static void explain_absences(const struct timed_calls *calls, struct notes *notes)
{
	if (calls->missing_records)
		notes_add(notes,
			  "records are missing (%" PRIu64
			  "), and with them calls that no figure counts\n"
			  "Long calls are the likeliest to be left out. Record with a larger -m.",
			  calls->missing_records);
	if (calls->has_only_snapshots)
		notes_add(notes, "only the calls that the snapshots of --overwrite held are known\n"
				 "Their counts and percentiles are not those of the whole run.");
}

static uint64_t hits_of_call(const struct timed_calls *calls, const struct call_target *target,
			     uint64_t duration)
{
	vec_for_each(call, &calls->list)
		if (call->duration == duration && &calls->targets.items[call->target] == target)
			return call->hits;
	return 0;
}

static void explain_cost(const struct timed_calls *calls, const struct call_target *target,
			 struct notes *notes)
{
	size_t count = target->durations.count;

	if (!count)
		return;

	/* The kernel is much quicker at some instructions. No call took less than its own probes.
	 */
	uint64_t saved = calls->hit_cost - MIN(calls->hit_cost, target->durations.items[0]);
	uint64_t median = call_target_percentile(target, UINT64_C(50) * PERCENTILE_UNIT);
	uint64_t in_total = MAX(target->hits, count) * calls->hit_cost - count * saved,
		 in_median = MAX(hits_of_call(calls, target, median), 1) * calls->hit_cost - saved;
	double of_total = percent_of(in_total, target->total),
	       of_median = percent_of(in_median, median), percent = MAX(of_total, of_median);

	if (percent >= NOTICEABLE_PERCENT)
		notes_add(
			notes,
			"the probes are up to %.0f%% of the %s time of %s\n"
			"Passing one took up to %.1f us, and a call's time includes %.1f of those on average.",
			MIN(percent, 100), of_total > of_median ? "total" : "median", target->name,
			(double)calls->hit_cost / NS_PER_US, (double)target->hits / (double)count);
}

void timed_calls_explain(const struct timed_calls *calls, const struct call_target *target,
			 struct notes *notes)
{
	explain_absences(calls, notes);
	note_calls(
		notes, target, target->outcomes[CALL_UNRETURNED],
		"did not return, and cannot be timed\n"
		"An exception, a longjmp, or the end of a thread or of the recording came first.");
	note_calls(notes, target, target->outcomes[CALL_UNENTERED],
		   "returned without having been seen to begin, and cannot be timed\n"
		   "That happens where a recording starts or has a gap, and in a forked child.");
	note_calls(notes, target, target->outcomes[CALL_LOST],
		   "cannot be timed, since records are missing in between\n"
		   "Record with a larger -m.");
	note_calls(notes, target, target->cut,
		   "ended in a tail call that could not be followed, whose time is missing\n"
		   "Time a caller, or build with -fno-optimize-sibling-calls.");
	if (target->inlined_copies)
		notes_add(notes,
			  "%s has inlined copies (%" PRIu64 "), whose calls are not counted\n"
			  "They have no return. Time a caller, or mark it noinline.",
			  target->name, target->inlined_copies);
	explain_cost(calls, target, notes);
}

void timed_calls_explain_parts(const struct timed_calls *calls, const struct call_target *target,
			       struct notes *notes)
{
	if (target->split_total < target->total)
		notes_add_share(
			notes, percent_of(target->total - target->split_total, target->total),
			"%.0f%% of the time of %s is not split into running, runnable and blocked\n"
			"That is not known for a goroutine, or for a call that changes threads.",
			percent_of(target->total - target->split_total, target->total),
			target->name);
	if (!calls->tells_run_queue && target->parts[CALL_BLOCKED])
		notes_add_share(
			notes, percent_of(target->parts[CALL_BLOCKED], target->total),
			"time blocked includes the wait for a CPU after each wake-up\n"
			"Record with --off-cpu to tell them apart, and to see where calls wait.");
}
