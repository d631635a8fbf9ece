#include "view/mem/latencies.h"

#include <inttypes.h>

enum { BAR_WIDTH = 40, MEAN_DECIMALS = 2 };

static void add_figures(const struct level_latency *level, struct buffer *out)
{
	buffer_printf(out, "# %9" PRIu64 " %9" PRIu64, level->samples, level->timed);
	if (level->timed)
		buffer_printf(out,
			      " %7" PRIu64 " %7" PRIu64 " %7" PRIu64 " %7" PRIu64 " %7" PRIu64
			      " %9.1f",
			      level->least, level->median, level->p90, level->p99, level->most,
			      level->mean);
	else
		buffer_printf(out, " %7s %7s %7s %7s %7s %9s", "-", "-", "-", "-", "-", "-");
	buffer_printf(out, "  %s\n", level->level);
}

static void add_histogram(const struct level_latency *level, struct buffer *out)
{
	unsigned first = latency_bucket(level->least), last = latency_bucket(level->most);
	uint64_t fullest = 1;

	for (unsigned i = first; i <= last; i++)
		fullest = MAX(fullest, level->buckets[i]);
	buffer_printf(out, "#\n# %s\n", level->level);
	for (unsigned i = first; i <= last; i++) {
		uint64_t count = level->buckets[i];

		buffer_printf(out, "# %9" PRIu64 " - %-7" PRIu64 " %9" PRIu64 " %6.1f%%%s", BIT(i),
			      latency_bucket_last(i), count, percent_of(count, level->timed),
			      count ? "  " : "");
		buffer_repeat(out, '*', (count * BAR_WIDTH + fullest - 1) / fullest);
		buffer_char(out, '\n');
	}
}

static void add_event(const char *name, const struct level_latency *levels, size_t count,
		      struct buffer *out)
{
	buffer_text(out, "# Latency by level, in cycles, of event '");
	buffer_printable_text(out, name);
	buffer_printf(out, "'\n#\n# %9s %9s %7s %7s %7s %7s %7s %9s  Memory access\n", "Samples",
		      "Timed", "Min", "p50", "p90", "p99", "Max", "Mean");
	for (size_t i = 0; i < count; i++)
		add_figures(&levels[i], out);
	for (size_t i = 0; i < count; i++)
		if (levels[i].timed)
			add_histogram(&levels[i], out);
	buffer_char(out, '\n');
}

void view_latencies(const struct accesses *accesses, const struct recording *recording,
		    struct buffer *out)
{
	const struct level_latency *levels = accesses->levels.items;

	for (size_t first = 0, end = 0; first < accesses->levels.count; first = end) {
		bool timed = false;

		for (; end < accesses->levels.count && levels[end].event == levels[first].event;
		     end++)
			timed |= levels[end].timed > 0;
		if (timed)
			add_event(recording->events.items[levels[first].event].name, levels + first,
				  end - first, out);
	}
}

static void add_json_latency(const struct level_latency *level, struct json *json)
{
	json_object(json, "latency");
	json_unsigned(json, "samples", level->timed);
	json_unsigned(json, "min", level->least);
	json_unsigned(json, "p50", level->median);
	json_unsigned(json, "p90", level->p90);
	json_unsigned(json, "p99", level->p99);
	json_unsigned(json, "max", level->most);
	json_real(json, "mean", level->mean, MEAN_DECIMALS);
	json_array(json, "histogram");
	for (unsigned i = latency_bucket(level->least); i <= latency_bucket(level->most); i++) {
		json_object(json, NULL);
		json_unsigned(json, "from", BIT(i));
		json_unsigned(json, "to", latency_bucket_last(i));
		json_unsigned(json, "samples", level->buckets[i]);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_object(json);
}

void view_latencies_json(const struct accesses *accesses, uint32_t event, struct json *json)
{
	json_array(json, "levels");
	vec_for_each(level, &accesses->levels) {
		if (level->event != event)
			continue;
		json_object(json, NULL);
		json_text(json, "level", level->level);
		json_unsigned(json, "samples", level->samples);
		if (level->timed)
			add_json_latency(level, json);
		else
			json_null(json, "latency");
		json_end_object(json);
	}
	json_end_array(json);
}
