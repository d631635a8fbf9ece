#include "view/report/text.h"

#include <inttypes.h>

#include "view/format/formula.h"
#include "view/format/wrap.h"
#include "view/report/table.h"

void view_notes(const struct notes *notes, struct buffer *out)
{
	vec_for_each(note, &notes->texts)
		for (const char *line = *note; *line; line += *line == '\n') {
			size_t length = strcspn(line, "\n");

			buffer_text(out, line == *note ? "# Note: " : "#   ");
			buffer_printable(out, line, length);
			buffer_char(out, '\n');
			line += length;
		}
	if (notes->texts.count)
		buffer_text(out, "#\n");
}

void view_report_preamble(const struct report *report, const struct overview *overview,
			  const struct notes *notes, struct buffer *out)
{
	const struct pipeline *pipeline = overview->pipeline;
	const struct stream_counts *counts = &pipeline_counts(pipeline)->records;

	view_overview(overview, "# ", out);
	if (report->query->measure == MEASURE_LATENCY)
		buffer_text(
			out,
			"# Shares:   rows and call graphs go by latency, which is wall-clock time\n");
	else if (report->query->measure != MEASURE_PERIOD)
		buffer_text(
			out,
			report->query->measure == MEASURE_WEIGHT
				? "# Shares:   of the samples' weights, such as latencies, and not of their periods\n"
				: "# Shares:   of the branch records in the samples, and not of their periods\n");
	for (size_t key = 0; key < report->query->keys.count; key++) {
		const struct cell *value =
			report_only_value(report, &pipeline_options(pipeline)->filter, key);

		if (!value)
			continue;
		buffer_printf(out, "# %s: ", report->query->keys.of[key].name);
		buffer_printable(out, value->text, value->length);
		buffer_char(out, '\n');
	}
	vec_for_each(sockets, &pipeline_options(pipeline)->filter.sockets.spans)
		buffer_printf(out,
			      sockets->first == sockets->last ? "# Processor Socket: %u\n"
							      : "# Processor Socket: %u-%u\n",
			      sockets->first, sockets->last);
	buffer_printf(out, "#\n# Total Lost Samples: %" PRIu64 "\n#\n",
		      stream_lost(counts) + counts->dropped_by_hardware);
	view_notes(notes, out);
}

static void add_event_names(const struct report *report, const struct report_table *table,
			    const struct report_style *style, struct buffer *out)
{
	const struct recorded_event *events = &report->recording->events.items[table->first_event];
	bool braces = table->event_count > 1 && events->group_size == table->event_count;

	buffer_text(out, table->event_count > 1 ? "events '" : "event '");
	if (braces)
		format_printable(out, "%s { ", events->group_name ?: "anon group");
	for (uint32_t i = 0, shown = 0; i < table->event_count; i++)
		if (shows_event(report, style, table->first_event + i))
			format_printable(out, shown++ ? ", %s" : "%s", events[i].name);
	buffer_text(out, braces ? " }'" : "'");
	if (style->mark_reference_graph && !event_has_stacks(&events->attr))
		buffer_text(out, ", show reference callgraph");
}

static struct weight table_total(const struct report *report, const struct report_table *table)
{
	struct weight total = { 0 };

	for (uint32_t i = 0; i < table->event_count; i++)
		weight_add(&total,
			   report_figure_total(report, FIGURE_SELF, table->first_event + i));
	return total;
}

static void add_summary(const struct report *report, const struct report_table *table,
			const struct report_style *style, const char *times, struct buffer *out)
{
	const struct query *query = report->query;
	struct weight total = table_total(report, table);
	const char *unit = " KMG";

	for (; total.samples > 1000 && unit[1]; unit++)
		total.samples /= 1000;
	buffer_printf(out, "# Samples: %" PRIu64 "%c of ", total.samples, *unit);
	add_event_names(report, table, style, out);
	if (times)
		buffer_printf(out, " (time slices: %s)", times);
	if (query->measure != MEASURE_WEIGHT) {
		buffer_printf(out, "\n# Event count (approx.): %" PRIu64 "\n#\n", total.period);
		return;
	}
	buffer_printf(out, "\n# Total weight : %" PRIu64 "\n# Sort order   : ", total.period);
	for (size_t key = 0; key < query->keys.count; key++)
		buffer_printf(out, "%s%s", key ? "," : "", query->keys.of[key].name);
	buffer_text(out, "\n#\n");
}

struct error *view_report_tables(const struct report *report, const struct pipeline *pipeline,
				 const struct report_style *style, struct buffer *out, int fd)
{
	const struct filter *filter = &pipeline_options(pipeline)->filter;

	formula_defuse_lines(out, 0, style->separator); /* the preamble */
	vec_for_each(table, &report->tables) {
		size_t start = out->size;

		if (!table_total(report, table).samples && !style->show_empty)
			continue;
		if (!style->quiet)
			add_summary(report, table, style, filter->times_as_written, out);
		formula_defuse_lines(out, start, style->separator);
		TRY(view_report_table(report, table, filter, style, out, fd));
		buffer_text(out, "\n\n");
	}
	return buffer_write(out, fd, "the report");
}
