#include "view/lock/lock.h"

#include <inttypes.h>

#include "view/format/table.h"

enum { FORMAT_VERSION = 1, DEPTH_OF_PARTS = 4, USUAL_PARTS = 3, MOST_COLUMNS = LOCK_FIGURES + 6 };

#define ROW(member) TABLE_FIELD(struct lock_row, member)
#define WIDE_GAP "   "

void lock_fields_add(struct lock_fields *fields, enum lock_figure figure)
{
	for (size_t i = 0; i < fields->count; i++)
		if (fields->list[i] == figure)
			return;
	fields->list[fields->count++] = figure;
}

static struct table_value figure_of(const struct table_cell *cell)
{
	const struct lock_row *row = cell->row;

	return TABLE_VALUE(UNSIGNED,
			   .count = lock_figure_of(&row->waits, (enum lock_figure)cell->argument));
}

static struct table_value p99_of(const struct table_cell *cell)
{
	const struct lock_row *row = cell->row;

	return TABLE_VALUE(UNSIGNED, .count = histogram_percentile(&row->waits, 99));
}

static struct table_value address_of(const struct table_cell *cell)
{
	return TABLE_VALUE(UNSIGNED, .count = ((const struct lock_row *)cell->row)->address);
}

static void spell_address(const struct table_cell *cell, struct buffer *out)
{
	buffer_hex(out, cell->value.count, 16, '0');
}

static void spell_name_and_type(const struct table_cell *cell, struct buffer *out)
{
	const struct lock_row *row = cell->row;

	buffer_printable_text(out, row->name ?: "");
	buffer_printf(out, " (%s)", row->type);
}

static struct table_value name_or_caller(const struct table_cell *cell)
{
	const struct lock_row *row = cell->row;

	return TABLE_VALUE(TEXT, .text = row->name ?: row->caller);
}

/* A waiter or a holder has none. */
static struct table_value id_of(const struct table_cell *cell)
{
	const struct lock_row *row = cell->row;

	return row->id			       ? TABLE_VALUE(SIGNED, .integer = row->id)
	       : row->parts[SIDE_WAITER].count ? TABLE_VALUE(UNKNOWN)
					       : TABLE_VALUE(ABSENT);
}

struct lock_table {
	struct table table;
	struct table_column columns[MOST_COLUMNS];
	const struct lock_view *view;
	enum lock_grouping grouping;
};

static void add_column(struct lock_table *to, struct table_column column)
{
	assert(to->table.column_count < MOST_COLUMNS);
	to->table.columns = to->columns;
	to->columns[to->table.column_count++] = column;
}

#define ADD_COLUMN(to, ...) add_column(to, (struct table_column){ __VA_ARGS__ })

static void add_figures(struct lock_table *to)
{
	static const struct table_column figures[LOCK_FIGURES] = {
		[LOCK_ACQUIRED] = { NULL, "acquired", 10 },
		[LOCK_CONTENDED] = { "count", "contended", 10 },
		[LOCK_MEAN] = { "mean_ns", "avg wait", 12, .spell = table_spell_duration },
		[LOCK_TOTAL] = { "total_ns", "total wait", 12, .spell = table_spell_duration },
		[LOCK_MOST] = { "max_ns", "max wait", 12, .spell = table_spell_duration },
		[LOCK_LEAST] = { "min_ns", "min wait", 12, .spell = table_spell_duration },
	};
	const struct lock_fields *fields = &to->view->fields;

	for (size_t i = 0; i < (to->table.json ? LOCK_FIGURES : fields->count); i++) {
		size_t figure = to->table.json ? i : fields->list[i];
		struct table_column column = figures[figure];

		column.get = figure_of;
		column.argument = figure;
		column.spell = to->table.separator ? NULL : column.spell;
		add_column(to, column);
	}
	ADD_COLUMN(to, "p99_ns", .get = p99_of);
}

static void add_kernel_subjects(struct lock_table *to)
{
	bool is_aligned = !to->table.json && !to->table.separator;

	if (to->grouping == LOCKS_BY_THREAD) {
		ADD_COLUMN(to, "tid", "pid", 12, ROW(id));
		ADD_COLUMN(to, "comm", "comm", .gap = WIDE_GAP, ROW(name));
	} else if (to->grouping == LOCKS_BY_CGROUP) {
		ADD_COLUMN(to, "cgroup", "cgroup", .gap = WIDE_GAP, ROW(name));
	} else if (to->grouping == LOCKS_BY_CALLER) {
		ADD_COLUMN(to, "type", "type", 12, ROW(type));
		ADD_COLUMN(to, "caller", "caller", .gap = WIDE_GAP, ROW(name));
	} else {
		ADD_COLUMN(to, NULL, "address", 16, .gap = WIDE_GAP, .get = address_of,
			   .spell = spell_address);
		ADD_COLUMN(to, "symbol", "symbol", .gap = WIDE_GAP, ROW(name),
			   .hidden = is_aligned);
		ADD_COLUMN(to, "type", is_aligned ? "symbol" : "type", .gap = WIDE_GAP, ROW(type),
			   .spell = is_aligned ? spell_name_and_type : NULL);
		ADD_COLUMN(to, "first_caller", ROW(caller));
	}
}

