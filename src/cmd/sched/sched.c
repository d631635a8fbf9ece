/* tacho sched: hands on to a subcommand, and reads recordings on their behalf. */
#include "cmd/sched/sched.h"

#include "analysis/pipeline/caveats.h"
#include "cmd/script/script.h"

#define S struct sched_reading
const struct option sched_reading_options[] = {
	INPUT_OPTION(S, input.path, "perf.data; - is standard input"),
	FORCE_OPTION(S, input.stream.force),
	JOBS_OPTION(S, input.jobs),
	VERBOSE_OPTION(S, input),
	DUMP_OPTION(S, dump),
	UNABBREVIATED("dump-raw-trace"),
	END_OF_OPTIONS,
};
#undef S

static MUST_USE struct error *read_through(struct sched_reading *reading,
					   struct invocation *invocation, sched_follower *follow,
					   void *context)
{
	struct sched_timeline *timeline = &reading->timeline;

	timeline->stack_depth = reading->stack_depth;
	TRY(input_open(&reading->input, invocation, &reading->pipeline));
	if (reading->filter)
		TRY(pipeline_fix_times(reading->pipeline, reading->filter));
	TRY(sched_timeline_open(timeline, reading->pipeline));
	TRY(follow(context, timeline));
	if (timeline->events.reader.looks_ahead)
		terminal_page(invocation->terminal);
	return ordered_events_read(&timeline->events.reader, reading->pipeline);
}

static MUST_USE struct error *start_again(struct sched_reading *reading)
{
	struct losses losses;
	struct error *error = ordered_events_keep_losses(
		reading->pipeline, &reading->timeline.tracker.losses, &losses);

	sched_timeline_release(&reading->timeline);
	pipeline_free(TAKE(reading->pipeline));
	reading->timeline = (struct sched_timeline){ .tracker.losses = losses };
	return error;
}

struct error *sched_reading_run(struct sched_reading *reading, struct invocation *invocation,
				bool prints, sched_follower *follow, void *context)
{
	struct ordered_events *reader = &reading->timeline.events.reader;

	ordered_events_prepare(&reading->input);
	reader->looks_ahead = prints;
	TRY(read_through(reading, invocation, follow, context));
	if (prints ? reader->losses_ahead : ordered_events_need_second_pass(reading->pipeline)) {
		TRY(start_again(reading));
		TRY(read_through(reading, invocation, follow, context));
	}
	if (reading->filter)
		explain_times(reading->pipeline, reading->filter, &invocation->notes);
	explain_caveats(reading->pipeline, &invocation->notes);
	sched_timeline_explain(&reading->timeline, &invocation->notes);
	return NULL;
}

void sched_reading_release(struct sched_reading *reading)
{
	sched_timeline_release(&reading->timeline);
	cleanup_pipeline(&reading->pipeline);
	pipeline_options_release(&reading->input);
}

static const struct command command_sched_script = {
	.name = "sched script",
	.usage = "[OPTION...]",
	.summary = "Print every event, as 'tacho script' does",
	.examples = "  tacho sched script\n",
	.options = script_command_options,
	.not_built = script_not_built,
	.run = script_command_run,
};

/* What perf takes before the subcommand's name. */
static const struct option options[] = {
	FOR_SUBCOMMAND('i', "input", "FILE", "the recording to read"),
	FOR_SUBCOMMAND('f', "force", NULL, "read a file that belongs to another user"),
	FOR_SUBCOMMAND('v', "verbose", NULL, "say more"),
	FOR_SUBCOMMAND('D', "dump-raw-trace", NULL, "only list every record"),
	END_OF_OPTIONS,
};

static MUST_USE struct error *run(struct invocation *invocation)
{
	static const char *const not_built[] = { "replay", "stats" };

	TRY(parse_arguments(invocation, NULL));
	for (size_t i = 0; i < COUNT_OF(not_built); i++)
		if (command_abbreviated(*invocation->arguments.words, not_built[i]))
			return error_new(ERROR_USAGE,
					 "perf's 'sched %s' is not built\n"
					 "There are record, latency, timehist, map and script.",
					 not_built[i]);
	return subcommand_run(invocation, "record, latency, timehist, map or script");
}

const struct command command_sched = {
	.name = "sched",
	.usage = "[OPTION...] record|latency|timehist|map|script [OPTION...]",
	.summary = "Show how long threads waited for a CPU, and who had it",
	.examples = "  tacho sched record -- sleep 10\n"
		    "  tacho sched latency\n"
		    "  tacho sched timehist -w\n",
	.options = options,
	.takes_operands = true,
	.run = run,
	.subcommands =
		(const struct command *const[]){ &command_sched_record, &command_sched_latency,
						 &command_sched_timehist, &command_sched_map,
						 &command_sched_script, NULL },
};
