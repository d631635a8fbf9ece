/* tacho sched map: which thread each CPU ran, switch by switch. */
#include "view/sched/map.h"
#include "cmd/sched/sched.h"

struct map_settings {
	struct sched_reading reading;
	struct sched_map_options view;
	enum color_choice color;
};

static void map_settings_release(struct map_settings *settings)
{
	sched_reading_release(&settings->reading);
	ranges_release(&settings->view.cpus);
	ranges_release(&settings->view.color_cpus);
	ranges_release(&settings->view.color_tids);
	textset_release(&settings->view.names);
}

static MUST_USE struct error *follow(void *map, struct sched_timeline *timeline)
{
	sched_map_follow(map, timeline);
	return NULL;
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(map_settings) settings = { 0 };
	SCOPED(sched_map) map = { .options = &settings.view, .fd = STDOUT_FILENO };
	struct sched_reading *reading = &settings.reading;

	TRY(parse_arguments(invocation, &settings));
	if (settings.reading.dump)
		return input_dump(&settings.reading.input, invocation);
	TRY(refuse_if(settings.view.fuzzy && !settings.view.names.texts.count,
		      "--fuzzy-name needs --task-name"));
	settings.view.colored = terminal_colors(invocation->terminal, settings.color);
	TRY(sched_reading_run(reading, invocation, true, follow, &map));
	if (!map.lines && reading->timeline.last_switch)
		notes_add(&invocation->notes, "no switch passes --cpus and --task-name");
	return sched_map_end(&map);
}

#define S struct map_settings
const struct command command_sched_map = {
	.name = "sched map",
	.usage = "[OPTION...]",
	.summary = "Show which thread each CPU ran, switch by switch",
	.examples = "  tacho sched map --compact\n"
		    "  tacho sched map --task-name postgres --cpus 0-3\n",
	.options =
		(const struct option[]){
			FLAG(0, "compact", S, view.compact,
			     "only CPUs that switch, in the order that they do"),
			CALL(0, "cpus", "CPU,...", S, view.cpus, parse_numbers, "only these CPUs"),
			CALL(0, "task-name", "NAME,...", S, view.names, parse_names,
			     "only switches of threads with these names"),
			FLAG(0, "fuzzy-name", S, view.fuzzy, "a part of a name is enough"),
			CALL(0, "color-cpus", "CPU,...", S, view.color_cpus, parse_numbers,
			     "colour the switches of these CPUs"),
			CALL(0, "color-pids", "TID,...", S, view.color_tids, parse_numbers,
			     "colour these threads"),
			GROUP(S, color, color_options),
			GROUP(S, reading, sched_reading_options),
			END_OF_OPTIONS,
		},
	.run = run,
};
