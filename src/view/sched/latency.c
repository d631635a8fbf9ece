#include "view/sched/latency.h"

#include <inttypes.h>

#include "view/format/fixed.h"
#include "view/format/wrap.h"
#include "view/sched/parts.h"

#define FIELD(member) TABLE_FIELD(struct latency_row, member)
#define OF_DELAYS(member) .argument = offsetof(struct latency_row, member), .get = of_delays

static struct table_value of_delays(const struct table_cell *cell)
{
	const struct latency_row *row = cell->row;
	const void *field = (const char *)row + cell->argument;

	return row->delays.count ? TABLE_VALUE(UNSIGNED, .count = *(const uint64_t *)field)
				 : TABLE_VALUE(UNKNOWN);
}

static struct table_value mean_delay(const struct table_cell *cell)
{
	struct table_value value = of_delays(cell);

	value.count /= MAX(((const struct latency_row *)cell->row)->delays.count, 1);
	return value;
}

static struct table_value worst_start(const struct table_cell *cell)
{
	struct table_value value = of_delays(cell);

	value.count -= ((const struct latency_row *)cell->row)->delays.most;
	return value;
}

static struct table_value lone_tid(const struct table_cell *cell)
{
	const struct latency_row *row = cell->row;

	return row->threads == 1 ? TABLE_VALUE(SIGNED, .integer = row->tid) : TABLE_VALUE(UNKNOWN);
}

static void spell_task(const struct table_cell *cell, struct buffer *out)
{
	const struct latency_row *row = cell->row;

	buffer_printable_text(out, row->name);
	if (row->threads == 1)
		buffer_printf(out, ":%d", row->tid);
	else
		buffer_printf(out, ":(%" PRIu64 ")", row->threads);
}

static void add_delay(const char *label, uint64_t delay, unsigned width, struct buffer *out)
{
	buffer_text(out, label);
	add_fixed(out, (double)delay / NS_PER_MS, width, 3);
	buffer_text(out, " ms");
}

static void add_moment(const char *label, uint64_t time, struct buffer *out)
{
	buffer_text(out, label);
	sched_add_seconds(out, time, 12);
	buffer_text(out, " s");
}

static void spell_plain(const struct table_cell *cell, struct buffer *out)
{
	add_delay("", cell->value.count, 0, out);
}

static void spell_mean(const struct table_cell *cell, struct buffer *out)
{
	add_delay("avg:", cell->value.count, 8, out);
}

static void spell_most(const struct table_cell *cell, struct buffer *out)
{
	add_delay("max:", cell->value.count, 8, out);
}

static void spell_start(const struct table_cell *cell, struct buffer *out)
{
	add_moment("max start: ", cell->value.count, out);
}

static void spell_end(const struct table_cell *cell, struct buffer *out)
{
	add_moment("max end: ", cell->value.count, out);
}

static void add_rule(struct buffer *out, size_t length)
{
	buffer_char(out, ' ');
	buffer_repeat(out, '-', length);
	buffer_char(out, '\n');
}

static void add_text(const struct sched_latency *latency, struct table *table, bool knows_runtime)
{
	enum { WIDE_RULE = 168, MIDDLE_RULE = 113, SHORT_RULE = 51 };
	struct buffer *out = table->out;

	buffer_char(out, '\n');
	add_rule(out, WIDE_RULE);
	table_add_titles(table);
	add_rule(out, WIDE_RULE);
	vec_for_each(row, &latency->rows)
		table_add_row(table, row);
	add_rule(out, MIDDLE_RULE);
	buffer_text(out, "  TOTAL:                |");
	if (knows_runtime)
		add_delay("", latency->runtime, 11, out);
	else
		pad_text(out, "-", 14);
	buffer_printf(out, " |%9" PRIu64 " |\n", latency->count);
	add_rule(out, SHORT_RULE);
	buffer_char(out, '\n');
}

/* The text begins with perf's columns. */
void view_sched_latency(const struct sched_latency *latency, const struct sched_timeline *timeline,
			bool as_json, const struct notes *notes, struct buffer *out)
{
	bool knows_runtime = sched_holds(&timeline->events, SCHED_ACCOUNTS);
	struct json json = { .out = out, .open_depth = 2 };
	struct table table = { .out = out,
			       .json = as_json ? &json : NULL,
			       .margin = "  ",
			       .title_margin = "  ",
			       .gap = " | " };
	struct table_column columns[] = {
		{ "name", "Task", 22, .left = true, FIELD(name), .spell = spell_task },
		{ "tid", .get = lone_tid },
		{ "threads", FIELD(threads) },
		{ "runtime_ns", "Runtime ms ", 14, .gap = "|", FIELD(runtime), .spell = spell_plain,
		  .unknown = !knows_runtime },
		{ "count", "Count  ", 8, FIELD(delays.count) },
		{ "untimed", FIELD(untimed) },
		{ "total_ns", FIELD(delays.total) },
		{ "mean_ns", "Avg delay ms", 15, .left = true,
		  .argument = offsetof(struct latency_row, delays.total), .get = mean_delay,
		  .spell = spell_mean },
		{ "max_ns", "Max delay ms", 15, .left = true, OF_DELAYS(delays.most),
		  .spell = spell_most },
		{ "max_start_ns", "Max delay start", 25, .left = true,
		  .argument = offsetof(struct latency_row, worst_end), .get = worst_start,
		  .spell = spell_start },
		{ "max_end_ns", "Max delay end", 23, .left = true, OF_DELAYS(worst_end),
		  .spell = spell_end },
		{ "p50_ns", "p50 delay", 11, OF_DELAYS(p50), .spell = spell_plain },
		{ "p90_ns", OF_DELAYS(p90) },
		{ "p99_ns", "p99 delay", 11, OF_DELAYS(p99), .spell = spell_plain },
	};

	for (size_t i = 0; i < COUNT_OF(columns); i++)
		columns[i].missing = "-";
	table_set_columns(&table, columns, NULL);
	if (!as_json) {
		add_text(latency, &table, knows_runtime);
		return;
	}
	sched_json_begin(&json);
	table_add(&table, "rows", TABLE_ROWS_OF(&latency->rows));
	json_optional(&json, "runtime_ns", latency->runtime, knows_runtime);
	json_unsigned(&json, "count", latency->count);
	json_unsigned(&json, "untimed", latency->untimed);
	sched_json_end(&json, timeline, notes);
}
