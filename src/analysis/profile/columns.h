/*
 * Which columns a report has, and by which of them its rows are ordered. A column is a figure, such
 * as the overhead, or a sort key. The lists own nothing, and are only read once the query is
 * planned.
 */
#pragma once

#include "analysis/profile/keys.h"
#include "perfdata/data_source.h"

enum report_figure {
	FIGURE_CHILDREN,
	FIGURE_SELF,
	FIGURE_SAMPLES,
	FIGURE_PERIOD,
	/* The first two, by wall-clock time. */
	FIGURE_LATENCY_CHILDREN,
	FIGURE_LATENCY,
	/* Of the lengths of a row's waits, with those of its callees if there are children. */
	FIGURE_WAITS,
	FIGURE_WAIT_MEDIAN,
	FIGURE_WAIT_P99,
	FIGURE_WAIT_MAX,
	/* The averages of a sample's three weights. */
	FIGURE_WEIGHT1,
	FIGURE_WEIGHT2,
	FIGURE_WEIGHT3,
	/* The parts of a row's share, one for each enum access_class. */
	FIGURE_FIRST_ACCESS,
	/* The parts of a row's own share, by the mode of the CPU. */
	FIGURE_KERNEL = FIGURE_FIRST_ACCESS + ACCESS_CLASSES,
	FIGURE_USER,
	FIGURE_GUEST_KERNEL,
	FIGURE_GUEST_USER,
	FIGURES
};

/* How a weight is shown: its period as a share, as it is or in milliseconds or per sample; or its
 * samples. */
enum weight_form { SHOW_PERCENT, SHOW_PERIOD, SHOW_COUNT, SHOW_MILLISECONDS, SHOW_AVERAGE };

/* What the text, the JSON and the browser know about each figure. */
extern const struct figure_descriptor {
	const char *name; /* as -F spells it; one name may stand for several */
	const char *title;
	const char *json_key; /* NULL if it is a member of each share's object */
	enum weight_form form;
	unsigned width;
	bool yields_to_field; /* as in struct sort_key */
	const char *in_fields; /* sort keys' names that mean this in -F, with spaces; or NULL */
	const char *heading; /* over the titles of the figures of its name; or NULL */
} report_figures[FIGURES];

static inline bool figure_is_share(enum report_figure figure)
{
	return report_figures[figure].form == SHOW_PERCENT;
}

static inline bool figure_is_of_waits(enum report_figure figure)
{
	return figure >= FIGURE_WAITS && figure <= FIGURE_WAIT_MAX;
}

static inline bool figure_is_of_access(enum report_figure figure)
{
	return figure >= FIGURE_FIRST_ACCESS && figure < FIGURE_KERNEL;
}

/* An average or a class of accesses: each has an accumulator of its own. */
static inline bool figure_is_accumulated(enum report_figure figure)
{
	return figure >= FIGURE_WEIGHT1 && figure < FIGURE_KERNEL;
}

static inline bool figure_is_latency(enum report_figure figure)
{
	return figure == FIGURE_LATENCY || figure == FIGURE_LATENCY_CHILDREN;
}

static inline bool figure_has_children(enum report_figure figure)
{
	return figure == FIGURE_CHILDREN || figure == FIGURE_LATENCY_CHILDREN;
}

static inline const char *figure_title(enum report_figure figure, bool beside_children)
{
	return figure == FIGURE_SELF && beside_children ? "Self" : report_figures[figure].title;
}

struct report_column {
	bool is_key;
	uint8_t number; /* an enum figure, or an index into the sort keys */
};

enum { MAX_COLUMNS = MAX_SHOWN_KEYS + FIGURES };

/* A zeroed list is empty. No column is in it twice. */
struct report_columns {
	struct report_column of[MAX_COLUMNS];
	size_t count;
};

void columns_add(struct report_columns *columns, struct report_column column);
bool columns_have(const struct report_columns *columns, struct report_column column);
bool list_names_figure(const char *list);

enum column_list { LIST_OF_SORT, LIST_OF_FIELDS };

/* Adds a list of figures' and keys' names, with commas. The keys are added to `keys` too. */
MUST_USE struct error *columns_parse(struct report_columns *columns, struct sort_keys *keys,
				     enum column_list kind, const char *list,
				     const struct recording *recording, struct notes *notes);
