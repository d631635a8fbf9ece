/* tacho sched latency: how long threads waited for a CPU. */
#include "view/sched/latency.h"
#include "cmd/cli/values.h"
#include "cmd/common/output.h"
#include "cmd/sched/sched.h"

struct latency_settings {
	struct sched_reading reading;
	struct latency_query query;
	bool json;
};

static void latency_settings_release(struct latency_settings *settings)
{
	sched_reading_release(&settings->reading);
	ranges_release(&settings->query.cpus);
}

static const struct option_word keys[] = {
	{ "avg", LATENCY_MEAN },
	{ "max", LATENCY_MOST },
	{ "switch", LATENCY_COUNT },
	{ "runtime", LATENCY_RUNTIME },
	{ "p99", LATENCY_P99 },
	{ "pid", LATENCY_TID },
	{ NULL },
};

static MUST_USE struct error *parse_keys(void *field, const char *list)
{
	static const struct option one =
		ENUM('s', "sort", struct latency_query, keys[0], keys, NULL);
	struct latency_query *query = field;
	AUTO_FREE char *copy = strdup(list);
	char *rest = copy;

	TRY_ALLOC(copy);
	for (query->key_count = 0; rest; query->key_count++) {
		char *word = strsep(&rest, ",");

		TRY(refuse_if(query->key_count == LATENCY_KEYS, "there are too many keys"));
		TRY(option_store(&one, &query->keys[query->key_count], word + strspn(word, " "),
				 false));
	}
	return NULL;
}

static MUST_USE struct error *follow(void *context, struct sched_timeline *timeline)
{
	struct sched_latency *latency = context;

	sched_latency_release(latency);
	sched_latency_follow(latency, timeline);
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(latency_settings) settings = { 0 };
	SCOPED(sched_latency) latency = { .query = &settings.query };
	SCOPED(buffer) out = { 0 };
	struct sched_reading *reading = &settings.reading;

	TRY(parse_arguments(invocation, &settings));
	if (settings.reading.dump)
		return input_dump(&settings.reading.input, invocation);
	TRY(sched_reading_run(reading, invocation, false, follow, &latency));
	TRY(sched_latency_finish(&latency, &reading->timeline, &invocation->notes));
	view_sched_latency(&latency, &reading->timeline, settings.json, &invocation->notes, &out);
	return print_paged(invocation, &out);
}

#define S struct latency_settings
const struct command command_sched_latency = {
	.name = "sched latency",
	.usage = "[OPTION...]",
	.summary = "Show how long each command's threads waited for a CPU",
	.examples = "  tacho sched latency\n"
		    "  tacho sched latency -p -s max --json\n",
	.options =
		(const struct option[]){
			CALL('s', "sort", "KEY,...", S, query, parse_keys,
			     "by avg, max, switch, runtime, p99 or pid, highest first"),
			FLAG('p', "pids", S, query.by_thread,
			     "a row for each thread, not each name"),
			CALL('C', "CPU", "CPU,...", S, query.cpus, parse_numbers,
			     "only runs on these CPUs, and the delays before them"),
			JSON_OPTION(S, json),
			GROUP(S, reading, sched_reading_options),
			END_OF_OPTIONS,
		},
	.run = run,
};
