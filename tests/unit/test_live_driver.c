/* The live driver, on commands of known behaviour, with a client that does its own waiting. */
#include "analysis/pipeline/pipeline.h"
#include "record/live/driver.h"
#include "support/unit.h"

struct client {
	struct live_driver driver;
	struct pipeline *pipeline;
	unsigned samples, batches, intervals, last_intervals;
	unsigned quit_after; /* so many intervals, or 0 */
	enum live_state state;
	int status;
};

static MUST_USE struct error *count_sample(void *context, const struct sample_ctx *ctx)
{
	(void)ctx;
	((struct client *)context)->samples++;
	return NULL;
}

static MUST_USE struct error *on_batch(void *context)
{
	struct client *client = context;

	client->batches++;
	return pipeline_run(client->pipeline,
			    &(struct visitor){ .context = client, .sample = count_sample });
}

static MUST_USE struct error *on_interval(void *context)
{
	struct client *client = context;

	if (client->driver.state != LIVE_RUNNING)
		client->last_intervals++;
	else if (++client->intervals == client->quit_after)
		client->driver.state = LIVE_QUIT;
	return NULL;
}

static MUST_USE struct error *sleep_until(void *context, uint64_t deadline, bool *quit)
{
	struct timespec end = timespec_of(deadline);

	(void)context;
	*quit = clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &end, NULL) != 0;
	return NULL;
}

static void run(struct client *client, char *script, uint64_t duration, bool reports_on_quit)
{
	struct system system = system_here(NULL);
	struct record_settings settings = RECORD_DEFAULTS;
	SCOPED(event_list) events = { .system = &system };
	SCOPED(notes) notes = { 0 };
	struct pipeline_options options = { .stream.feed = &client->driver.source.feed, .jobs = 1 };

	settings.command = (char *[]){ "sh", "-c", script, NULL };
	settings.duration = duration;
	assert_ok(events_parse(&events, "page-faults/period=1/u"));
	assert_ok(live_driver_open(&client->driver, &settings, &events,
				   &(struct live_client){ .context = client,
							  .batch_ns = 5 * NS_PER_MS,
							  .interval_ns = 20 * NS_PER_MS,
							  .on_batch = on_batch,
							  .on_interval = on_interval,
							  .wait = sleep_until,
							  .reports_on_quit = reports_on_quit },
				   &notes));
	assert_ok(pipeline_open(&options, &notes, &client->pipeline));
	assert_ok(live_driver_run(&client->driver));
	client->status = live_driver_wait(&client->driver);
	client->state = client->driver.state;
	pipeline_free(client->pipeline);
	live_driver_release(&client->driver);
}

TEST(a_command_ends_the_run_and_gives_its_status)
{
	struct client client = { 0 };

	run(&client, "exit 7", 0, false);
	assert_int_equal(client.state, LIVE_TARGET_ENDED);
	assert_int_equal(client.status, 7);
	assert_int_equal(client.last_intervals, 1);
	assert_true(client.samples > 0 && client.batches > client.intervals);
}

TEST(the_duration_ends_the_run_and_the_command)
{
	struct client client = { 0 };

	run(&client, "exec sleep 1000", 50 * NS_PER_MS, false);
	assert_int_equal(client.state, LIVE_TIMED_OUT);
	assert_int_equal(client.status, 0);
	assert_int_equal(client.last_intervals, 1);
	assert_in_range(client.intervals, 0, 2);
}

TEST(quitting_is_followed_by_a_last_interval_only_on_request)
{
	for (unsigned reports = 0; reports <= 1; reports++) {
		struct client client = { .quit_after = 3 };

		run(&client, "exec sleep 1000", 0, reports);
		assert_int_equal(client.state, LIVE_QUIT);
		assert_int_equal(client.intervals, 3);
		assert_int_equal(client.last_intervals, reports);
	}
}

RUN_TESTS(cmocka_unit_test(a_command_ends_the_run_and_gives_its_status),
	  cmocka_unit_test(the_duration_ends_the_run_and_the_command),
	  cmocka_unit_test(quitting_is_followed_by_a_last_interval_only_on_request))
