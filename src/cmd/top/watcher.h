/* The part of top that keeps a live profile up to date, however it is shown. */
#pragma once

#include "cmd/top/top.h"
#include "record/live/source.h"
#include "view/tui/browser.h"

struct watcher {
	struct top_request *request;
	struct live_source *live;
	struct pipeline *pipeline;
	struct query query;
	struct live_profile live_profile;
	struct live_switches switches;
	struct browser *browser; /* or NULL */

	/* As of the last refresh. */
	struct buffer status;
	struct notes notes;
	bool ended; /* that refresh was the last */

	struct notes *lasting_notes, batch_notes;
	char user[sizeof("4294967295")];
	uint64_t next_gathering, next_refresh, next_jit_check, last_refresh, end;
	uint64_t samples_before, lost_before;
};

/* The watcher is zeroed, and must not move. Release it in any case. */
MUST_USE struct error *watcher_open(struct watcher *watcher, struct top_request *request,
				    struct invocation *invocation);
void watcher_release(struct watcher *watcher);

/* Call it at `next_gathering`. */
MUST_USE struct error *watcher_work(struct watcher *watcher, bool *refreshed);

static inline bool watcher_is_overdue(const struct watcher *watcher)
{
	return watcher->ended && watcher->last_refresh >= watcher->end;
}
