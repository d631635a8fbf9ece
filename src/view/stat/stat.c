#include "view/stat/stat.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "base/sort.h"
#include "view/format/wrap.h"
#include "view/stat/metrics.h"

static const struct aggregate_column columns[] = {
	[BY_CPU] = { "cpu", "CPU", -6 },
	[BY_CORE] = { "core", "", -16, true },
	[BY_DIE] = { "die", "", -10, true },
	[BY_SOCKET] = { "socket", "", -4, true },
	[BY_NODE] = { "node", "", -4, true },
	[BY_THREAD] = { "thread", "", 22 },
	[BY_CLUSTER] = { "cluster", "", -18, true },
	[BY_CACHE] = { "cache", "", -21, true },
};

/* One counter of one aggregate, and what its line is sorted by. */
struct stat_entry {
	uint64_t major;
	long double minor;
	uint64_t key;
	size_t aggregate, counter;
};

static bool is_for_people(const struct stat_view *view)
{
	return !view->style.json && !view->style.separator;
}

static double percent_error(const struct count_series *series)
{
	return series->mean > 0 ? 100 * series_error(series) / (double)series->mean : 0;
}

static void fill_count(struct stat_line *line, const struct stat_entry *entry)
{
	const struct counts *counts = line->view->counts;
	const struct count_cell *cell = counts_cell(counts, entry->aggregate, entry->counter);
	const struct counter *counter = &counts->counters.items[entry->counter];

	stat_line_set_aggregate(line, entry->aggregate);
	line->counter = counter;
	line->sources = cell->sources;
	line->value = counts_value(counts, entry->aggregate, entry->counter);
	line->decimals = floor(counter->event->scale) == counter->event->scale ? 0 : 2;
	line->spread = percent_error(&cell->value);
	line->running = cell->running / MAX(counts->elapsed.count, 1);
	/* An estimate never shows as 100.00%. */
	line->share = cell->running >= cell->enabled
			      ? 100
			      : fmin(100 * (double)cell->running / (double)cell->enabled, 99.99);
	if (!counter->supported)
		line->mark = "<not supported>";
	else if (!cell->running)
		line->mark = "<not counted>";
}

/* Programs get no further lines that they did not ask for. */
static void add_entry(struct stat_line line, const struct stat_entry *entry, struct buffer *out)
{
	const struct metrics *metrics = line.view->metrics;
	size_t first = entry->counter
			       ? count_up_to(metrics->bindings.items, metrics->bindings.count,
					     sizeof(struct metric_binding), entry->counter - 1)
			       : 0;

	fill_count(&line, entry);
	for (size_t i = first;
	     i < metrics->bindings.count && metrics->bindings.items[i].host == entry->counter;
	     i++) {
		const struct metric_binding *binding = &metrics->bindings.items[i];
		const struct metric *metric = &metrics->all.items[binding->metric];
		struct formula_result result =
			metrics_value(metrics, binding, line.view->counts, entry->aggregate);

		if (!metric->requested &&
		    (isnan(result.value) || (line.only_metric && !is_for_people(line.view))))
			continue;
		line.metric = &metric->definition;
		line.metric_value = result.value;
		line.past_threshold = result.past_threshold;
		stat_add_line(&line, out);
		line.only_metric = true;
	}
	if (!line.only_metric)
		stat_add_line(&line, out);
}

static int compare_entries(const void *left, const void *right)
{
	const struct stat_entry *a = left, *b = right;

	if (a->major != b->major)
		return COMPARE(a->major, b->major);
	return a->minor != b->minor ? COMPARE(a->minor, b->minor) : COMPARE(a->key, b->key);
}

/* CPUs and threads go event by event, the busiest thread first; the rest aggregate by aggregate. */
static struct stat_entry entry_for(const struct counts *counts, size_t aggregate, size_t counter)
{
	uint64_t key = counts->aggregates.items[aggregate].key;
	bool by_thread = counts->rules.grouping == BY_THREAD;
	bool by_event = by_thread || counts->rules.grouping == BY_CPU;

	return (struct stat_entry){
		.major = by_event ? counter : key,
		.minor = by_thread ? -counts_cell(counts, aggregate, counter)->value.mean : 0,
		.key = by_event ? key : counter,
		.aggregate = aggregate,
		.counter = counter
	};
}

static bool has_line(const struct stat_view *view, size_t aggregate, size_t counter)
{
	const struct counts *counts = view->counts;
	const struct count_cell *cell = counts_cell(counts, aggregate, counter);

	if (!counts->counters.items[counter].supported)
		return !counts->aggregates.items[aggregate].whole_core &&
		       (!view->style.hides_zeros || !aggregate);
	return !counts->rules.grouping ||
	       (cell->sources && (cell->raw || !view->style.hides_zeros));
}

