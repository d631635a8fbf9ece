/*
 * Which samples a command looks at. A zeroed filter takes all, and its holder releases it. It is
 * set up on one thread, and then all workers read it.
 */
#pragma once

#include <regex.h>

#include "abi/records.h"
#include "analysis/pipeline/call_windows.h"
#include "base/ranges.h"
#include "base/textset.h"

/* What the ends of a span count. filter_fix_times turns the others into the first. */
enum time_base {
	TIMES_ON_CLOCK,
	TIMES_AS_SHARES, /* of the recording's duration, out of TIME_WHOLE */
	TIMES_FROM_START,
};

/* On the clock, both ends are included. */
struct time_span {
	uint64_t first, last;
	enum time_base base;
};

#define TIME_WHOLE UINT64_C(100000000)

struct filter {
	/* Samples outside these count for nothing. */
	struct ranges cpus;
	VEC(struct time_span) times;
	const char *times_as_written;
	uint64_t min_wait; /* if not 0: only waits, of at least so many nanoseconds */
	const char *switch_on, *switch_off; /* names of events, or NULL: see on_off.h */
	bool shows_switch_events;
	struct slowness slowness;
	struct call_windows calls; /* by the slowness, once the recording is open */
	/* Samples outside these are not shown, but count in the total. */
	struct ranges pids, tids, parallelism;
	struct textset comms, dsos, symbols;
	struct ranges sockets, cpus_of_sockets; /* the pipeline works out the second */
	/* Those of `symbols` that are numbers. Each stands for `address_range` bytes, or for one.
	 */
	VEC(uint64_t) addresses;
	uint64_t address_range;
	enum kvm_side side;
	const char *part_of_symbol; /* or NULL */
	bool only_named; /* in a function that has a name; other frames are left out too */
	/* These cut stacks: see stack_cuts.h. */
	regex_t *ignore_callees; /* or NULL */
	struct textset last_frames;
};

/* A list with commas. An entry "file://PATH" stands for that file's lines. */
MUST_USE struct error *filter_add_names(struct textset *names, const char *list);
/* "START,STOP" or "+START,+STOP", "10%/2" or "0%-10%", or several. Replaces earlier ones. */
MUST_USE struct error *filter_set_times(struct filter *filter, const char *text);
bool filter_has_times(const struct filter *filter, enum time_base base);
void filter_fix_times(struct filter *filter, uint64_t first, uint64_t last);
bool filter_takes_time(const struct filter *filter, uint64_t time);
/* How much of the time from `start` to *end it takes. *end moves to where that ends. */
uint64_t filter_overlap(const struct filter *filter, uint64_t start, uint64_t *end);
/* An extended regular expression. After success, `out` needs regfree. */
MUST_USE struct error *pattern_compile(const char *text, regex_t *out);
MUST_USE struct error *filter_ignore_callees(struct filter *filter, const char *pattern);
/* Fills `addresses`. */
MUST_USE struct error *filter_find_addresses(struct filter *filter);
bool filter_takes_address(const struct filter *filter, uint64_t address);
void filter_release(struct filter *filter);

static inline bool filter_needs_symbols(const struct filter *filter)
{
	return filter->symbols.texts.count || filter->part_of_symbol || filter->only_named;
}

static inline bool filter_switches(const struct filter *filter)
{
	return filter->switch_on || filter->switch_off;
}

static inline bool filter_takes_name(const struct textset *names, const char *name)
{
	return !names->texts.count || textset_find(names, name, strlen(name)) != KEY_NONE;
}

/* The same as a name_matcher. */
static inline bool filter_lists_name(const void *names, const char *name)
{
	return filter_takes_name(names, name);
}

static inline bool filter_takes_number(const struct ranges *numbers, uint32_t number)
{
	return !numbers->spans.count || ranges_contain(numbers, number);
}