/* In text, a row's waiters and holders follow it in the same columns. */
static void add_user_subjects(struct lock_table *to)
{
	if (to->grouping == LOCKS_BY_THREAD) {
		ADD_COLUMN(to, NULL, "type", 12, ROW(type));
		ADD_COLUMN(to, "tid", "tid", 8, .get = id_of);
		ADD_COLUMN(to, "comm", "comm", .gap = WIDE_GAP, ROW(name));
	} else {
		ADD_COLUMN(to, "type", "type", 12, ROW(type));
		ADD_COLUMN(to, "pid", "pid", 8, .get = id_of, .missing = "shared");
		ADD_COLUMN(to, "lock", "lock", .gap = WIDE_GAP, ROW(name));
		ADD_COLUMN(to, "is_variable", ROW(is_variable));
	}
}

static void choose_columns(struct lock_table *to)
{
	bool name_leads = to->view->layout == LAYOUT_REPORT && !to->table.json;

	to->table.column_count = 0;
	if (name_leads)
		ADD_COLUMN(to, NULL, "Name", 20, .fits = true, .get = name_or_caller);
	add_figures(to);
	if (to->view->layout == LAYOUT_USER)
		add_user_subjects(to);
	else if (!name_leads)
		add_kernel_subjects(to);
}

/* Chooses the columns for a section, and returns the rows that are shown of it. */
static struct table_rows begin_section(struct lock_table *to, const struct lock_summary *summary,
				       enum lock_section section)
{
	const struct lock_row *first = NULL;
	size_t count = 0;

	vec_for_each(row, &summary->rows)
		if (row->section == section && !count++)
			first = row;
	to->grouping = section == SECTION_UNEXPLAINED ? LOCKS_BY_THREAD : summary->query->grouping;
	choose_columns(to);
	return TABLE_ROWS(first, MIN(count, to->view->entries ?: count));
}

static void add_stack(const struct lock_table *to, const struct lock_row *row)
{
	struct buffer *out = to->table.out;
	SCOPED(buffer) name = { 0 };

	for (size_t i = row->first_frame; i < row->stack->count; i++, name.size = 0) {
		const struct lock_frame *frame = &row->stack->frames[i];

		lock_frame_spell(frame, &name);
		if (to->table.json) {
			json_text(to->table.json, NULL, buffer_as_text(&name));
			continue;
		}
		buffer_text(out, !to->table.separator	? "\n\t\t\t"
				 : i > row->first_frame ? ":"
							: "");
		buffer_printf(out, "0x%" PRIx64 "%s", frame->address,
			      to->table.separator ? " " : "  ");
		buffer_printable_text(out, buffer_as_text(&name));
	}
	out->failed |= name.failed;
}

static const char *side_name(enum lock_section section, enum lock_side side, bool plural)
{
	static const char *const names[][2] = { { "waiter", "waiters" },
						{ "holder", "holders" },
						{ "waker", "wakers" } };

	return names[side == SIDE_WAITER ? 0 : section == SECTION_IDLE ? 2 : 1][plural];
}

static void add_parts(const struct lock_table *to, const struct lock_row *row, enum lock_side side)
{
	struct lock_parts parts = row->parts[side];
	size_t shown =
		to->view->verbose || parts.count <= USUAL_PARTS + 1 ? parts.count : USUAL_PARTS;
	struct lock_row rest = { .name = "[others: see -v]",
				 .type = side_name(row->section, side, false),
				 .waits.least = UINT64_MAX };

	for (size_t i = 0; i < parts.count; i++) {
		struct lock_row part = parts.items[i];

		part.type = rest.type;
		if (i < shown) {
			table_add_row(&to->table, &part);
			continue;
		}
		rest.waits.count += part.waits.count;
		rest.waits.total += part.waits.total;
		rest.waits.most = MAX(rest.waits.most, part.waits.most);
		rest.waits.least = MIN(rest.waits.least, part.waits.least);
	}
	if (rest.waits.count)
		table_add_row(&to->table, &rest);
}

