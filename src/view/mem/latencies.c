#include "view/mem/latencies.h"

#include <inttypes.h>

#include "view/format/table.h"
#include "view/format/wrap.h"

#define LEVEL(member) TABLE_FIELD(struct level_latency, member)

enum { BAR_WIDTH = 40 };

/* The titles if there is no level. In JSON, the members of "latency". */
static void add_level(struct table table, const struct level_latency *level)
{
	static const struct table_unit mean = { .decimals = 1, .json_decimals = 2 };
	struct table_column columns[] = {
		{ NULL, "Samples", 9, LEVEL(samples) },
		{ "samples", "Timed", 9, LEVEL(timed) },
		{ "min", "Min", 7, LEVEL(least), .missing = "-" },
		{ "p50", "p50", 7, LEVEL(median), .missing = "-" },
		{ "p90", "p90", 7, LEVEL(p90), .missing = "-" },
		{ "p99", "p99", 7, LEVEL(p99), .missing = "-" },
		{ "max", "Max", 7, LEVEL(most), .missing = "-" },
		{ "mean", "Mean", 9, LEVEL(mean), .unit = &mean, .missing = "-" },
		{ NULL, "Memory access", LEVEL(level), .gap = "  " },
	};

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		columns[i].unknown = columns[i].missing && level && !level->timed;
	table_set_columns(&table, columns, NULL);
	if (table.json)
		table_add_cells(&table, level);
	else
		table_add_row(&table, level);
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
	struct table table = { .out = out, .margin = "# " };

	format_printable(out, "# Latency by level, in cycles, of event '%s'\n#\n", name);
	add_level(table, NULL);
	for (size_t i = 0; i < count; i++)
		add_level(table, &levels[i]);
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
	add_level((struct table){ .out = json->out, .json = json }, level);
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