static MUST_USE struct error *add_lines(struct stat_line line, struct buffer *out)
{
	const struct counts *counts = line.view->counts;
	AUTO_VEC(struct stat_entry) entries = { 0 };

	line.has_spread = line.view->style.repeats;
	for (size_t i = 0; i < counts->counters.count; i++) {
		const struct counter *counter = &counts->counters.items[i];

		line.has_cgroups |= counter->cgroup != NULL;
		for (size_t aggregate = 0;
		     !counter->omitted && aggregate < counts->aggregates.count; aggregate++)
			if (has_line(line.view, aggregate, i))
				TRY_ALLOC(vec_push(&entries, entry_for(counts, aggregate, i)));
	}
	vec_sort(&entries, compare_entries);
	vec_for_each(entry, &entries)
		add_entry(line, entry, out);
	return NULL;
}

static MUST_USE struct error *add_body(struct stat_line line, bool with_heading, struct buffer *out)
{
	enum grouping grouping = line.view->counts->rules.grouping;

	line.column = grouping ? &columns[grouping] : NULL;
	if (line.view->style.metric_only)
		return stat_metrics_add(line, with_heading, out);
	if (with_heading && line.time && is_for_people(line.view)) {
		stat_add_prefix(&line, (struct table){ .out = out }, true);
		buffer_text(out, "            counts unit events\n");
	}
	return add_lines(line, out);
}

struct error *stat_view_check(const struct stat_view *view)
{
	if (!view->style.metric_only || stat_metrics_exist(view))
		return NULL;
	return error_new(ERROR_USAGE, "--metric-only: these events give no metric here\n"
				      "Ask for one with -M: 'tacho list metric' shows them.");
}

struct error *stat_view_interval(const struct stat_view *view, uint64_t time, bool with_heading,
				 struct buffer *out)
{
	char seconds[32];

	(void)snprintf(seconds, sizeof(seconds), "%" PRIu64 ".%09" PRIu64, time / NS_PER_SECOND,
		       time % NS_PER_SECOND);
	return add_body((struct stat_line){ .view = view,
					    .time = seconds,
					    .seconds = strtod(seconds, NULL) },
			with_heading, out);
}

static double seconds_of(const struct count_series *series)
{
	return (double)series->mean / (double)NS_PER_SECOND;
}

/* Each '#' after the first is 5% of the run's time away from the mean. */
static void add_run_times(const struct stat_view *view, struct buffer *out)
{
	enum { MARKS_PER_WHOLE = 20, MOST_MARKS = 40 };
	const struct count_series *elapsed = &view->counts->elapsed;

	buffer_text(out, "\n       # Table of individual measurements:\n");
	for (size_t i = 0; i < elapsed->count; i++) {
		double time = (double)view->run_times[i] / (double)NS_PER_SECOND;
		double offset = time - seconds_of(elapsed);

		buffer_printf(out, "%18.9f (%+.9f) ", time, offset);
		buffer_repeat(out, '#',
			      (size_t)fmin(1 + fabs(offset) / time * MARKS_PER_WHOLE, MOST_MARKS));
		buffer_char(out, '\n');
	}
	buffer_text(out, "\n       # Final result:");
}

static void add_times(const struct stat_view *view, struct buffer *out)
{
	const struct counts *counts = view->counts;

	if (view->run_times)
		add_run_times(view, out);
	buffer_printf(out, "\n%18.9f ", seconds_of(&counts->elapsed));
	if (view->style.repeats) {
		buffer_printf(out, "+- %.9f seconds time elapsed  ( +-%6.2f%% )\n\n",
			      series_error(&counts->elapsed) / (double)NS_PER_SECOND,
			      percent_error(&counts->elapsed));
		return;
	}
	buffer_text(out, "seconds time elapsed\n\n");
	if (counts->has_usage)
		buffer_printf(out, "%18.9f seconds user\n%18.9f seconds sys\n\n\n",
			      seconds_of(&counts->user), seconds_of(&counts->system));
}

struct error *stat_view_totals(const struct stat_view *view, const char *subject,
			       struct buffer *out)
{
	if (subject && is_for_people(view)) {
		format_printable(out, "\n Performance counter stats for %s", subject);
		if (view->style.repeats)
			buffer_printf(out, " (%" PRIu64 " runs)", view->counts->elapsed.count);
		buffer_text(out, view->counts->counters.count ? ":\n\n" : ":\n");
	}
	TRY(add_body((struct stat_line){ .view = view, .is_summary = !subject },
		     subject || is_for_people(view), out));
	if (is_for_people(view))
		add_times(view, out);
	return NULL;
}

void stat_view_readings(const struct stat_view *view, struct buffer *out)
{
	const struct counts *counts = view->counts;

	for (size_t i = 0; i < counts->counters.count; i++)
		for (size_t aggregate = 0; aggregate < counts->aggregates.count; aggregate++) {
			const struct count_cell *cell = counts_cell(counts, aggregate, i);

			if (!cell->sources)
				continue;
			format_printable(out, "%s: ", counts->counters.items[i].name);
			if (counts->rules.grouping)
				format_printable(out,
						 "%s: ", counts->aggregates.items[aggregate].label);
			buffer_printf(out, "%" PRIu64 " %" PRIu64 " %" PRIu64 "\n", cell->raw,
				      cell->enabled, cell->running);
		}
}
