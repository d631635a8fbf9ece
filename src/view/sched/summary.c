#include "view/sched/summary.h"

#include <inttypes.h>

#include "view/sched/parts.h"

struct summary_row {
	const struct sched_thread *thread;
	const char *name;
	int32_t tid, pid, parent;
	bool ended;
	uint64_t count, total, least, mean, most, p99, migrations;
	double deviation, p99_delay;
};

struct summary_cpu {
	uint64_t cpu, idle;
	double percent;
};

struct summary {
	VEC(struct summary_row) rows;
	VEC(struct summary_cpu) cpus;
	uint64_t total;
};

static void summary_release(struct summary *summary)
{
	vec_release(&summary->rows);
	vec_release(&summary->cpus);
}

static struct summary_row row_of(const struct history_sum *sum)
{
	const struct sched_thread *thread = sum->thread;

	return (struct summary_row){
		.thread = thread,
		.name = thread->name,
		.tid = thread->base.task.tid,
		.pid = thread->base.task.pid,
		.parent = thread->parent,
		.ended = thread->base.ended,
		.count = sum->runs.count,
		.total = sum->runs.total,
		.least = sum->runs.least,
		.mean = sum->runs.total / sum->runs.count,
		.most = sum->runs.most,
		.p99 = histogram_percentile(&sum->runs, 99),
		.migrations = sum->migrations,
		.deviation = history_sum_deviation(sum),
		.p99_delay =
			sum->delays.count ? (double)histogram_percentile(&sum->delays, 99) : NAN,
	};
}

static MUST_USE struct error *gather(const struct sched_history *history, struct summary *out)
{
	const struct filter *filter = &history->query->filter;
	bool knows_idle = !history->timeline->events.of_tasks &&
			  filter_takes_number(&filter->pids, 0) &&
			  filter_takes_number(&filter->tids, 0);

	vec_for_each(sum, &history->threads) {
		TRY_ALLOC(vec_push(&out->rows, row_of(sum)));
		out->total += sum->runs.total;
	}
	for (size_t cpu = 0; knows_idle && cpu < history->cpus.count; cpu++) {
		uint64_t idle = history->cpus.items[cpu].idle;

		if (history->cpus.items[cpu].has_switched)
			TRY_ALLOC(vec_push(&out->cpus, (struct summary_cpu){
							       .cpu = cpu,
							       .idle = idle,
							       .percent = percent_of(
								       idle, history->duration) }));
	}
	return NULL;
}

static void spell_label(const struct table_cell *cell, struct buffer *out)
{
	sched_add_label(out, ((const struct summary_row *)cell->row)->thread);
}

static void spell_time(const struct table_cell *cell, struct buffer *out)
{
	sched_add_milliseconds(
		out,
		cell->value.kind == TABLE_REAL ? (uint64_t)cell->value.real : cell->value.count, 0);
}

static void add_threads(const struct summary *summary, const struct table *table, bool ended)
{
	vec_for_each(row, &summary->rows)
		if (row->ended == ended)
			table_add_row(table, row);
}

static void add_thread_text(const struct summary *summary, struct table *table, bool of_idling)
{
	enum { RULE = 141 };
	struct buffer *out = table->out;
	size_t ended = 0;

	vec_for_each(row, &summary->rows)
		ended += row->ended;
	buffer_text(out, of_idling ? "\nIdle-time summary\n" : "\nRuntime summary\n");
	table_add_titles(table);
	buffer_printf(out, "%49s%13s%11s%12s%12s%8s%24s%s\n", "(count)", "(msec)", "(msec)",
		      "(msec)", "(msec)", "%", "(msec)", of_idling ? "" : "      (msec)");
	buffer_repeat(out, '-', RULE);
	buffer_char(out, '\n');
	add_threads(summary, table, false);
	if (ended == summary->rows.count)
		buffer_text(out, "<no still running tasks>\n");
	if (ended)
		buffer_text(out, "\nTerminated tasks:\n");
	add_threads(summary, table, true);
}

#define FIELD(member) TABLE_FIELD(struct summary_row, member)
#define TIME(member) FIELD(member), .spell = spell_time

