#include "view/format/table.h"

#include "view/format/fixed.h"
#include "view/format/formula.h"
#include "view/format/wrap.h"

const struct table_unit table_percent = { .suffix = "%", .decimals = 2, .json_decimals = 4 };
const struct table_unit table_microseconds = {
	.suffix = "us", .divisor = NS_PER_US, .decimals = 2, .json_decimals = 1
};

void add_duration(struct buffer *out, uint64_t nanoseconds)
{
	static const struct {
		uint64_t length;
		const char *name;
	} units[] = { { 3600 * NS_PER_SECOND, " h " },
		      { 60 * NS_PER_SECOND, " m " },
		      { NS_PER_SECOND, " s " },
		      { NS_PER_MS, " ms" },
		      { NS_PER_US, " us" },
		      { 1, " ns" } };
	size_t unit = 0;

	while (units[unit].length > (nanoseconds ?: 1))
		unit++;
	add_fixed(out, (double)nanoseconds / (double)units[unit].length, 0,
		  units[unit].length > 1 ? 2 : 0);
	buffer_text(out, units[unit].name);
}

void table_spell_duration(const struct table_cell *cell, struct buffer *out)
{
	add_duration(out, cell->value.count);
}

static ALWAYS_INLINE struct table_value read_field(const struct table_column *column,
						   const void *row)
{
	const void *field = (const char *)row + column->argument;

	switch (column->type) {
	case TABLE_TEXT:
		return TABLE_VALUE(TEXT, .text = *(const char *const *)field);
	case TABLE_UNSIGNED:
		return TABLE_VALUE(UNSIGNED, .count = *(const uint64_t *)field);
	case TABLE_SIGNED:
		return TABLE_VALUE(SIGNED, .integer = *(const int32_t *)field);
	case TABLE_REAL:
		return TABLE_VALUE(REAL, .real = *(const double *)field);
	case TABLE_BOOL:
		return TABLE_VALUE(BOOL, .count = *(const bool *)field);
	default:
		return TABLE_VALUE(TEXT, .text = column->text ?: "");
	}
}

/* Without a row, the cell is the title. */
static ALWAYS_INLINE struct table_value value_of(const struct table_column *column,
						 const struct table_cell *cell)
{
	if (!cell->row)
		return TABLE_VALUE(TEXT, .text = column->title);
	if (column->absent || column->unknown)
		return column->absent ? TABLE_VALUE(ABSENT) : TABLE_VALUE(UNKNOWN);

	struct table_value value = column->get ? column->get(cell) : read_field(column, cell->row);
	if ((value.kind == TABLE_TEXT && !value.text) ||
	    (value.kind == TABLE_REAL && isnan(value.real)))
		value.kind = TABLE_UNKNOWN;
	return value;
}

static void add_member(struct json *json, const struct table_column *column,
		       struct table_value value)
{
	if (value.kind == TABLE_UNKNOWN)
		json_null(json, column->name);
	else if (value.kind == TABLE_TEXT)
		json_text(json, column->name, value.text);
	else if (value.kind == TABLE_UNSIGNED)
		json_unsigned(json, column->name, value.count);
	else if (value.kind == TABLE_SIGNED)
		json_signed(json, column->name, value.integer);
	else if (value.kind == TABLE_REAL)
		json_real(json, column->name, value.real, column->unit->json_decimals);
	else if (value.kind == TABLE_BOOL)
		json_bool(json, column->name, value.count);
}

static ALWAYS_INLINE void add_number(const struct table *table, const struct table_unit *unit,
				     struct table_value value)
{
	double real = value.kind == TABLE_REAL	   ? value.real
		      : value.kind == TABLE_SIGNED ? (double)value.integer
						   : (double)value.count;

	assert(unit || value.kind != TABLE_REAL);
	if (unit && !table->separator) {
		add_fixed(table->out, real / (unit->divisor ?: 1), 0, unit->decimals);
		buffer_text(table->out, unit->suffix ?: "");
	} else if (value.kind == TABLE_REAL) {
		add_fixed(table->out, real, 0, unit->decimals);
	} else if (value.kind == TABLE_SIGNED) {
		buffer_signed(table->out, value.integer, 0);
	} else {
		buffer_decimal(table->out, value.count, 0, ' ');
	}
}

/* Returns the cell's value, and in *room the width that it takes as text. */
static ALWAYS_INLINE struct table_value add_cell(const struct table *table,
						 const struct table_column *column, const void *row,
						 size_t *room)
{
	struct table_cell cell = { .row = row,
				   .context = table->context,
				   .argument = column->argument };
	struct table_value value = cell.value = value_of(column, &cell);
	bool is_plain_text = value.kind == TABLE_TEXT && !(column->spell && row);
	bool colored = table->colored && !table->json && !table->separator;
	size_t start = table->out->size;

	start += color_begin(table->out, colored, value.color);
	if (table->json)
		add_member(table->json, column, value);
	else if (value.kind == TABLE_ABSENT || value.kind == TABLE_UNKNOWN)
		buffer_text(table->out,
			    value.kind == TABLE_UNKNOWN && column->missing ? column->missing : "");
	else if (is_plain_text)
		buffer_printable_text(table->out, value.text);
	else if (column->spell)
		column->spell(&cell, table->out);
	else
		add_number(table, column->unit, value);
	*room = is_plain_text ? count_characters(value.text) : table->out->size - start;
	color_end(table->out, colored, value.color);
	return value;
}

