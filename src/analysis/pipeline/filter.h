/*
 * Which samples a command looks at. A zeroed filter takes all, and its holder releases it. It is
 * set up on one thread, and then all workers read it.
 */
#pragma once

#include "abi/records.h"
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
	/* Samples outside these are not shown, but count in the total. */
	struct ranges pids, tids, parallelism;
	struct textset comms, dsos, symbols;
	enum kvm_side side;
	const char *part_of_symbol; /* or NULL */
	bool only_named; /* in a function that has a name; other frames are left out too */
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
void filter_release(struct filter *filter);

static inline bool filter_needs_symbols(const struct filter *filter)
{
	return filter->symbols.texts.count || filter->part_of_symbol || filter->only_named;
}

static inline bool filter_takes_name(const struct textset *names, const char *name)
{
	return !names->texts.count || textset_find(names, name, strlen(name)) != KEY_NONE;
}

static inline bool filter_takes_number(const struct ranges *numbers, uint32_t number)
{
	return !numbers->spans.count || ranges_contain(numbers, number);
}
