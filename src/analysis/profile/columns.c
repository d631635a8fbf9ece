#include "analysis/profile/columns.h"

#include "analysis/profile/trace_keys.h"
#include "base/text.h"

static const char separators[] = ", ";

#define YIELDS .yields_to_field = true
#define ACCESS(name, group, class, title) \
	[FIGURE_FIRST_ACCESS + ACCESS_##  \
		class] = { name, title, title, SHOW_PERCENT, 8, YIELDS, .heading = (group) }
#define OPERATION(class, title) ACCESS("op", "Mem Op", class, title)
#define CACHE(class, title) ACCESS("cache", "Cache", class, title)
#define MEMORY(class, title) ACCESS("memory", "Memory", class, title)
#define TLB(class, title) ACCESS("dtlb", "D-TLB", class, title)

const struct figure_descriptor report_figures[FIGURES] = {
	[FIGURE_CHILDREN] = { "overhead_children", "Children", "children", SHOW_PERCENT, 8 },
	[FIGURE_SELF] = { "overhead", "Overhead", "self", SHOW_PERCENT, 8 },
	[FIGURE_SAMPLES] = { "sample", "Samples", NULL, SHOW_COUNT, 12 },
	[FIGURE_PERIOD] = { "period", "Period", NULL, SHOW_PERIOD, 12 },
	[FIGURE_LATENCY_CHILDREN] = { "latency_children", "Latency", "latency_children",
				      SHOW_PERCENT, 8, YIELDS },
	[FIGURE_LATENCY] = { "latency", "Latency", "latency", SHOW_PERCENT, 8, YIELDS },
	[FIGURE_WAITS] = { "wait_count", "Waits", "count", SHOW_COUNT, 8, YIELDS },
	[FIGURE_WAIT_MEDIAN] = { "wait_median", "Median ms", "median_ns", SHOW_MILLISECONDS, 11,
				 YIELDS },
	[FIGURE_WAIT_P99] = { "wait_p99", "99th ms", "p99_ns", SHOW_MILLISECONDS, 11, YIELDS },
	[FIGURE_WAIT_MAX] = { "wait_max", "Longest ms", "max_ns", SHOW_MILLISECONDS, 11, YIELDS },
	[FIGURE_WEIGHT1] = { "weight1", "Weight1", "weight1", SHOW_AVERAGE, 8, YIELDS,
			     .in_fields = "weight" },
	[FIGURE_WEIGHT2] = { "weight2", "Weight2", "weight2", SHOW_AVERAGE, 8, YIELDS,
			     .in_fields = "ins_lat" },
	[FIGURE_WEIGHT3] = { "weight3", "Weight3", "weight3", SHOW_AVERAGE, 8, YIELDS,
			     .in_fields = "retire_lat p_stage_cyc" },
	OPERATION(LOAD, "Load"),
	OPERATION(STORE, "Store"),
	OPERATION(LOAD_AND_STORE, "Ld+St"),
	OPERATION(PREFETCH, "Pfetch"),
	OPERATION(EXECUTE, "Exec"),
	OPERATION(OTHER_OPERATION, "Other"),
	CACHE(L1, "L1"),
	CACHE(L2, "L2"),
	CACHE(L3, "L3"),
	CACHE(L4, "L4"),
	CACHE(L1_BUFFER, "L1-buf"),
	CACHE(L2_BUFFER, "L2-buf"),
	CACHE(OTHER_CACHE, "Other"),
	MEMORY(RAM, "RAM"),
	MEMORY(MEMORY_SIDE_CACHE, "MSC"),
	MEMORY(UNCACHED, "Uncach"),
	MEMORY(CXL, "CXL"),
	MEMORY(IO, "IO"),
	MEMORY(PERSISTENT, "PMEM"),
	MEMORY(OTHER_MEMORY, "Other"),
	TLB(L1_TLB, "L1-Hit"),
	TLB(L2_TLB, "L2-Hit"),
	TLB(SOME_TLB, "L?-Hit"),
	TLB(TLB_MISS, "Miss"),
	TLB(OTHER_TLB, "Other"),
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

static enum report_figure find_figure_in(enum column_list kind, const char *name)
{
	for (enum report_figure figure = 0; kind == LIST_OF_FIELDS && figure < FIGURES; figure++)
		if (report_figures[figure].in_fields &&
		    text_has_word(report_figures[figure].in_fields, name))
			return figure;
	return find_figure(name);
}

static void add_figures_named(struct report_columns *columns, const char *name)
{
	for (enum report_figure figure = 0; figure < FIGURES; figure++)
		if (text_equal(report_figures[figure].name, name))
			columns_add(columns, (struct report_column){ .number = figure });
}

struct error *columns_parse(struct report_columns *columns, struct sort_keys *keys,
			    enum column_list kind, const char *list,
			    const struct recording *recording, struct notes *notes)
{
	TRY(trace_keys_expand(keys, &list, recording, notes));
	for (const char *at = list; *(at += strspn(at, separators));) {
		const char *name = arena_copy(&keys->arena, at, strcspn(at, separators));
		TRY_ALLOC(name);

		size_t number = find_figure_in(kind, name);
		struct sort_key field = { 0 };
		if (number < FIGURES && report_figures[number].yields_to_field)
			TRY(trace_key_of_field(keys, name, recording, notes, &field));
		if (number < FIGURES && !field.fields) {
			add_figures_named(columns, report_figures[number].name);
		} else {
			TRY(sort_keys_add(keys, name, recording, notes, &number));
			columns_add(columns, (struct report_column){ true, (uint8_t)number });
		}
		at += strlen(name);
	}
	return NULL;
}