static void add_text_row(const struct lock_table *to, const struct lock_row *row)
{
	const struct table *table = &to->table;
	struct buffer *out = table->out;

	out->size = table_add_cells(table, row);
	if (row->stack && to->view->verbose) {
		if (table->separator)
			buffer_printf(out, "%s ", table->separator);

		size_t start = out->size;
		add_stack(to, row);
		if (table->separator)
			escape_separator(out, start, table->separator, table->escape);
	}
	table_end_row(table);
	add_parts(to, row, SIDE_WAITER);
	add_parts(to, row, SIDE_HOLDER);
	if (row->parts[SIDE_WAITER].count && !table->separator)
		buffer_char(out, '\n');
}

static void add_heading(const struct lock_table *to, enum lock_section section, bool has_stacks)
{
	static const char *const headings[LOCK_SECTIONS] = {
		("# Contended locks. The holder is inferred: it is the code that woke the waiter, as an unlock does.\n"
		 "# Earlier holders in the same wait are not seen, and one that unlocks by a tail call shows as its caller.\n"),
		"# Idle waits: for an event, and for no lock.\n",
		"# Sleeps without a stack, for locks or for anything else.\n",
	};
	const struct table *table = &to->table;

	if (to->view->layout == LAYOUT_USER)
		buffer_text(table->out, headings[section]);
	buffer_text(table->out, table->separator ? "# output: " : "");
	table->out->size = table_add_cells(table, NULL);
	if (table->separator && has_stacks)
		buffer_printf(table->out, "%s stacktrace", table->separator);
	buffer_text(table->out, table->separator ? "\n" : "\n\n");
}

void view_locks_text(const struct lock_view *view, const struct lock_summary *summary,
		     struct buffer *out)
{
	struct lock_table to = {
		.table = { .out = out, .separator = view->separator, .spaced = true }, .view = view
	};

	for (enum lock_section section = 0; section < LOCK_SECTIONS; section++) {
		struct table_rows rows = begin_section(&to, summary, section);

		if (!rows.count && section != SECTION_CONTENDED)
			continue;
		table_fit(&to.table, rows);
		if (!view->quiet)
			add_heading(&to, section,
				    view->verbose && view->layout == LAYOUT_CONTENTION &&
					    to.grouping == LOCKS_BY_CALLER);
		for (size_t i = 0; i < rows.count; i++)
			add_text_row(&to, (const struct lock_row *)rows.items + i);
	}
}

static void add_json_row(const struct lock_table *to, const struct lock_row *row)
{
	struct json *json = to->table.json;
	struct lock_table parts = { .table = { .out = json->out, .json = json }, .view = to->view };

	table_begin_row(&to->table);
	table_add_cells(&to->table, row);
	if (to->grouping == LOCKS_BY_ADDRESS && row->address)
		json_address(json, "address", row->address);
	if (row->stack) {
		json_array(json, "stack");
		add_stack(to, row);
		json_end_array(json);
	}
	add_figures(&parts);
	ADD_COLUMN(&parts, "functions", ROW(name));
	for (enum lock_side side = 0; side < LOCK_SIDES; side++)
		if (row->parts[side].count)
			table_add(&parts.table, side_name(row->section, side, true),
				  TABLE_ROWS(row->parts[side].items, row->parts[side].count));
	table_end_row(&to->table);
}

void view_locks_json(const struct lock_view *view, const struct lock_summary *summary,
		     uint64_t lost, const struct notes *notes, struct buffer *out)
{
	static const char *const keys[LOCK_SECTIONS] = { "rows", "idle", "unexplained" };
	bool is_user = view->layout == LAYOUT_USER;
	struct json json = { .out = out, .open_depth = is_user ? DEPTH_OF_PARTS : 2 };
	struct lock_table to = { .table = { .out = out, .json = &json }, .view = view };

	json_object(&json, NULL);
	json_unsigned(&json, "version", FORMAT_VERSION);
	json_unsigned(&json, "lost", lost);
	json_unsigned(&json, "left_out", summary->left_out);
	if (is_user)
		json_text(&json, "holder_inferred_from", "waker");
	for (enum lock_section section = 0; section < (is_user ? LOCK_SECTIONS : 1); section++) {
		struct table_rows rows = begin_section(&to, summary, section);

		json_array(&json, keys[section]);
		for (size_t i = 0; i < rows.count; i++)
			add_json_row(&to, (const struct lock_row *)rows.items + i);
		json_end_array(&json);
	}
	json_notes(&json, notes);
	json_end_object(&json);
}
