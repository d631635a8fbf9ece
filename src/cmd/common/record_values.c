#include "cmd/common/record_values.h"

#include <strings.h>
#include <time.h>

#include "base/text.h"
#include "events/events.h"
#include "record/session/settings.h"

struct record_values_unit {
	const char *suffix;
	uint64_t worth;
};

static const struct record_values_unit time_units[] = {
	{ "us", NS_PER_US },
	{ "ms", NS_PER_MS },
	{ "s", NS_PER_SECOND },
	{ "m", 60 * NS_PER_SECOND },
	{ "h", 3600 * NS_PER_SECOND },
	{ "d", 86400 * NS_PER_SECOND },
	{ NULL },
};

static const struct record_values_unit size_units[] = {
	{ "B", 1 }, { "K", KIB }, { "M", MIB }, { "G", 1024 * MIB }, { NULL },
};

/* A positive decimal and one of the units; without one, in `usual` units unless that is 0. */
static bool read_amount(const char *text, const struct record_values_unit *units, uint64_t usual,
			uint64_t *out)
{
	const char *suffix = text + strspn(text, "0123456789.");
	uint64_t worth = *suffix ? 0 : usual;

	for (; units->suffix; units++)
		if (text_equal(suffix, units->suffix))
			worth = units->worth;
	return worth && text_scan_scaled(text, worth, out) == suffix && *out;
}

struct error *parse_frequency(void *field, const char *value)
{
	uint64_t *frequency = field;

	if (text_equal(value, "max"))
		*frequency = FREQUENCY_HIGHEST;
	else if (!text_to_u64(value, frequency) || !*frequency || *frequency > INT32_MAX)
		return error_new(ERROR_USAGE,
				 "'%s' is neither a number of samples a second nor 'max'", value);
	return NULL;
}

struct error *parse_duration(void *field, const char *value)
{
	if (read_amount(value, time_units, NS_PER_SECOND, field))
		return NULL;
	return error_new(ERROR_USAGE, "'%s' is not a time such as 500ms, 10s, 5m or 2h", value);
}

struct error *parse_size(void *field, const char *value)
{
	if (read_amount(value, size_units, 1, field))
		return NULL;
	return error_new(ERROR_USAGE, "'%s' is not a size such as 512K, 100M or 2G", value);
}

struct error *parse_ring_size(void *field, const char *value)
{
	uint64_t page = (uint64_t)getpagesize(), wanted, *size = field;

	if (strchr(value, ','))
		return error_new(ERROR_USAGE, "buffers for hardware traces are not built yet");
	if (!read_amount(value, size_units, page, &wanted) || wanted > 2048 * MIB)
		return error_new(
			ERROR_USAGE,
			"'%s' is neither a number of pages nor a size such as 4M, up to 2G", value);
	for (*size = page; *size < wanted;)
		*size *= 2;
	return NULL;
}

struct error *parse_compression(void *field, const char *value)
{
	enum { HIGHEST_LEVEL = 22 };
	uint64_t *level = field;

	*level = 1;
	if (value && (!text_to_u64(value, level) || *level > HIGHEST_LEVEL))
		return error_new(ERROR_USAGE, "'%s' is not a level from 0 to %d", value,
				 HIGHEST_LEVEL);
	return NULL;
}

struct error *parse_clock(void *field, const char *value)
{
	static const struct {
		const char *name, *brief;
		int id;
	} clocks[] = {
		{ "monotonic", "mono", CLOCK_MONOTONIC },
		{ "monotonic_raw", "raw", CLOCK_MONOTONIC_RAW },
		{ "realtime", "real", CLOCK_REALTIME },
		{ "boottime", "boot", CLOCK_BOOTTIME },
		{ "tai", "tai", CLOCK_TAI },
	};
	const char *name =
		strncasecmp(value, "clock_", strlen("clock_")) ? value : value + strlen("clock_");
	uint64_t number = UINT64_MAX;
	bool numeric = text_to_u64(value, &number);

	for (size_t i = 0; i < COUNT_OF(clocks); i++) {
		if (numeric ? number == (uint64_t)clocks[i].id
			    : !strcasecmp(name, clocks[i].name) ||
				      !strcasecmp(name, clocks[i].brief)) {
			*(int *)field = clocks[i].id;
			return NULL;
		}
	}
	return error_explain(
		error_new(ERROR_USAGE, "'%s' is not a clock that events can use", value),
		"These are: monotonic, monotonic_raw, realtime, boottime and tai.");
}

/* "N", or spans such as "10-20,30-40": milliseconds, each later than the one before. */
static bool read_toggles(const char *at, struct delay *delay)
{
	while (delay->count < MAX_TOGGLES) {
		uint64_t *toggle = &delay->toggles[delay->count++];

		at = text_scan_scaled(at, NS_PER_MS, toggle);
		if (!at || (delay->count > 1 && *toggle <= toggle[-1]))
			return false;
		if (!*at)
			return delay->count == 1 || delay->count % 2 == 0;
		if (*at++ != (delay->count % 2 ? '-' : ','))
			return false;
	}
	return false;
}

struct error *parse_delay(void *field, const char *value)
{
	struct delay *delay = field;

	*delay = (struct delay){ .starts_off = !text_equal(value, "0") };
	if (!delay->starts_off || text_equal(value, "-1") || read_toggles(value, delay))
		return NULL;
	return error_new(
		ERROR_USAGE,
		"'%s' is not milliseconds, -1, or up to %d rising spans such as 10-20,30-40", value,
		MAX_TOGGLES / 2);
}

struct error *parse_rotation(void *field, const char *value)
{
	struct rotation *rotation = field;

	if (!value || text_equal(value, "signal"))
		rotation->on_signal = true;
	else if (!read_amount(value, size_units, 0, &rotation->size) &&
		 !read_amount(value, time_units, 0, &rotation->interval))
		return error_new(ERROR_USAGE,
				 "'%s' is not 'signal', a size such as 100M, or a time such as 30s",
				 value);
	return NULL;
}

struct error *parse_events(void *field, const char *value)
{
	return events_parse(field, value);
}

struct error *parse_event_filter(void *field, const char *value)
{
	return events_add_filter(field, value);
}

struct error *parse_call_graph(void *field, const char *value)
{
	struct call_graph *graph = field;

	if (value)
		return call_graph_parse(value, graph);
	if (graph->mode == CALL_GRAPH_NONE)
		graph->mode = CALL_GRAPH_BEST;
	return NULL;
}

#define SHORTEST_DELAY (100 * NS_PER_MS)
#define LONGEST_DELAY (86400 * NS_PER_SECOND)

struct error *parse_refresh_delay(void *field, const char *value)
{
	uint64_t *delay = field;
	const char *end = text_scan_scaled(value, NS_PER_SECOND, delay);

	if (!end || *end || *delay > LONGEST_DELAY)
		return error_new(ERROR_USAGE, "'%s' is not a number of seconds, up to a day",
				 value);
	*delay = MAX(*delay, SHORTEST_DELAY);
	return NULL;
}
