/*
 * The options of commands that open events: which events, how often, and through what rings. The
 * tables are constant, and the functions keep no state.
 */
#pragma once

#include "base/notes.h"
#include "cmd/cli/options.h"

/* For a struct event_list. */
extern const struct option event_options[];
/* For a struct record_settings. */
extern const struct option sampling_options[], ring_options[];
extern const struct option branch_options[], container_options[], realtime_options[];

/* Into a struct call_graph. Without a value, it is plain -g. */
MUST_USE struct error *parse_call_graph(void *field, const char *value);
/* The time between two refreshes of a live view, into nanoseconds. */
MUST_USE struct error *parse_refresh_delay(void *field, const char *value);

struct event_list;
struct sampling;

/* As perf does, samples the clock for `-e cycles` where there are no counters, with a note. */
MUST_USE struct error *fall_back_to_clock(const struct sampling *sampling,
					  struct event_list *events, struct notes *notes);