void table_add_cell(const struct table *table, const struct table_column *column, const void *row)
{
	add_cell(table, column, row, &(size_t){ 0 });
}

void escape_separator(struct buffer *out, size_t start, const char *separator,
		      enum table_escape escape)
{
	formula_defuse_cell(out, start, escape == ESCAPE_QUOTES);
	if (escape == ESCAPE_DOTS) {
		replace_from(out, start, separator[0], '.');
		return;
	}

	const char *all = buffer_as_text(out);
	if (out->failed || !(strstr(all + start, separator) || strchr(all + start, '"')))
		return;
	for (size_t i = out->size; i-- > start;)
		if (out->data[i] == '"')
			insert_repeated(out, i, '"', 1);
	insert_repeated(out, start, '"', 1);
	buffer_char(out, '"');
}

/* Pads the cell that begins at `start`. Returns the offset at which its text ends. */
static inline size_t align(struct buffer *out, const struct table_column *column, size_t start,
			   size_t room)
{
	size_t end = out->size;

	if (room < column->width)
		insert_repeated(out, column->left ? end : start, ' ', column->width - room);
	return column->left ? end : out->size;
}

/* A gap is a character or two, for which strlen and memcpy cost more than the cell. */
static inline void add_gap(struct buffer *out, const char *gap)
{
	char *room = buffer_room(out, 2);

	if (UNLIKELY(!room || !gap[0] || (gap[1] && gap[2]))) {
		buffer_text(out, gap);
		return;
	}
	memcpy(room, gap, 2);
	out->size += gap[1] ? 2 : 1;
}

static ALWAYS_INLINE size_t add_cells(const struct table *table, const void *row)
{
	struct buffer *out = table->out;
	size_t end = out->size, shown = 0;

	assert(!table->json || table->json->out == out);
	for (size_t index = 0; index < table->column_count; index++) {
		const struct table_column *column = &table->columns[index];

		if (column->hidden || !(table->json ? column->name : column->title))
			continue;
		if (shown++ && !table->json)
			add_gap(out, table->separator ?: column->gap ?: table->gap ?: " ");
		if (shown > 1 && table->spaced && table->separator)
			buffer_char(out, ' ');

		size_t start = out->size, room;
		struct table_value value = add_cell(table, column, row, &room);
		if (!table->json && !table->separator)
			end = align(out, column, start, room);
		else if (!table->json && value.kind == TABLE_TEXT && !column->verbatim)
			escape_separator(out, start, table->separator, table->escape);
	}
	return table->json || table->separator ? out->size : end;
}

size_t table_add_cells(const struct table *table, const void *row)
{
	if (!row || table->json || table->separator || table->colored)
		return add_cells(table, row);

	/* Listings have millions of plain rows. With this copy, the compiler drops the other
	 * styles. */
	const struct table plain = { .out = table->out,
				     .columns = table->columns,
				     .column_count = table->column_count,
				     .context = table->context,
				     .gap = table->gap ?: " " };
	return add_cells(&plain, row);
}

void table_begin_row(const struct table *table)
{
	if (table->json)
		json_object(table->json, NULL);
	else if (table->margin && !table->separator)
		buffer_text(table->out, table->margin);
}

void table_end_row(const struct table *table)
{
	if (table->json)
		json_end_object(table->json);
	else
		buffer_char(table->out, '\n');
}

void table_add_titles(const struct table *table)
{
	const char *gap = table->title_margin ?: "";

	if (table->json || table->untitled)
		return;
	buffer_text(table->out, gap);
	table->out->size = table_add_cells(table, NULL);
	table_end_row(table);
	if (table->separator || !table->underlined)
		return;
	for (size_t index = 0; index < table->column_count; index++) {
		struct table_column *column = &table->columns[index];

		assert(column->title && !column->hidden && !column->gap);
		buffer_text(table->out, gap);
		buffer_repeat(table->out, '.', column->width);
		gap = table->gap ?: " ";
	}
	buffer_text(table->out, "\n#\n");
}

void table_add_row(const struct table *table, const void *row)
{
	table_begin_row(table);
	table->out->size = table_add_cells(table, row);
	table_end_row(table);
}

static const void *row_at(struct table_rows rows, size_t index)
{
	return index < rows.count ? (const char *)rows.items + index * rows.item_size : NULL;
}

/* Each cell is written, measured and taken back. The titles count as one more row. */
void table_fit(struct table *table, struct table_rows rows)
{
	size_t start = table->out->size;

	for (size_t i = 0; i <= rows.count && !table->json && !table->separator; i++)
		for (size_t index = 0; index < table->column_count; index++) {
			struct table_column *column = &table->columns[index];

			if (!column->fits || !column->title)
				continue;

			size_t used;
			add_cell(table, column, row_at(rows, i), &used);
			column->width = MAX(column->width, (unsigned)used);
			table->out->size = start;
		}
}

struct error *table_write(struct table *table, const char *key, struct table_rows rows, int fd,
			  const char *name)
{
	table_fit(table, rows);
	table_add_titles(table);
	if (table->json)
		json_array(table->json, key);
	for (size_t i = 0; i < rows.count; i++) {
		table_add_row(table, row_at(rows, i));
		if (fd >= 0)
			TRY(buffer_write_if_full(table->out, fd, name));
	}
	if (table->json)
		json_end_array(table->json);
	return NULL;
}

void table_add(struct table *table, const char *key, struct table_rows rows)
{
	error_free(table_write(table, key, rows, -1, NULL)); /* only a write can fail */
}
