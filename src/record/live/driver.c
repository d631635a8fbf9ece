#include "record/live/driver.h"

struct error *live_driver_open(struct live_driver *live, const struct record_settings *settings,
			       struct event_list *events, const struct live_client *client,
			       struct notes *notes)
{
	struct session *session = &live->session;
	struct workload_setup setup = { .command = settings->command,
					.signal_mask =
						client->wait ? NULL : &live->watch.former_mask,
					.output_to_stderr = !client->shares_output,
					.off_terminal = client->takes_terminal };

	live->client = *client;
	live->watch.workload = &live->workload;
	TRY(session_init(session, settings, events));
	if (session->target.kind == TARGET_COMMAND && !settings->command)
		return error_new(
			ERROR_USAGE,
			"nothing to watch\nGive a process (-p PID), or -a for everything.");
	if (!client->wait)
		TRY(watch_init(&live->watch, events->system, NULL, notes));
	TRY(runtimes_init(&live->runtimes, session, &setup, notes));
	live->runtimes.reads_meanwhile = live->runtimes.removes_maps = true;
	TRY(workload_prepare(&live->workload, &setup, &session->target));
	TRY(runtimes_adopt(&live->runtimes, live->workload.pid));
	if (client->left_out)
		TRY(left_out_find(client->left_out, events->system, &session->target));
	TRY(session_open(session, notes));
	if (session->target.kind == TARGET_COMMAND)
		lifeline_attach(&live->lifeline, &session->target, &live->workload);
	TRY(live_source_start(&live->source, session, notes));
	live->interval_start = live->source.synthesis.began;
	live->end = deadline_after(live->interval_start, settings->duration);
	return NULL;
}

static MUST_USE struct error *wait_until(struct live_driver *live, uint64_t deadline)
{
	enum watch_cause cause = WATCH_SNAPSHOT;
	bool quit = false;

	if (live->client.wait)
		TRY(live->client.wait(live->client.context, deadline, &quit));
	while (!live->client.wait && cause == WATCH_SNAPSHOT)
		TRY(watch_next(&live->watch, deadline, &cause));
	if (quit || cause == WATCH_INTERRUPT)
		live->state = LIVE_QUIT;
	return NULL;
}

static enum live_state next_state(struct live_driver *live)
{
	bool hung_up = live->source.hung_up;

	if (hung_up)
		session_explain_hangup(&live->session, live->source.notes);
	if (live->state != LIVE_RUNNING)
		return live->state;
	if (workload_poll(&live->workload) ||
	    (hung_up && live->session.target.kind == TARGET_THREADS))
		return LIVE_TARGET_ENDED;
	return live->batch_time >= live->end ? LIVE_TIMED_OUT : LIVE_RUNNING;
}

struct error *live_driver_run(struct live_driver *live)
{
	const struct live_client *client = &live->client;

	TRY(workload_start(&live->workload));
	if (!live->interval_end)
		live->interval_end = deadline_after(monotonic_now(), client->interval_ns);
	for (bool last = false; !last;) {
		uint64_t due = MIN(live->interval_end, live->end);

		if (live->state == LIVE_RUNNING)
			TRY(wait_until(live, MIN(live->batch_time + client->batch_ns, due)));
		if (live->state == LIVE_QUIT && !client->reports_on_quit)
			break;
		live->batch_time = monotonic_now();
		live->state = next_state(live);
		last = live->state != LIVE_RUNNING;
		if (live->state == LIVE_TARGET_ENDED &&
		    lifeline_has_survivors(&live->lifeline, &live->workload))
			notes_add(
				live->source.notes,
				"sampling ended with the command, but processes that it started still run\n" SURVIVOR_CURE);
		TRY(last ? live_source_stop(&live->source) : live_source_gather(&live->source));
		TRY(runtimes_follow(&live->runtimes, live->source.parts, live->source.part_count));
		if (last)
			runtimes_finish(&live->runtimes, live->source.notes);
		TRY(client->on_batch(client->context));
		if (!last && live->batch_time < live->interval_end)
			continue;
		TRY(client->on_interval(client->context));
		live->interval_start = live->batch_time;
		live->interval_end = deadline_after(live->batch_time, client->interval_ns);
	}
	return NULL;
}

int live_driver_wait(struct live_driver *live)
{
	workload_stop(&live->workload, SIGTERM);
	return live->state == LIVE_TARGET_ENDED ? workload_exit_status(&live->workload) : 0;
}

void live_driver_release(struct live_driver *live)
{
	live_source_release(&live->source);
	session_release(&live->session);
	lifeline_release(&live->lifeline);
	workload_release(&live->workload);
	runtimes_release(&live->runtimes);
	watch_release(&live->watch);
}
