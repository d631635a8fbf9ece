/* tacho kvm stat live: a summary for each interval, and at the end one for the whole time. */

#include "cmd/common/input.h"
#include "cmd/common/sampling.h"
#include "cmd/kvm/stat.h"
#include "record/live/driver.h"

#define BATCH_INTERVAL (100 * NS_PER_MS)
#define CLEAR_SCREEN "\033[H\033[2J"

struct monitor {
	struct kvm_stat_view view;
	struct kvm_sides sides;
	struct record_settings settings;
	struct event_list events;
	uint64_t interval, count; /* of intervals that are left; 0 for no limit */

	struct invocation *invocation;
	struct live_driver live;
	struct pipeline_options input;
	struct pipeline *pipeline;
	struct kvm_stat stat;
	bool redraws;
};

static void monitor_release(struct monitor *monitor)
{
	kvm_stat_release(&monitor->stat);
	cleanup_pipeline(&monitor->pipeline);
	live_driver_release(&monitor->live);
	event_list_release(&monitor->events);
	ranges_release(&monitor->view.query.pids);
}

static MUST_USE struct error *show(struct monitor *monitor, bool is_interval)
{
	SCOPED(kvm_summary) summary = { 0 };
	SCOPED(notes) notes = { 0 };
	SCOPED(buffer) out = { 0 };

	TRY(kvm_summary_make(&monitor->stat, monitor->pipeline, is_interval, &summary));
	if (!is_interval && !summary.machines.count)
		return kvm_stat_nothing_seen(&summary);
	if (monitor->redraws)
		buffer_text(&out, CLEAR_SCREEN);
	if (summary.machines.count || monitor->view.json)
		kvm_stat_show(&monitor->view, &summary, &monitor->stat, monitor->pipeline,
			      is_interval ? &notes : &monitor->invocation->notes, &out);
	else
		buffer_text(&out, summary.any_guest ? "No vCPU passes --vcpu.\n"
						    : "No guest is running.\n");
	if (!monitor->view.json) {
		vec_for_each(note, &notes.texts)
			buffer_printf(&out, "Note: %.*s.\n", (int)strcspn(*note, "\n"), *note);
		buffer_char(&out, '\n');
	}
	return print(&out);
}

static MUST_USE struct error *read_batch(void *context)
{
	struct monitor *monitor = context;

	return kvm_stat_read(&monitor->stat, monitor->pipeline);
}

static MUST_USE struct error *end_interval(void *context)
{
	struct monitor *monitor = context;

	if (monitor->live.state != LIVE_RUNNING)
		return show(monitor, false);
	if (monitor->count && !--monitor->count)
		monitor->live.state = LIVE_QUIT;
	TRY(show(monitor, true));
	TRY(kvm_stat_next_interval(&monitor->stat));
	return pipeline_forget_dead(monitor->pipeline, NULL, NULL);
}

static MUST_USE struct error *start(struct monitor *monitor)
{
	struct notes *notes = &monitor->invocation->notes;
	struct target_request *target = &monitor->settings.target;
	struct live_client client = { .context = monitor,
				      .batch_ns = BATCH_INTERVAL,
				      .interval_ns = monitor->interval,
				      .on_batch = read_batch,
				      .on_interval = end_interval,
				      .reports_on_quit = true,
				      .takes_terminal = monitor->redraws };

	if (target->pids && !target->tree)
		TRY(parse_numbers(&monitor->view.query.pids, target->pids));
	else if (!target->pids && !monitor->settings.command)
		target->all_cpus = true;
	TRY(kvm_stat_prepare_capture(&monitor->settings, &monitor->events, notes));
	TRY(live_driver_open(&monitor->live, &monitor->settings, &monitor->events, &client, notes));
	monitor->input.stream.feed = &monitor->live.source.feed;
	monitor->input.path = "the running system";
	monitor->input.jobs = 1;
	ordered_events_prepare(&monitor->input);
	TRY(pipeline_open(&monitor->input, notes, &monitor->pipeline));
	monitor->stat = (struct kvm_stat){ .query = &monitor->view.query, .has_intervals = true };
	say_notes(notes);
	return kvm_stat_begin(&monitor->stat, monitor->pipeline);
}

static MUST_USE struct error *run(struct invocation *invocation)
{
	SCOPED(monitor)
	monitor = { .view = KVM_STAT_VIEW_DEFAULTS,
		    .settings = RECORD_DEFAULTS,
		    .events.system = invocation->system,
		    .interval = NS_PER_SECOND,
		    .invocation = invocation };

	monitor.settings.sampling.switch_events = true;
	TRY(parse_arguments(invocation, &monitor));
	if (monitor.sides.guest == CHOICE_NO)
		notes_add(
			&invocation->notes,
			"--no-guest leaves nothing out: an exit belongs to both the guest and the host");
	monitor.redraws = !monitor.view.json && terminal_is_interactive(invocation->terminal);
	monitor.settings.command = invocation_workload(invocation);
	TRY(start(&monitor));
	TRY(live_driver_run(&monitor.live));
	invocation->status = live_driver_wait(&monitor.live);
	return NULL;
}

#define S struct monitor
const struct command command_kvm_stat_live = {
	.name = "kvm stat live",
	.usage = "[OPTION...] [-- COMMAND [ARGUMENT...]]",
	.summary = "Show the exits of running guests each second, and their sum at the end",
	.examples = "  tacho kvm stat live\n"
		    "  tacho kvm stat live -p 1234 --event mmio -d 5\n",
	.options =
		(const struct option[]){
			TEXT('p', "pid", "PID,...", S, settings.target.pids, "only these VMMs"),
			FLAG(0, "tree", S, settings.target.tree,
			     "with -p, their running descendants too"),
			UNABBREVIATED("tree"),
			FLAG('a', "all-cpus", S, settings.target.all_cpus,
			     "all guests (the default)"),
			CALL('d', "display", "SECONDS", S, interval, parse_refresh_delay,
			     "the interval (1)"),
			NUMBER(0, "interval-count", "N", S, count, 1, INT32_MAX,
			       "end after N intervals"),
			GROUP(S, view, kvm_stat_view_options),
			GROUP(S, settings, ring_options),
			VERBOSE_OPTION(S, input),
			/* perf's users repeat these with every subcommand. */
			GROUP(S, sides, kvm_side_options),
			HELP("host", "always so: an exit belongs to both sides"),
			HELP("guest", "always so"),
			HELP("no-guest", NULL),
			END_OF_OPTIONS,
		},
	.takes_command = true,
	.run = run,
};
