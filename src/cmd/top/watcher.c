#include "cmd/top/watcher.h"

#include <inttypes.h>
#include <stdio.h>

#include "analysis/pipeline/caveats.h"
#include "base/heap.h"
#include "base/text.h"
#include "explain/trial.h"

#define FIRST_REFRESH (150 * NS_PER_MS)

enum { CPUS_PER_WORKER = 16, REST_PER_JIT_CHECK = 20 };

static void choose_target(struct watcher *watcher, struct notes *notes)
{
	struct target_request *target = &watcher->request->settings.target;

	if (target->pids || target->tids || target->user || target->cgroups.count ||
	    (watcher->request->settings.command && !target_requested(target)))
		return;
	target->all_cpus = trial_of(&watcher->request->events, "cpu-clock",
				    (struct trial){ .whole_cpu = true }, NULL);
	if (target->all_cpus)
		return;
	snprintf(watcher->user, sizeof(watcher->user), "%u", geteuid());
	target->user = watcher->user;
	notes_add(notes,
		  "showing only your own processes: you may not watch the whole system\n"
		  "They are those that run now, and those that they start.\n"
		  "To see everything, run as root, or set sysctl kernel.perf_event_paranoid=0.");
}

static MUST_USE struct error *open_pipeline(struct watcher *watcher, struct invocation *invocation)
{
	struct top_request *request = watcher->request;
	struct pipeline_options *input = &request->profile.input;

	input->stream.feed = &watcher->live.source.feed;
	input->jobs = 1 + (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 0) / CPUS_PER_WORKER;
	input->no_inline = !request->inlines;
	TRY(input_open(input, invocation, &watcher->pipeline));
	pipeline_prefer_merged(watcher->pipeline);
	request->profile.query.usual_keys = "dso,symbol";
	TRY(query_plan(&request->profile.query, watcher->pipeline, &invocation->notes,
		       &watcher->query));

	return live_profile_begin(&watcher->live_profile, watcher->pipeline, &watcher->query);
}

void watcher_release(struct watcher *watcher)
{
	cleanup_browser(&watcher->browser);
	screen_release(&watcher->screen);
	live_profile_release(&watcher->live_profile);
	query_release(&watcher->query);
	cleanup_pipeline(&watcher->pipeline);
	live_driver_release(&watcher->live);
	buffer_release(&watcher->status);
	left_out_release(&watcher->left_out);
	notes_release(&watcher->notes);
	notes_release(&watcher->batch_notes);
}

static void add_target(const struct record_settings *settings, struct buffer *out)
{
	const struct target_request *target = &settings->target;
	bool of_command = settings->command && !target_requested(target);
	const char *const parts[][2] = { { "command",
					   of_command ? text_basename(*settings->command) : NULL },
					 { "process", target->pids },
					 { "thread", target->tids },
					 { "user", target->user },
					 { "CPU", target->cpus },
					 { "cgroup", target->cgroups.texts[0] } };

	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		if (!parts[i][1])
			continue;
		buffer_printf(out, "%s%s ", out->size ? ", " : "", parts[i][0]);
		buffer_printable_text(out, parts[i][1]);
	}
	buffer_text(out, out->size ? "" : "all CPUs");
}

static void add_cpu_domains(const struct named_profile *incoming, struct buffer *out)
{
	const struct event_stats *stats = incoming->totals ? &incoming->totals->stats : NULL;

	for (enum cpu_domain domain = 0; stats && domain < CPU_DOMAINS; domain++)
		if (stats->period_in[domain])
			buffer_printf(
				out, ", %s %.0f%%", cpu_domain_name(domain),
				percent_of(stats->period_in[domain], event_stats_period(stats)));
}

