/* Joins where a thread left the CPU, from sched_switch, with how long it waited. */
#include "base/text.h"
#include "record/inject/passes.h"
#include "record/inject/sample_edit.h"

struct sleep_source {
	bool is_switch;
	bool is_exit; /* its thread's id may be used again */
	const struct trace_field *sleeper; /* of a sched_stat_* event; else NULL */
};

struct kept_switch {
	struct record record;
	const struct sample_layout *layout; /* NULL once the thread has ended */
};

struct sleep_pass {
	VEC(struct sleep_source) sources; /* by event */
	MAP(struct kept_switch) latest; /* by thread */
	MAP(struct kept_switch) switch_of_stat; /* by the time and the sleeper */
	struct arena bodies;
	const struct recording *recording;
	size_t merged, unmatched;
};

static void sleep_pass_release(struct sleep_pass *sleeps)
{
	vec_release(&sleeps->sources);
	map_release(&sleeps->latest);
	map_release(&sleeps->switch_of_stat);
	arena_release(&sleeps->bodies);
}

static MUST_USE struct error *find_sources(struct sleep_pass *sleeps)
{
	const uint64_t needed = SAMPLE_TID | SAMPLE_TIME | SAMPLE_PERIOD | SAMPLE_RAW;
	bool has_switches = false, has_stats = false;

	vec_for_each(event, &sleeps->recording->events) {
		const struct trace_format *format =
			recording_format(sleeps->recording, &event->attr);
		struct sleep_source *source = vec_add(&sleeps->sources);

		TRY_ALLOC(source);
		if (!format || (event->attr.sample_type & needed) != needed)
			continue;
		has_switches |= source->is_switch = text_equal(format->name, "sched_switch");
		source->is_exit = text_equal(format->name, "sched_process_exit");
		if (text_starts(format->name, "sched_stat_"))
			source->sleeper = trace_format_field(format, "pid");
		has_stats |= source->sleeper != NULL;
	}
	if (has_switches && has_stats)
		return NULL;
	return error_new(
		ERROR_NOT_FOUND,
		"--sched-stat needs sched:sched_switch and sched:sched_stat_sleep, with their periods\n"
		"'tacho record --off-cpu' shows where threads wait, and needs no inject.");
}

static uint64_t sleeper_of(const struct sleep_source *source, const struct sample_tail *tail)
{
	return (uint32_t)trace_field_number(
		source->sleeper, (struct bytes){ tail->raw.at, cursor_left(&tail->raw) });
}

static MUST_USE struct error *pair_sample(void *context, const struct sample_ctx *ctx)
{
	struct sleep_pass *sleeps = context;
	const struct sleep_source *source = &sleeps->sources.items[ctx->event_index];

	if (source->sleeper) {
		uint64_t sleeper = sleeper_of(source, &ctx->tail);
		const struct kept_switch *found = map_find(&sleeps->latest, MAP_KEY(sleeper));

		TRY_ALLOC(!found || !found->layout ||
			  map_put(&sleeps->switch_of_stat, MAP_KEY(ctx->sample.time, sleeper),
				  *found));
	} else if (source->is_exit) {
		TRY_ALLOC(map_put(&sleeps->latest, MAP_KEY((uint32_t)ctx->sample.tid),
				  (struct kept_switch){ 0 }));
	} else if (source->is_switch) {
		struct kept_switch kept = { ctx->record, &ctx->event->layout };
		size_t size = cursor_left(&ctx->record.body);
		const void *body = arena_copy(&sleeps->bodies, ctx->record.body.at, size);

		TRY_ALLOC(body);
		kept.record.body = cursor_over(body, size, false);
		TRY_ALLOC(map_put(&sleeps->latest, MAP_KEY((uint32_t)ctx->sample.tid), kept));
	}
	return NULL;
}

static MUST_USE struct error *edit(void *context, const struct recorded_event *event,
				   const struct record *record, struct buffer *out)
{
	struct sleep_pass *sleeps = context;
	struct sleep_source source = { 0 };
	struct split_sample stat;

	if (record->type == RECORD_SAMPLE)
		source = sleeps->sources.items[recording_event_of(sleeps->recording, record)];
	if (!source.sleeper) {
		if (!source.is_switch && !source.is_exit)
			compose_record(out, record);
		return NULL;
	}
	TRY(split_sample_read(event, record, &stat));

	const struct kept_switch *kept = map_find(
		&sleeps->switch_of_stat, MAP_KEY(stat.head.time, sleeper_of(&source, &stat.tail)));
	size_t start = out->size;
	++*(kept ? &sleeps->merged : &sleeps->unmatched);
	if (kept) {
		compose_record(out, &kept->record);
		record_set_word(out, start, kept->layout->time, stat.head.time);
		record_set_word(out, start, kept->layout->period, stat.head.period);
	}
	return NULL;
}

struct error *sleep_pass_run(const struct pass *pass)
{
	SCOPED(sleep_pass) sleeps = { .recording = pipeline_recording(pass->pipeline) };
	struct notes *notes = pass->request.notes;

	TRY(find_sources(&sleeps));
	TRY(pipeline_run(pass->pipeline,
			 &(struct visitor){ .context = &sleeps, .sample = pair_sample }));
	TRY(pass_copy(pass, &(struct record_editor){ .context = &sleeps, .edit = edit }));
	if (sleeps.unmatched)
		notes_add(notes, "left out waits whose switch was not recorded: %zu",
			  sleeps.unmatched);
	if (!sleeps.merged && !sleeps.unmatched)
		notes_add(
			notes,
			"the recording has no sample of sched_stat_*, so the output has no waits\n"
			"Those need the sysctl kernel.sched_schedstats=1, and -a.");
	if (pass->verbose)
		notes_add(notes, "waits merged with their switches: %zu", sleeps.merged);
	return NULL;
}
