#include "view/diff/columns.h"

#include "view/report/style.h"

static bool is_blank(const struct table_cell *cell)
{
	const struct diff_context *context = cell->context;

	return context->has_blanks && !(row_cost(cell->row, cell->argument) > 0);
}

/* The baseline's is never blank. */
static struct table_value cost(const struct table_cell *cell)
{
	return cell->argument && is_blank(cell)
		       ? TABLE_VALUE(ABSENT)
		       : TABLE_VALUE(REAL, .real = row_cost(cell->row, cell->argument));
}

static struct table_value share(const struct table_cell *cell)
{
	const struct diff_context *context = cell->context;
	double percent = row_percent(context->table, cell->row, cell->argument);

	return is_blank(cell) ? TABLE_VALUE(ABSENT) : TABLE_VALUE(REAL, .real = percent);
}

static struct table_value samples(const struct table_cell *cell)
{
	const struct diff_context *context = cell->context;
	const struct compared_row *row = cell->row;
	struct weight sum = sum_of_runs(row->runs, context->comparison->sides[cell->argument]);

	return TABLE_VALUE(UNSIGNED, .count = sum.samples);
}

static struct table_value figure(const struct table_cell *cell)
{
	const struct diff_context *context = cell->context;
	double value = row_figure(context->comparison, context->table, cell->row, cell->argument);

	return is_blank(cell) ? TABLE_VALUE(ABSENT) : TABLE_VALUE(REAL, .real = value);
}

static const struct cost_change *change_of(const struct table_cell *cell)
{
	return &((const struct compared_row *)cell->row)->changes[cell->argument];
}

static struct table_value judged(const struct table_cell *cell, double value)
{
	return TABLE_VALUE(REAL, .real = value,
			   .color = color_of_verdict(change_of(cell)->verdict));
}

static struct table_value change(const struct table_cell *cell)
{
	return judged(cell, change_of(cell)->after - change_of(cell)->before);
}

static struct table_value relative(const struct table_cell *cell)
{
	return judged(cell, 100 * (change_of(cell)->after / change_of(cell)->before - 1));
}

static struct table_value low(const struct table_cell *cell)
{
	return judged(cell, change_of(cell)->interval.low);
}

static struct table_value high(const struct table_cell *cell)
{
	return judged(cell, change_of(cell)->interval.high);
}

static struct table_value verdict(const struct table_cell *cell)
{
	enum verdict found = change_of(cell)->verdict;

	return TABLE_VALUE(TEXT, .text = verdict_text(found), .color = color_of_verdict(found));
}

/* Without the sign. It rounds a tie to even, and keeps printf for what a word cannot hold. */
static void add_rounded(struct buffer *out, double value, unsigned decimals)
{
	uint64_t one = decimals == 1 ? 10 : 100;
	double scaled = rint(fabs(value) * (double)one);

	if (!(scaled < 1e18)) {
		buffer_printf(out, "%.*f", (int)decimals, fabs(value));
		return;
	}
	buffer_decimal(out, (uint64_t)scaled / one, 0, ' ');
	buffer_char(out, '.');
	buffer_decimal(out, (uint64_t)scaled % one, decimals, '0');
}

static void spell_cost(const struct table_cell *cell, struct buffer *out)
{
	const struct diff_context *context = cell->context;

	add_rounded(out, cell->value.real / context->unit.divisor, context->unit.decimals);
	buffer_text(out, context->unit.suffix);
}

static void spell_change(const struct table_cell *cell, struct buffer *out)
{
	buffer_char(out, cell->value.real < 0 ? '-' : '+');
	spell_cost(cell, out);
}

static void spell_relative(const struct table_cell *cell, struct buffer *out)
{
	if (change_of(cell)->before > 0) {
		buffer_char(out, cell->value.real < 0 ? '-' : '+');
		add_rounded(out, cell->value.real, 1);
	}
	buffer_text(out, change_of(cell)->before > 0 ? "%" : "new");
}

static void spell_figure(const struct table_cell *cell, struct buffer *out)
{
	const struct diff_context *context = cell->context;
	enum computation computation = context->comparison->computation;

	buffer_printf(out,
		      computation == COMPUTE_RATIO   ? "%.6f"
		      : computation == COMPUTE_WDIFF ? "%.0f"
						     : "%+.2f%%",
		      cell->value.real);
}

static void spell_formula(const struct table_cell *cell, struct buffer *out)
{
	const struct diff_context *context = cell->context;
	const double *weights = context->comparison->query->weights,
		     *wholes = context->table->wholes;
	double before = row_cost(cell->row, 0), after = cell->value.real;

	switch (context->comparison->computation) {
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
		buffer_printf(out, "(%.0f * 100 / %.0f) - (%.0f * 100 / %.0f)", after,
			      wholes[cell->argument], before, wholes[0]);
	}
}

static void spell_key(const struct table_cell *cell, struct buffer *out)
{
	add_cell_text(out, ((const struct compared_row *)cell->row)->cells[cell->argument]);
}

struct table_column diff_column(enum diff_field field, size_t of)
{
	static const struct table_unit periods = { .json_decimals = 2 },
				       fine = { .json_decimals = 6 };
	static const struct table_column columns[] = {
		[DIFF_COST] = { "cost", "New", .get = cost, .unit = &periods, .spell = spell_cost },
		[DIFF_SHARE] = { "percent", .get = share, .unit = &table_percent },
		[DIFF_SAMPLES] = { "samples", .get = samples },
		[DIFF_FIGURE] = { "figure", .get = figure, .unit = &fine, .missing = "N/A",
				  .spell = spell_figure },
		[DIFF_CHANGE] = { "change", "Change", .get = change, .unit = &periods,
				  .spell = spell_change },
		[DIFF_RELATIVE] = { "change_percent", "Relative", .get = relative,
				    .unit = &table_percent, .missing = "-",
				    .spell = spell_relative },
		[DIFF_LOW] = { "low", "Low", .get = low, .unit = &periods, .spell = spell_change },
		[DIFF_HIGH] = { "high", "High", .get = high, .unit = &periods,
				.spell = spell_change },
		[DIFF_VERDICT] = { "verdict", "Verdict", .left = true, .get = verdict },
		[DIFF_FORMULA] = { NULL, "Formula", .get = cost, .spell = spell_formula },
		[DIFF_PERIOD] = { NULL, "Period", 14, .get = cost, .unit = &periods },
		[DIFF_KEY] = { .left = true, .spell = spell_key },
	};
	struct table_column column = columns[field];

	column.argument = of;
	column.fits = true;
	column.verbatim = field != DIFF_KEY;
	return column;
}

void diff_add_cell(const struct table *table, const struct compared_row *row, enum diff_field field,
		   size_t of)
{
	struct table_column column = diff_column(field, of);

	table_add_cell(table, &column, row);
}
