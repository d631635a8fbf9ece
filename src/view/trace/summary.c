/* A trace's summary, as perf's tables or as JSON. */
#include <inttypes.h>

#include "view/format/table.h"
#include "view/trace/trace.h"

static const struct table_unit milliseconds = {
	.suffix = "", .divisor = NS_PER_MS, .decimals = 3, .json_decimals = 1
};

#define ROW(member) TABLE_FIELD(struct call_row, member)
#define TIME(member) ROW(member), .unit = &milliseconds

static void add_errors(const struct call_row *row, struct table *table)
{
	SCOPED(buffer) name = { 0 };

	if (table->json)
		json_object(table->json, "errors_by_name");
	for (size_t i = 0; i < row->error_kinds; i++) {
		const struct error_count *error = &row->error_counts[i];

		name.size = 0;
		constants_spell(ARG_ERROR, ABI_UNKNOWN, (uint32_t)error->error, false, &name);
		if (table->json)
			json_unsigned(table->json, buffer_as_text(&name), error->count);
		else
			buffer_printf(table->out, "\t\t\t\t%s: %" PRIu64 "\n",
				      buffer_as_text(&name), error->count);
	}
	if (table->json)
		json_end_object(table->json);
	table->out->failed |= name.failed;
}

static void add_rows(const struct call_summary *summary, const struct call_group *group,
		     bool shows_errors, struct table table)
{
	bool by_file = summary->kind == SUMMARY_BY_FILE;
	struct table_column columns[] = {
		{ "name", "syscall", 15, ROW(name), .left = true, .hidden = by_file },
		{ "calls", "calls", 8, ROW(calls) },
		{ "errors", "errors", 6, ROW(errors) },
		{ "untimed", ROW(untimed) },
		{ "total_ns", "total", 9, TIME(total) },
		{ "min_ns", by_file ? NULL : "min", 9, TIME(least) },
		{ "mean_ns", by_file ? NULL : "avg", 9, TIME(mean) },
		{ "max_ns", "max", 9, TIME(most) },
		{ "median_ns", TIME(median) },
		{ "p99_ns", TIME(p99) },
		{ "stddev_percent", by_file ? NULL : "stddev", 10, ROW(error_of_mean),
		  .unit = &table_percent },
		{ "bytes_read", "read", 12, ROW(file.bytes_read), .hidden = !by_file },
		{ "bytes_written", "written", 12, ROW(file.bytes_written), .hidden = !by_file },
		{ "file", "file", ROW(name), .left = true, .gap = "  ", .hidden = !by_file },
	};

	table_set_columns(&table, columns, NULL);
	if (by_file && !table.json) {
		table_add_titles(&table);
		buffer_text(
			table.out,
			"                      (msec)    (msec)      (bytes)      (bytes)\n"
			"   -------- ------ --------- --------- ------------ ------------  ----\n");
	} else if (!table.json) {
		/* perf's titles do not line up with its columns. */
		buffer_text(
			table.out,
			"   syscall            calls  errors  total       min       avg       max       stddev\n"
			"                                     (msec)    (msec)    (msec)    (msec)        (%)\n"
			"   --------------- --------  ------ -------- --------- --------- ---------     ------\n");
	}
	for (const struct call_row *row = group->rows; row && row < group->rows + group->count;
	     row++) {
		table_begin_row(&table);
		table_add_cells(&table, row);
		if (table.json)
			add_errors(row, &table);
		table_end_row(&table);
		if (!table.json && shows_errors)
			add_errors(row, &table);
	}
}

static void add_heading(const struct call_summary *summary, const struct call_group *group,
			const struct trace_style *style, struct buffer *out)
{
	const struct calling_thread *thread = group->thread;

	if (!thread) {
		buffer_text(out, group->cgroup ? " cgroup " : " total");
		buffer_printable_text(out, group->cgroup ?: "");
		buffer_printf(out, ", %" PRIu64 " events", group->events);
		return;
	}
	buffer_char(out, ' ');
	if (*thread->name)
		buffer_printable_text(out, thread->name);
	else
		buffer_printf(out, ":%d", thread->base.task.tid);
	buffer_printf(out, " (%d), %" PRIu64 " events, %.1f%%", thread->base.task.tid,
		      group->events, percent_of(group->events, summary->events));
	if (thread->major_faults)
		buffer_printf(out, ", %" PRIu64 " majfaults", thread->major_faults);
	if (thread->minor_faults)
		buffer_printf(out, ", %" PRIu64 " minfaults", thread->minor_faults);
	if (style->shows_runtime)
		buffer_printf(out, ", %.3f msec", (double)thread->runtime / (double)NS_PER_MS);
}

void view_trace_summary(const struct call_summary *summary, const struct trace_style *style,
			struct buffer *out)
{
	buffer_text(out, "\n Summary of events:\n\n");
	vec_for_each(group, &summary->groups) {
		add_heading(summary, group, style, out);
		buffer_text(out, "\n\n");
		if (!group->count)
			continue;
		add_rows(summary, group, style->shows_errors,
			 (struct table){ .out = out, .margin = "   ", .title_margin = "   " });
		buffer_text(out, "\n\n");
	}
}

static void add_json_group(const struct call_summary *summary, const struct call_group *group,
			   const struct trace_style *style, struct json *json)
{
	const struct calling_thread *thread = group->thread;

	if (thread) {
		json_signed(json, "pid", thread->base.task.pid);
		json_signed(json, "tid", thread->base.task.tid);
		json_text(json, "comm", *thread->name ? thread->name : NULL);
		json_unsigned(json, "events", thread->events);
		json_unsigned(json, "major_faults", thread->major_faults);
		json_unsigned(json, "minor_faults", thread->minor_faults);
		json_optional(json, "runtime_ns", thread->runtime, style->shows_runtime);
	}
	if (group->cgroup) {
		json_text(json, "cgroup", group->cgroup);
		json_unsigned(json, "events", group->events);
	}
	json_array(json, summary->kind == SUMMARY_BY_FILE ? "files" : "syscalls");
	add_rows(summary, group, true, (struct table){ .out = json->out, .json = json });
	json_end_array(json);
}

void view_trace_end_json(const struct call_summary *summary, const struct trace_style *style,
			 uint64_t lost, const struct notes *notes, struct buffer *out)
{
	struct json json = { .out = out };

	json_object(&json, NULL);
	json_text(&json, "type", "summary");
	json_unsigned(&json, "lost", lost);
	if (summary)
		json_unsigned(&json, "events", summary->events);
	if (summary && (summary->kind == SUMMARY_IN_TOTAL || summary->kind == SUMMARY_BY_FILE)) {
		add_json_group(summary, summary->groups.items, style, &json);
	} else if (summary) {
		json_array(&json, summary->kind == SUMMARY_BY_CGROUP ? "cgroups" : "threads");
		vec_for_each(group, &summary->groups) {
			json_object(&json, NULL);
			add_json_group(summary, group, style, &json);
			json_end_object(&json);
		}
		json_end_array(&json);
	}
	json_notes(&json, notes);
	json_end_object(&json);
}
