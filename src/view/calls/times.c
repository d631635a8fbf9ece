/* `report --calls`: a row for each target, and then its histogram and its slowest calls. */
#include "view/calls/page.h"
#include "view/format/fixed.h"

enum { SLOWEST_SHOWN = 10, LONGEST_BAR = 40, MOST_BINS = 64 };

#define DURATION_COLUMN(name, title, ...)                                                  \
	{                                                                                  \
		name, title, 9, .spell = table_spell_duration, .missing = "-", __VA_ARGS__ \
	}
#define PART_COLUMN(name, title, part, getter, speller)                                  \
	{                                                                                \
		name, title, 9, .get = (getter), .argument = (part), .spell = (speller), \
				.missing = "-"                                           \
	}
#define PART_COLUMNS(...)                                                           \
	PART_COLUMN("running_ns", "Running", CALL_RUNNING, __VA_ARGS__),            \
		PART_COLUMN("runnable_ns", "Runnable", CALL_RUNNABLE, __VA_ARGS__), \
		PART_COLUMN("blocked_ns", "Blocked", CALL_BLOCKED, __VA_ARGS__)

static struct table_value known_if(bool is_known, uint64_t value)
{
	return is_known ? TABLE_VALUE(UNSIGNED, .count = value) : TABLE_VALUE(UNKNOWN);
}

static struct table_value count_of(const struct table_cell *cell)
{
	return known_if(true, ((const struct call_target *)cell->row)->durations.count);
}

static struct table_value mean_of(const struct table_cell *cell)
{
	const struct call_target *target = cell->row;

	return known_if(target->durations.count, target->total / MAX(target->durations.count, 1));
}

static struct table_value percentile_of(const struct table_cell *cell)
{
	const struct call_target *target = cell->row;

	return known_if(target->durations.count,
			call_target_percentile(target, cell->argument * PERCENTILE_UNIT));
}

static struct table_value part_of_target(const struct table_cell *cell)
{
	const struct call_target *target = cell->row;

	return known_if(target->split_total, target->parts[cell->argument]);
}

static void spell_share(const struct table_cell *cell, struct buffer *out)
{
	const struct call_target *target = cell->row;

	add_fixed(out, percent_of(cell->value.count, target->split_total), 0, 2);
	buffer_char(out, '%');
}

static struct table_value part_of_call(const struct table_cell *cell)
{
	const struct timed_call *call = cell->row;

	return known_if(call->is_split, call->parts[cell->argument]);
}

static struct table_value comm_of(const struct table_cell *cell)
{
	return TABLE_VALUE(TEXT, .text = timed_call_comm(cell->context, cell->row));
}

static struct table_value name_of(const struct table_cell *cell)
{
	const struct timed_calls *calls = cell->context;
	const struct timed_call *call = cell->row;

	return TABLE_VALUE(TEXT, .text = calls->targets.items[call->target].name);
}

#define CALL(member) TABLE_FIELD(struct timed_call, member)

static MUST_USE struct error *add_calls(struct calls_page *page, const struct timed_calls *calls,
					const char *key, struct table_rows rows, int fd)
{
	static const struct table_unit seconds = { .divisor = NS_PER_SECOND, .decimals = 6 };
	struct table_column columns[] = {
		DURATION_COLUMN("duration_ns", "Duration", CALL(duration)),
		{ "start_ns", "Start", .fits = true, CALL(start), .unit = &seconds },
		PART_COLUMNS(part_of_call, table_spell_duration),
		{ "pid", "PID", 7, CALL(task.pid) },
		{ "tid", "TID", 7, CALL(task.tid) },
		{ "comm", "Thread", .left = true, .fits = true, .get = comm_of },
		{ "name", "Name", .left = true, .get = name_of, .hidden = !page->view->lists_each },
		{ "cut", CALL(is_cut) },
	};
	struct table table = calls_page_table(page, columns, COUNT_OF(columns), calls);

	return table_write(&table, key, rows, fd, "the report");
}

static MUST_USE struct error *add_slowest(struct calls_page *page, const struct timed_calls *calls,
					  const struct call_target *target, int fd)
{
	struct timed_call slowest[SLOWEST_SHOWN + 1];
	size_t count = 0;

	vec_for_each(call, &calls->list) {
		size_t place = count;

		if (&calls->targets.items[call->target] != target)
			continue;
		for (; place && slowest[place - 1].duration < call->duration; place--)
			slowest[place] = slowest[place - 1];
		slowest[place] = *call;
		count = MIN(count + 1, SLOWEST_SHOWN);
	}
	return add_calls(page, calls, "slowest", TABLE_ROWS(slowest, count), fd);
}

struct duration_bin {
	uint64_t from, below, count;
};

/* 1, 2, 5, 10, 20, 50... */
static uint64_t next_edge(uint64_t edge)
{
	uint64_t digit = edge;

	while (digit >= 10)
		digit /= 10;
	return edge > UINT64_MAX / 5 ? UINT64_MAX : digit == 2 ? edge / 2 * 5 : MAX(edge * 2, 1);
}

static struct table_value bin_count(const struct table_cell *cell)
{
	return known_if(true, ((const struct duration_bin *)cell->row)->count);
}

