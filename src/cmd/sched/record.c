/* tacho sched record: record, with the scheduler's tracepoints, on all CPUs or for some tasks. */
#include "cmd/record/request.h"
#include "cmd/sched/sched.h"
#include "events/tracepoints.h"

struct sched_recording {
	struct record_request record;
	bool tasks_only;
};

DEFINE_RELEASE(sched_recording, record_request, record)

/* sched_waking fires in the waker, and sched_wakeup perhaps later, on the sleeper's CPU. */
static MUST_USE struct error *add_events(struct event_list *events)
{
	int64_t waking;

	TRY(events_parse(events, "sched:sched_switch,sched:sched_stat_runtime,"
				 "sched:sched_process_fork,sched:sched_wakeup_new,"
				 "sched:sched_migrate_task"));
	TRY(tracepoint_id(events, "sched:sched_waking", &waking));
	return events_parse(events, waking >= 0 ? "sched:sched_waking" : "sched:sched_wakeup");
}

/* As in perf, a running target is all that is recorded, but a command only says for how long. */
static MUST_USE struct error *choose_target(struct sched_recording *settings, bool has_command)
{
	struct target_request *target = &settings->record.settings.target;
	bool is_running = target->pids || target->tids || target->user;

	if (settings->tasks_only) {
		TRY(refuse_if(target->all_cpus || target->cpus || target->cgroups.count,
			      "--tasks-only cannot go with -a, -C or -G, which record whole CPUs"));
		TRY(refuse_if(!is_running && !has_command,
			      "--tasks-only needs a command, -p, -t or -u"));
	} else if (!is_running && !target->cpus) {
		target->all_cpus = true;
	}
	/* A task's own tracepoints tell when it leaves a CPU, but not when it gets one. */
	settings->record.settings.sampling.switch_events |=
		settings->tasks_only || is_running || target->cgroups.count;
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(sched_recording) settings = { .record = record_request_default(invocation->system) };
	struct record_settings *chosen = &settings.record.settings;

	TRY(parse_arguments(invocation, &settings));
	TRY(refuse_if(chosen->sampling.off_cpu,
		      "--off-cpu is for 'tacho record'; for stacks here, give -g"));
	TRY(record_refuse_gaps(
		chosen, NULL, "delays",
		"Record without it; 'sched timehist' can choose with --time, -p and -C."));
	TRY(choose_target(&settings, invocation_workload(invocation)));
	record_request_spare_names(&settings.record);
	chosen->no_runtime_flags = chosen->no_symbols;
	TRY(add_events(&settings.record.events));
	return record_request_run(&settings.record, invocation);
}

#define S struct sched_recording
const struct command command_sched_record = {
	.name = "sched record",
	.usage = "[OPTION...] [--] [COMMAND [ARGUMENT...]]",
	.summary = "Record every switch and wake-up, on all CPUs",
	.examples = "  tacho sched record -- sleep 10\n"
		    "  tacho sched record --tasks-only -- make -j8\n"
		    "  tacho sched record --tasks-only -p 1234 --tree --duration 10s\n",
	.options =
		(const struct option[]){
			FLAG(0, "tasks-only", S, tasks_only,
			     "record only the command or -p, and no whole CPU"),
			UNABBREVIATED("tasks-only"),
			GROUP(S, record, record_request_options),
			END_OF_OPTIONS,
		},
	.not_built = record_request_not_built,
	.takes_operands = true,
	.run = run,
};