/* The losses come early, where a narrow terminal still shows them. */
static void describe_interval(struct watcher *watcher)
{
	const struct live_driver *live = &watcher->live;
	const struct stream_counts *counts = &pipeline_counts(watcher->pipeline)->records;
	uint64_t lost = stream_lost(counts) + counts->dropped_by_hardware,
		 samples = counts->of_type[RECORD_SAMPLE];
	double seconds = (double)MAX(live->batch_time - live->interval_start, 1) / NS_PER_SECOND;
	struct buffer *out = &watcher->status;

	out->size = 0;
	add_target(&watcher->request->settings, out);
	buffer_printf(out, "%s: %.0f samples/s, lost %" PRIu64 " (%" PRIu64 " in all)",
		      live->state == LIVE_TARGET_ENDED ? " (ended)" : "",
		      (double)(samples - watcher->samples_before) / seconds,
		      lost - watcher->lost_before, lost);
	add_cpu_domains(&watcher->live_profile.incoming.named, out);
	buffer_char(out, '\n');
	watcher->samples_before = samples;
	watcher->lost_before = lost;
}

struct error *watcher_refresh(struct watcher *watcher)
{
	const struct live_switches *switches = &watcher->switches;

	describe_interval(watcher);
	TRY(live_profile_advance(&watcher->live_profile, switches->frozen ? PAST_STAYS_ALONE
							 : switches->zero ? PAST_ENDS
									  : PAST_FADES));
	notes_release(&watcher->notes);
	notes_add_all(&watcher->notes, watcher->lasting_notes);
	hot_addresses_note_unnamed(&watcher->live_profile.addresses,
				   pipeline_dsos(watcher->pipeline));
	left_out_explain(&watcher->left_out, watcher->live.session.list->system,
			 &watcher->live.session.target, &watcher->notes);
	explain_caveats(watcher->pipeline, &watcher->notes);
	notes_add_all(&watcher->notes, &watcher->batch_notes);
	heap_give_back();
	return NULL;
}

static void keep_dsos(void *context)
{
	const struct watcher *watcher = context;

	hot_addresses_keep_dsos(&watcher->live_profile.addresses);
	hot_addresses_keep_dsos(&watcher->live_profile.incoming_addresses);
	if (watcher->browser)
		browser_keep_dsos(watcher->browser);
}

/* A JIT's list is read whole each time that it has grown, so a long one is read more seldom. */
static MUST_USE struct error *collect(void *context)
{
	struct watcher *watcher = context;
	uint64_t now = watcher->live.batch_time;
	bool checks_jits = now >= watcher->next_jit_check;

	if (checks_jits) {
		dsos_poll(pipeline_dsos(watcher->pipeline));
		dsos_reread_jits(pipeline_dsos(watcher->pipeline));
	}
	notes_release(&watcher->batch_notes);
	TRY(live_profile_collect(&watcher->live_profile, &watcher->batch_notes));
	if (checks_jits)
		watcher->next_jit_check = now + MIN((monotonic_now() - now) * REST_PER_JIT_CHECK,
						    watcher->request->delay);
	return pipeline_forget_dead(watcher->pipeline, keep_dsos, watcher);
}

struct error *watcher_open(struct watcher *watcher, struct top_request *request,
			   struct live_client view, struct invocation *invocation)
{
	struct live_driver *live = &watcher->live;
	uint64_t start = monotonic_now();

	watcher->request = request;
	watcher->switches.zero = request->zero;
	watcher->lasting_notes = &invocation->notes;
	view.context = watcher;
	view.batch_ns = WATCHER_BATCH_NS;
	view.interval_ns = request->delay;
	view.on_batch = collect;
	view.left_out = &watcher->left_out;
	choose_target(watcher, &invocation->notes);
	/* Whatever the target, rows can then be told apart by CPU. */
	request->settings.sampling.fields |= SAMPLE_CPU;
	TRY(live_driver_open(live, &request->settings, &request->events, &view,
			     &invocation->notes));
	live->interval_end = MAX(start + FIRST_REFRESH, live->interval_start + FIRST_REFRESH / 2);
	return open_pipeline(watcher, invocation);
}
