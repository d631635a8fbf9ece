#include "analysis/profile/columns.h"

#include "analysis/profile/trace_keys.h"

static const char separators[] = ", ";

const struct figure_descriptor report_figures[FIGURES] = {
	[FIGURE_CHILDREN] = { "overhead_children", "Children", "children", SHOW_PERCENT, 8 },
	[FIGURE_SELF] = { "overhead", "Overhead", "self", SHOW_PERCENT, 8 },
	[FIGURE_SAMPLES] = { "sample", "Samples", NULL, SHOW_COUNT, 12 },
	[FIGURE_PERIOD] = { "period", "Period", NULL, SHOW_PERIOD, 12 },
	[FIGURE_LATENCY_CHILDREN] = { "latency_children", "Latency", "latency_children",
				      SHOW_PERCENT, 8 },
	[FIGURE_LATENCY] = { "latency", "Latency", "latency", SHOW_PERCENT, 8 },
	[FIGURE_WAITS] = { "wait_count", "Waits", "count", SHOW_COUNT, 8 },
	[FIGURE_WAIT_MEDIAN] = { "wait_median", "Median ms", "median_ns", SHOW_MILLISECONDS, 11 },
	[FIGURE_WAIT_P99] = { "wait_p99", "99th ms", "p99_ns", SHOW_MILLISECONDS, 11 },
	[FIGURE_WAIT_MAX] = { "wait_max", "Longest ms", "max_ns", SHOW_MILLISECONDS, 11 },
	[FIGURE_KERNEL] = { "overhead_sys", "sys", "overhead_sys", SHOW_PERCENT, 8 },
	[FIGURE_USER] = { "overhead_us", "usr", "overhead_us", SHOW_PERCENT, 8 },
	[FIGURE_GUEST_KERNEL] = { "overhead_guest_sys", "guest sys", "overhead_guest_sys",
				  SHOW_PERCENT, 9 },
	[FIGURE_GUEST_USER] = { "overhead_guest_us", "guest usr", "overhead_guest_us", SHOW_PERCENT,
				9 },
};

bool columns_have(const struct report_columns *columns, struct report_column column)
{
	for (size_t i = 0; i < columns->count; i++)
		if (columns->of[i].is_key == column.is_key &&
		    columns->of[i].number == column.number)
			return true;
	return false;
}

void columns_add(struct report_columns *columns, struct report_column column)
{
	if (!columns_have(columns, column))
		columns->of[columns->count++] = column;
}

static bool word_is(const char *word, const char *name)
{
	return strcspn(word, separators) == strlen(name) && !strncasecmp(word, name, strlen(name));
}

static enum report_figure find_figure(const char *word)
{
	enum report_figure figure = 0;

	while (figure < FIGURES && !word_is(word, report_figures[figure].name))
		figure++;
	return word_is(word, "samples") ? FIGURE_SAMPLES : figure;
}

bool list_names_figure(const char *list)
{
	for (const char *at = list + (*list == '+'); *(at += strspn(at, separators));
	     at += strcspn(at, separators))
		if (find_figure(at) != FIGURES)
			return true;
	return false;
}

struct error *columns_parse(struct report_columns *columns, struct sort_keys *keys,
			    const char *list, const struct recording *recording,
			    struct notes *notes)
{
	for (const char *at = list; *(at += strspn(at, separators));) {
		const char *name = arena_copy(&keys->arena, at, strcspn(at, separators));
		TRY_ALLOC(name);

		size_t number = find_figure(name);
		struct sort_key field = { 0 };
		/* Scripts sorted by a tracepoint's "latency" before there was such a figure. */
		if (figure_is_latency(number) || figure_is_of_waits(number))
			TRY(trace_key_of_field(keys, name, recording, notes, &field));

		bool is_key = number == FIGURES || field.fields;
		if (is_key)
			TRY(sort_keys_add(keys, name, recording, notes, &number));
		columns_add(columns, (struct report_column){ is_key, (uint8_t)number });
		at += strlen(name);
	}
	return NULL;
}
