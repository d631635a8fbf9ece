/* tacho sched: hands on to a subcommand, and reads recordings on their behalf. */
#include "cmd/sched/sched.h"

#include "analysis/pipeline/caveats.h"
#include "base/text.h"
#include "cmd/script/script.h"

#define S struct sched_reading
const struct option sched_reading_options[] = {
	INPUT_OPTION(S, input.path, "perf.data; - is standard input"),
	FORCE_OPTION(S, input.stream.force),
	JOBS_OPTION(S, input.jobs),
	END_OF_OPTIONS,
};
#undef S

const char sched_reading_not_built[] = "-D --dump-raw-trace -v --verbose";

struct error *sched_reading_open_hopefully(struct sched_reading *reading,
					   struct invocation *invocation)
{
	ordered_events_prepare(&reading->input);
	TRY(input_open(&reading->input, invocation, &reading->pipeline));
	return sched_timeline_open(&reading->timeline, reading->pipeline);
}

struct error *sched_reading_reopen(struct sched_reading *reading, struct invocation *invocation)
{
	struct sched_timeline again = { .stack_depth = reading->timeline.stack_depth };
	struct error *error = ordered_events_keep_losses(
		reading->pipeline, &reading->timeline.tracker.losses, &again.tracker.losses);

	sched_timeline_release(&reading->timeline);
	pipeline_free(TAKE(reading->pipeline));
	reading->timeline = again;
	return error ?: sched_reading_open_hopefully(reading, invocation);
}

struct error *sched_reading_open(struct sched_reading *reading, struct invocation *invocation)
{
	bool has_losses;

	TRY(sched_reading_open_hopefully(reading, invocation));
	TRY(ordered_events_foresee_losses(reading->input.path, &has_losses));
	if (!has_losses)
		return NULL;
	reading->timeline.events.reader.inspect = NULL;
	TRY(sched_timeline_read(&reading->timeline, reading->pipeline));
	return sched_reading_reopen(reading, invocation);
}

void sched_reading_explain(const struct sched_reading *reading, struct notes *notes)
{
	explain_caveats(reading->pipeline, notes);
	sched_timeline_explain(&reading->timeline, notes);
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
	.not_built = sched_reading_not_built,
	.takes_operands = true,
	.run = run,
	.subcommands =
		(const struct command *const[]){ &command_sched_record, &command_sched_latency,
						 &command_sched_timehist, &command_sched_map,
						 &command_sched_script, NULL },
};
