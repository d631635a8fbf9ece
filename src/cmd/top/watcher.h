/*
 * The part of top that keeps a live profile up to date, as a client of the live driver. How it is
 * shown is left to callbacks. The caller owns the watcher, which must not move; the request and the
 * invocation outlive it. It is for one thread.
 */
#pragma once

#include "cmd/top/top.h"
#include "record/live/driver.h"
#include "view/tui/browser.h"
#include "view/tui/screen.h"

struct watcher {
	struct top_request *request;
	struct live_driver live;
	struct left_out left_out;
	struct pipeline *pipeline;
	struct query query;
	struct live_profile live_profile;
	struct live_switches switches;

	/* At most one of these is open. */
	struct browser *browser;
	struct screen screen; /* reads keys while tables are printed on a terminal */

	/* As of the last refresh. */
	struct buffer status;
	struct notes notes;

	struct notes *lasting_notes, batch_notes;
	char user[sizeof("4294967295")];
	uint64_t next_jit_check, samples_before, lost_before;
};

/*
 * `view` has the callbacks `wait` and `on_interval`, which get the watcher as their context.
 * Release the zeroed *watcher in any case.
 */
MUST_USE struct error *watcher_open(struct watcher *watcher, struct top_request *request,
				    struct live_client view, struct invocation *invocation);
/* For on_interval: takes the interval's samples in, and renews the status and the notes. */
MUST_USE struct error *watcher_refresh(struct watcher *watcher);
void watcher_release(struct watcher *watcher);

/* Often enough to meet most processes and their files while they are there. */
#define WATCHER_BATCH_NS (250 * NS_PER_MS)
