/* Readers for the values of record's options. Each is an option's `parse`. */
#pragma once

#include "base/error.h"

/* Into a uint64_t. */
MUST_USE struct error *parse_frequency(void *field, const char *value);
MUST_USE struct error *parse_duration(void *field, const char *value);
MUST_USE struct error *parse_refresh_delay(void *field, const char *value);
MUST_USE struct error *parse_size(void *field, const char *value);
MUST_USE struct error *parse_ring_size(void *field, const char *value);
MUST_USE struct error *parse_compression(void *field, const char *value);
/* Into an int, a struct delay and a struct rotation. */
MUST_USE struct error *parse_clock(void *field, const char *value);
MUST_USE struct error *parse_delay(void *field, const char *value);
MUST_USE struct error *parse_rotation(void *field, const char *value);
/* Into an event_list. */
MUST_USE struct error *parse_events(void *field, const char *value);
MUST_USE struct error *parse_event_filter(void *field, const char *value);
/* Into a struct call_graph. Without a value, it is plain -g. */
MUST_USE struct error *parse_call_graph(void *field, const char *value);
