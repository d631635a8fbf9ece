/*
 * top's command line, for every command that shows a live profile. The command owns the request,
 * which outlives the run, and uses it on the main thread.
 */
#pragma once

#include "cmd/report/profile.h"
#include "events/events.h"
#include "record/session/settings.h"

struct top_request {
	struct record_settings settings;
	struct event_list events;
	struct profile_request profile;
	uint64_t delay; /* nanoseconds between refreshes */
	uint64_t entries; /* 0 for as many as fit */
	const char *function; /* whose code is yet to be opened; or NULL */
	bool zero, inlines;
};

/* They fill a struct top_request. */
extern const struct option top_request_options[];
extern const char top_not_built[];

struct top_request top_request_default(const struct system *system);
void top_request_release(struct top_request *request);
/* All of the command, after its options have been parsed. */
MUST_USE struct error *top_request_run(struct top_request *request, struct invocation *invocation);