/* The context is the largest count. A single call must still show. */
static void spell_bar(const struct table_cell *cell, struct buffer *out)
{
	uint64_t most = *(const uint64_t *)cell->context;

	buffer_repeat(out, '*', (cell->value.count * LONGEST_BAR + most - 1) / most);
}

static void add_histogram(struct calls_page *page, const struct call_target *target)
{
	struct duration_bin bins[MOST_BINS], bin = { .below = 1 };
	size_t count = 0;
	uint64_t most = 1;

	vec_for_each(duration, &target->durations) {
		while (*duration >= bin.below && bin.below != UINT64_MAX) {
			if (count || bin.count)
				bins[count++] = bin;
			bin = (struct duration_bin){ .from = bin.below,
						     .below = next_edge(bin.below) };
		}
		bin.count++;
		most = MAX(most, bin.count);
	}
	if (bin.count)
		bins[count++] = bin;

	struct table_column columns[] = {
		DURATION_COLUMN("from_ns", "From", TABLE_FIELD(struct duration_bin, from)),
		DURATION_COLUMN("below_ns", "Below", TABLE_FIELD(struct duration_bin, below)),
		{ "count", "Calls", .fits = true, .get = bin_count },
		{ NULL, "", .left = true, .get = bin_count, .spell = spell_bar },
	};
	struct table table = calls_page_table(page, columns, COUNT_OF(columns), &most);
	table_add(&table, "histogram", TABLE_ROWS(bins, count));
}

static void add_heading(struct calls_page *page, const char *words,
			const struct call_target *target)
{
	if (calls_page_is_aligned(page))
		buffer_char(&page->out, '\n');
	if (!calls_page_has_comments(page))
		return;
	buffer_printf(&page->out, "# %s ", words);
	buffer_printable_text(&page->out, target->name);
	buffer_char(&page->out, '\n');
}

static MUST_USE struct error *add_details(struct calls_page *page, const struct timed_calls *calls,
					  const struct call_target *target, int fd)
{
	add_heading(page, "The times of", target);
	add_histogram(page, target);
	add_heading(page, "The slowest calls of", target);
	return add_slowest(page, calls, target, fd);
}

#define TARGET(member) TABLE_FIELD(struct call_target, member)

static MUST_USE struct error *add_summary(struct calls_page *page, const struct timed_calls *calls,
					  int fd)
{
	bool any_cut = false;

	vec_for_each(target, &calls->targets)
		any_cut |= target->cut;

	struct table_column columns[] = {
		{ "count", "Calls", .fits = true, .get = count_of },
		{ "unreturned", "No return", .fits = true, TARGET(outcomes[CALL_UNRETURNED]) },
		{ "unentered", TARGET(outcomes[CALL_UNENTERED]) },
		{ "lost", TARGET(outcomes[CALL_LOST]) },
		{ "cut", any_cut ? "Cut short" : NULL, .fits = true, TARGET(cut) },
		DURATION_COLUMN("total_ns", "Total", TARGET(total)),
		DURATION_COLUMN("mean_ns", "Mean", .get = mean_of),
		DURATION_COLUMN("median_ns", "Median", .get = percentile_of, .argument = 50),
		DURATION_COLUMN("p99_ns", "p99", .get = percentile_of, .argument = 99),
		DURATION_COLUMN("max_ns", "Longest", .get = percentile_of, .argument = 100),
		PART_COLUMNS(part_of_target, spell_share),
		{ "name", "Name", .left = true, TARGET(name) },
	};
	struct table table = calls_page_table(page, columns, COUNT_OF(columns), NULL);

	table_fit(&table, TABLE_ROWS_OF(&calls->targets));
	if (table.json)
		json_array(table.json, "targets");
	else
		table_add_titles(&table);
	vec_for_each(target, &calls->targets) {
		if (!calls_view_shows(page->view, target))
			continue;
		table_begin_row(&table);
		table_add_cells(&table, target);
		if (table.json)
			TRY(add_details(page, calls, target, fd));
		table_end_row(&table);
	}
	if (table.json)
		json_end_array(table.json);
	vec_for_each(target, &calls->targets)
		if (calls_page_is_aligned(page) && target->durations.count)
			TRY(add_details(page, calls, target, fd));
	return NULL;
}

bool calls_view_shows(const struct calls_view *view, const struct call_target *target)
{
	return !view->part_of_name || strstr(target->name, view->part_of_name);
}

struct error *view_calls(const struct calls_view *view, const struct timed_calls *calls, int fd)
{
	SCOPED(calls_page) page = { 0 };

	calls_page_begin(&page, view);
	if (view->json)
		json_optional(&page.json, "probe_cost_ns", calls->hit_cost, calls->hit_cost);
	else if (calls_page_has_comments(&page) && calls->hit_cost)
		buffer_printf(&page.out,
			      "# The times include up to %.1f us for a call's own probes.\n#\n",
			      (double)calls->hit_cost / NS_PER_US);
	TRY(view->lists_each ? add_calls(&page, calls, "calls", TABLE_ROWS_OF(&calls->list), fd)
			     : add_summary(&page, calls, fd));
	return calls_page_end(&page, fd);
}