static void add_thread_table(const struct summary *summary, struct table table, bool of_idling)
{
	static const struct table_unit plain = { .decimals = 2, .json_decimals = 2 }, whole = { 0 };
	struct table_column columns[] = {
		{ "name", "comm", 30, FIELD(name), .spell = spell_label },
		{ "tid", FIELD(tid) },
		{ "pid", FIELD(pid) },
		{ "parent", "parent", 7, FIELD(parent) },
		{ "ended", FIELD(ended) },
		{ "count", of_idling ? "sched-out" : "sched-in", 10, FIELD(count) },
		{ "total_ns", of_idling ? "idle-time" : "run-time", 12, TIME(total) },
		{ "min_ns", of_idling ? "min-idle" : "min-run", 10, TIME(least) },
		{ "mean_ns", of_idling ? "avg-idle" : "avg-run", 11, TIME(mean) },
		{ "max_ns", of_idling ? "max-idle" : "max-run", 11, TIME(most) },
		{ "stddev_percent", "stddev", 7, FIELD(deviation), .unit = &plain },
		{ "migrations", "migrations", 11, FIELD(migrations) },
		{ "p99_ns", of_idling ? "p99-idle" : "p99-run", 11, TIME(p99) },
		{ "p99_delay_ns", "p99-delay", 11, TIME(p99_delay), .unit = &whole, .missing = "-",
		  .hidden = of_idling },
	};

	table_set_columns(&table, columns, NULL);
	if (table.json)
		table_add(&table, "threads", TABLE_ROWS_OF(&summary->rows));
	else
		add_thread_text(summary, &table, of_idling);
}

static void add_cpus(const struct summary *summary, struct table table)
{
	static const struct table_unit percent = { .suffix = "%)",
						   .decimals = 2,
						   .json_decimals = 4 };
	struct table_column columns[] = {
		{ "cpu", "", 2, TABLE_FIELD(struct summary_cpu, cpu) },
		{ "idle_ns", "", 10, .gap = " idle for ", TABLE_FIELD(struct summary_cpu, idle),
		  .spell = spell_time },
		{ "idle_percent", "", 8, .gap = "  msec  (",
		  TABLE_FIELD(struct summary_cpu, percent), .unit = &percent },
	};

	if (!table.json && summary->cpus.count)
		buffer_text(table.out, "\nIdle stats:\n");
	table.margin = "    CPU ";
	table.untitled = true;
	table_set_columns(&table, columns, NULL);
	table_add(&table, "cpus", TABLE_ROWS_OF(&summary->cpus));
}

static struct table_value cpu_of_stack(const struct table_cell *cell)
{
	return TABLE_VALUE(UNSIGNED, .count = ((const struct history_stack *)cell->row)->cpu);
}

static void add_stacks(const struct sched_history *history, struct table table)
{
	struct table_column columns[] = {
		{ "cpu", .get = cpu_of_stack },
		{ "idle_ns", "Idle time (msec)", 16, TABLE_FIELD(struct history_stack, idle),
		  .spell = spell_time },
		{ "count", "Count", 8, TABLE_FIELD(struct history_stack, count) },
		{ "stack", "Callchains", .left = true, TABLE_FIELD(struct history_stack, text) },
	};

	table_set_columns(&table, columns, NULL);
	if (table.json) {
		table_add(&table, "idle_stacks", TABLE_ROWS_OF(&history->stacks));
		return;
	}
	table.margin = table.title_margin = table.gap = "  ";
	buffer_text(table.out, "\nIdle stats by callchain:");
	vec_for_each(stack, &history->stacks) {
		if (stack == history->stacks.items || stack[-1].cpu != stack->cpu) {
			buffer_printf(table.out, "\n  CPU %2u:", stack->cpu);
			sched_add_milliseconds(table.out, history->cpus.items[stack->cpu].idle, 10);
			buffer_text(table.out, "  msec\n");
			table_add_titles(&table);
			buffer_text(table.out,
				    "  ----------------  --------  "
				    "--------------------------------------------------\n");
		}
		table_add_row(&table, stack);
	}
}

static void add_totals(const struct sched_history *history, const struct summary *summary,
		       struct buffer *out)
{
	const struct sched_timeline *timeline = history->timeline;

	buffer_printf(out, "\n    Total number of unique tasks: %zu\n", summary->rows.count);
	buffer_printf(out, "Total number of context switches: %" PRIu64 "\n", history->switches);
	buffer_text(out, history->query->only_idle ? "          Total idle time (msec): "
						   : "           Total run time (msec): ");
	sched_add_milliseconds(out, summary->total, 6);
	buffer_text(out, "\n    Total scheduling time (msec): ");
	sched_add_milliseconds(out, history->duration, 6);
	buffer_printf(out, "  (x %zu)\n", MAX(timeline->events.cpus, timeline->cpus.count));
}

struct error *view_sched_summary(const struct sched_history *history, struct json *json,
				 struct buffer *out)
{
	SCOPED(summary) summary = { 0 };
	struct table table = { .out = out, .json = json };

	TRY(gather(history, &summary));
	add_thread_table(&summary, table, history->query->only_idle);
	add_cpus(&summary, table);
	if (history->stacks.count)
		add_stacks(history, table);
	if (json) {
		json_unsigned(json, "switches", history->switches);
		json_unsigned(json, "duration_ns", history->duration);
	} else {
		add_totals(history, &summary, out);
	}
	return NULL;
}
