#include "analysis/sched/events.h"

#include <ctype.h>

static const struct tracepoint_use tracepoints[] = {
	{ "sched_switch", SCHED_SWITCHES, { "prev_pid", "next_pid", "prev_state" } },
	{ "sched_waking", SCHED_BEGINS_WAKEUP, { "pid" } },
	{ "sched_wakeup", SCHED_ENDS_WAKEUP, { "pid" } },
	{ "sched_wakeup_new", SCHED_WAKES_NEW, { "pid" } },
	{ "sched_migrate_task", SCHED_MIGRATES, { "pid", "orig_cpu", "dest_cpu" } },
	{ "sched_stat_runtime", SCHED_ACCOUNTS, { "pid", "runtime" } },
	{ 0 },
};

static struct sched_fields fields_of(const struct tracepoint_decoder *decoder)
{
	const struct trace_format *format = decoder->format;
	bool is_switch = decoder->use->action == SCHED_SWITCHES;

	return (struct sched_fields){
		.actor = trace_format_field(format, "common_pid"),
		.name = { trace_format_field(format, is_switch ? "prev_comm" : "comm"),
			  trace_format_field(format, "next_comm") },
		.priority = { trace_format_field(format, is_switch ? "prev_prio" : "prio"),
			      trace_format_field(format, "next_prio") },
	};
}

static void read_scope(struct sched_events *events, const struct pipeline *pipeline,
		       const struct recorded_event *switches)
{
	const struct cpu_use *use = pipeline_cpu_use(pipeline);
	struct cursor counts = recording_feature(pipeline_recording(pipeline), FEATURE_NRCPUS);
	uint32_t cpus = cursor_u32(&counts);

	events->cpus = MIN(cpus, SCHED_MOST_CPUS);
	events->cpus_online = cursor_u32(&counts);
	events->of_tasks = use->scope == SCOPE_THREADS || use->scope == SCOPE_CGROUPS ||
			   switches->on_tasks || switches->attr.flags & ATTR_ENABLE_ON_EXEC;
	events->cpus_watched = (uint32_t)use->cpus.count ?: switches->on_whole_cpus;
}

struct error *sched_events_open(struct sched_events *events, const struct pipeline *pipeline)
{
	const struct recording *recording = pipeline_recording(pipeline);

	events->reader.table = tracepoints;
	events->reader.timed = "delays";
	events->reader.wants_listings = true;
	TRY(ordered_events_open(&events->reader, pipeline));
	if (!sched_holds(events, SCHED_SWITCHES))
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds no sched:sched_switch events\n"
				 "Record with 'tacho sched record'.",
				 recording->path);
	for (size_t i = 0; i < recording->events.count; i++) {
		struct tracepoint_decoder *decoder = &events->reader.decoders[i];

		if (!decoder->use)
			continue;
		if (!(recording->events.items[i].attr.sample_type & SAMPLE_CPU))
			return error_new(ERROR_UNSUPPORTED,
					 "%s does not say on which CPUs its events happened\n"
					 "Record with 'tacho sched record'.",
					 recording->path);
		events->fields[decoder->use->action] = fields_of(decoder);
		if (decoder->use->action == SCHED_SWITCHES)
			read_scope(events, pipeline, &recording->events.items[i]);
		else if (decoder->use->action == SCHED_ENDS_WAKEUP &&
			 sched_holds(events, SCHED_BEGINS_WAKEUP))
			decoder->use = NULL;
	}
	return NULL;
}

void sched_events_release(struct sched_events *events)
{
	ordered_events_release(&events->reader);
	map_release(&events->kin);
	map_release(&events->state_letters);
}

struct error *sched_events_learn_kin(struct sched_events *events, const struct ordered_event *fork,
				     bool swapped)
{
	struct record record = { .body = cursor_over(fork->raw.data, fork->raw.size, swapped) };
	struct task_record task;

	if (!task_record_read(&record, &task))
		return NULL;
	TRY_ALLOC(map_put(&events->kin, MAP_KEY((uint32_t)task.tid),
			  (struct sched_kin){ .pid = task.pid, .parent = task.parent_tid }));

	struct sched_kin *parent =
		map_find_or_put(&events->kin, MAP_KEY((uint32_t)task.parent_tid),
				(struct sched_kin){ .pid = task.parent_pid, .parent = -1 });
	TRY_ALLOC(parent);
	parent->youngest_child = task.tid;
	return NULL;
}

/*
 * The numbers differ between kernels, so the recording's own format spells the state. The other
 * fields are blanked, since a thread's name could pass for one.
 */
static char spell_state(const struct ordered_event *event)
{
	const struct trace_field *state = event->decoder->fields[2];
	struct bytes value = trace_field_bytes(state, event->raw);
	AUTO_FREE uint8_t *blank = calloc(event->raw.size + 1, 1);
	SCOPED(buffer) text = { 0 };

	if (!blank)
		return 0;
	if (value.size)
		memcpy(blank + (value.data - event->raw.data), value.data, value.size);
	trace_format_print_field(event->decoder->format, state,
				 (struct bytes){ blank, event->raw.size }, NULL, &text);

	char letter = *buffer_as_text(&text);
	if (text.failed)
		return 0;
	return (char)(isalpha((uint8_t)letter) ? letter : event->values[2] ? '?' : 'R');
}

char sched_new_state_letter(struct sched_events *events, const struct ordered_event *a_switch)
{
	const char *letter = map_find_or_put(&events->state_letters, MAP_KEY(a_switch->values[2]),
					     spell_state(a_switch));

	if (letter && a_switch->values[2] < SCHED_COMMON_STATES)
		events->common_letters[a_switch->values[2]] = *letter;
	return (char)(letter ? *letter : 0);
}
