#include "view/diff/columns.h"

#include <math.h>

#include "view/report/style.h"

enum { NUMBER_WIDTH = 14, FORMULA_WIDTH = 70 };

static struct cost_unit choose_unit(const struct diff_layout *layout)
{
	bool is_time = attr_is_clock(&layout->table->event->attr);
	double largest = 0;

	if (layout->style->separator)
		return (struct cost_unit){ .periods = 1, .name = "", .decimals = 2 };
	for (size_t side = 0; side < layout->comparison->side_count; side++)
		largest = fmax(largest, row_cost(&layout->table->total, side));
	if (is_time)
		return largest < 1e11
			       ? (struct cost_unit){ .periods = 1e6, .name = "ms", .decimals = 2 }
			       : (struct cost_unit){ .periods = 1e9, .name = "s", .decimals = 2 };
	return largest < 1e8	? (struct cost_unit){ .periods = 1, .name = "", .decimals = 1 }
	       : largest < 1e11 ? (struct cost_unit){ .periods = 1e6, .name = "M", .decimals = 2 }
				: (struct cost_unit){ .periods = 1e9, .name = "G", .decimals = 2 };
}

static bool add_column(struct diff_layout *layout, enum diff_field field, size_t of,
		       const char *title, size_t width)
{
	return vec_push(&layout->columns, (struct diff_column){ field, of, title, width });
}

static bool add_side_columns(struct diff_layout *layout, size_t side)
{
	static const struct diff_column figures[] = {
		[COMPUTE_DELTA] = { .title = "Delta", .width = 7 },
		[COMPUTE_DELTA_ABS] = { .title = "Delta Abs" },
		[COMPUTE_RATIO] = { .title = "Ratio", .width = NUMBER_WIDTH },
		[COMPUTE_WDIFF] = { .title = "Weighted diff", .width = NUMBER_WIDTH },
	};
	static const struct diff_column judged[] = {
		{ FIELD_COST, .title = "New" },		 { FIELD_CHANGE, .title = "Change" },
		{ FIELD_RELATIVE, .title = "Relative" }, { FIELD_LOW, .title = "Low" },
		{ FIELD_HIGH, .title = "High" },	 { FIELD_VERDICT, .title = "Verdict" },
	};
	enum computation computation = layout->comparison->computation;
	bool fine = true;

	for (size_t i = 0; computation == COMPUTE_COST && i < COUNT_OF(judged); i++)
		fine &= add_column(layout, judged[i].field, side, judged[i].title, 0);
	if (computation != COMPUTE_COST)
		fine &= add_column(layout, FIELD_FIGURE, side, figures[computation].title,
				   figures[computation].width);
	if (layout->style->show_formula)
		fine &= add_column(layout, FIELD_FORMULA, side, "Formula",
				   computation == COMPUTE_COST ? 0 : FORMULA_WIDTH);
	return fine && (!layout->style->show_period ||
			add_column(layout, FIELD_PERIOD, side, "Period", NUMBER_WIDTH));
}

bool diff_layout_choose(struct diff_layout *layout)
{
	const struct comparison *comparison = layout->comparison;
	bool fine = add_column(layout,
			       comparison->computation == COMPUTE_COST ? FIELD_COST : FIELD_SHARE,
			       0, "Baseline", 0);

	layout->unit = choose_unit(layout);
	if (layout->style->show_period)
		fine &= add_column(layout, FIELD_PERIOD, 0, "Base period", NUMBER_WIDTH);
	for (size_t side = 1; side < comparison->side_count; side++)
		fine &= add_side_columns(layout, side);
	for (size_t key = 0; key < comparison->key_count; key++)
		fine &= add_column(layout, FIELD_KEY, key, comparison->keys[key].header, 0);
	return fine;
}

void diff_layout_release(struct diff_layout *layout)
{
	vec_release(&layout->columns);
}

