/*
 * The loop of every command that analyses events while they happen. It opens the events on a target
 * or on a command, moves their records into a feed batch by batch, and calls its client after each
 * batch and each interval:
 *
 *	live_driver_open(&live, settings, events, &client, notes);
 *	options.stream.feed = &live.source.feed;
 *	pipeline_open(&options, notes, &pipeline);
 *	live_driver_run(&live);
 *	status = live_driver_wait(&live);
 *
 * The caller owns the struct, which must not move and outlives the pipeline. The arguments of
 * live_driver_open outlive it. All calls and callbacks are on one thread. The source has a second
 * that empties the rings, so a callback may take its time.
 */
#pragma once

#include "capture/left_out.h"
#include "capture/lifeline.h"
#include "capture/watch.h"
#include "record/live/source.h"
#include "record/runtime/runtimes.h"

struct live_client {
	void *context;
	uint64_t batch_ns; /* the longest time between two batches */
	uint64_t interval_ns;
	/* Runs the pipeline over the feed. */
	MUST_USE struct error *(*on_batch)(void *context);
	/* Follows the batch that ends an interval, and the last batch of all. */
	MUST_USE struct error *(*on_interval)(void *context);
	/*
	 * Passes the time until the deadline, as by reading keys. If it is NULL the driver sleeps,
	 * and takes SIGINT, SIGTERM and SIGHUP for a wish to quit. Otherwise it leaves signals
	 * alone.
	 */
	MUST_USE struct error *(*wait)(void *context, uint64_t deadline, bool *quit);
	struct left_out *left_out; /* if not NULL, this is filled before the events open */
	bool reports_on_quit; /* quitting, too, is followed by a last batch and interval */
	bool shares_output; /* a command keeps standard output, which the client does not use */
	bool takes_terminal; /* so a command must keep off it */
};

enum live_state { LIVE_RUNNING, LIVE_QUIT, LIVE_TIMED_OUT, LIVE_TARGET_ENDED };

/* Its times are monotonic_now's. */
struct live_driver {
	/*
	 * The client may set this to LIVE_QUIT. In the last callbacks it tells why they are last.
	 */
	enum live_state state;
	uint64_t batch_time; /* when the current batch was taken */
	uint64_t interval_start;
	uint64_t interval_end; /* the client may set the first, and may put any off */
	uint64_t end; /* by the settings' duration, or NEVER */
	struct live_source source;

	struct live_client client;
	struct session session;
	struct watch watch;
	struct workload workload;
	struct lifeline lifeline;
	struct runtimes runtimes;
};

/*
 * Opens the events and starts them. A command is forked, and held until live_driver_run; its
 * standard output goes to standard error, unless the client shares it. Release the zeroed *live in
 * any case.
 */
MUST_USE struct error *live_driver_open(struct live_driver *live,
					const struct record_settings *settings,
					struct event_list *events, const struct live_client *client,
					struct notes *notes);
/* Runs until the command or the target ends, the duration is over, or the client quits. */
MUST_USE struct error *live_driver_run(struct live_driver *live);
/* The command's exit status if its end ended the run. Otherwise stops it, and returns 0. */
int live_driver_wait(struct live_driver *live);
void live_driver_release(struct live_driver *live);