/* printf takes most of a large table's time, so it is kept for what a word cannot hold. */
static void add_fixed(struct buffer *out, double value, int decimals, bool with_sign)
{
	uint64_t unit = decimals == 1 ? 10 : 100;
	double scaled = rint(fabs(value) * (double)unit);

	if (with_sign)
		buffer_char(out, value < 0 ? '-' : '+');
	if (!(scaled < 1e18)) {
		buffer_printf(out, "%.*f", decimals, fabs(value));
		return;
	}
	buffer_decimal(out, (uint64_t)scaled / unit, 0, ' ');
	buffer_char(out, '.');
	buffer_decimal(out, (uint64_t)scaled % unit, (unsigned)decimals, '0');
}

static void add_cost(const struct diff_layout *layout, double cost, bool with_sign,
		     struct buffer *out)
{
	add_fixed(out, cost / layout->unit.periods, layout->unit.decimals, with_sign);
	buffer_text(out, layout->unit.name);
}

static void add_relative(const struct cost_change *change, struct buffer *out)
{
	if (change->before > 0) {
		add_fixed(out, 100 * (change->after / change->before - 1), 1, true);
		buffer_char(out, '%');
	} else {
		buffer_text(out, change->after > 0 ? "new" : "-");
	}
}

static void add_figure(const struct diff_layout *layout, const struct compared_row *row,
		       size_t side, struct buffer *out)
{
	double figure = row_figure(layout->comparison, layout->table, row, side);

	if (isnan(figure))
		buffer_text(out, "N/A");
	else if (layout->comparison->computation == COMPUTE_RATIO)
		buffer_printf(out, "%.6f", figure);
	else
		buffer_printf(out,
			      layout->comparison->computation == COMPUTE_WDIFF ? "%.0f" : "%+.2f%%",
			      figure);
}

static void add_formula(const struct diff_layout *layout, const struct compared_row *row,
			size_t side, struct buffer *out)
{
	const double *weights = layout->comparison->query->weights, *wholes = layout->table->wholes;
	double before = row_cost(row, 0), after = row_cost(row, side);

	switch (layout->comparison->computation) {
	case COMPUTE_COST:
		buffer_printf(out, "%.0f - %.0f", after, before);
		break;
	case COMPUTE_RATIO:
		buffer_printf(out, "%.0f / %.0f", after, before);
		break;
	case COMPUTE_WDIFF:
		buffer_printf(out, "(%.0f * %.0f) - (%.0f * %.0f)", after, weights[1], before,
			      weights[0]);
		break;
	default:
		buffer_printf(out, "(%.0f * 100 / %.0f) - (%.0f * 100 / %.0f)", after, wholes[side],
			      before, wholes[0]);
	}
}

/* perf leaves a side's columns empty in a row that it lacks, but for the baseline's period. */
static bool is_blank(const struct diff_layout *layout, const struct compared_row *row,
		     enum diff_field field, size_t side)
{
	return layout->comparison->computation != COMPUTE_COST && field <= FIELD_PERIOD &&
	       (side || field == FIELD_SHARE) && !(row_cost(row, side) > 0);
}

void add_diff_field(const struct diff_layout *layout, const struct compared_row *row,
		    enum diff_field field, size_t of, struct buffer *out)
{
	const struct cost_change *change = &row->changes[field == FIELD_KEY ? 0 : of];

	if (is_blank(layout, row, field, of))
		return;
	switch (field) {
	case FIELD_SHARE:
		buffer_printf(out, layout->style->separator ? "%.2f" : "%.2f%%",
			      row_percent(layout->table, row, of));
		break;
	case FIELD_FIGURE:
		add_figure(layout, row, of, out);
		break;
	case FIELD_FORMULA:
		add_formula(layout, row, of, out);
		break;
	case FIELD_PERIOD:
		buffer_printf(out, "%.0f", row_cost(row, of));
		break;
	case FIELD_COST:
		add_cost(layout, row_cost(row, of), false, out);
		break;
	case FIELD_CHANGE:
		add_cost(layout, change->after - change->before, true, out);
		break;
	case FIELD_RELATIVE:
		add_relative(change, out);
		break;
	case FIELD_LOW:
	case FIELD_HIGH:
		add_cost(layout, field == FIELD_LOW ? change->interval.low : change->interval.high,
			 true, out);
		break;
	case FIELD_VERDICT:
		buffer_text(out, verdict_text(change->verdict));
		break;
	case FIELD_KEY:
		add_cell_text(out, row->cells[of]);
	}
}
