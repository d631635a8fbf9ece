/* Which lines the table has, and where its cursor stands. */
#include "base/text.h"
#include "view/tui/browser_state.h"

static const struct query *query_of(const struct browser *browser)
{
	return browser->live_profile->query;
}

/* How many of the keys tell the row apart. */
static size_t key_count_of(const struct browser *browser, const struct report_row *row)
{
	return query_of(browser)->hierarchy ? row->level + 1U : query_of(browser)->keys.count;
}

static bool has_rows_below(const struct browser *browser, const struct report_row *row)
{
	return key_count_of(browser, row) < query_of(browser)->keys.count;
}

static uint64_t id_of(const struct browser *browser, const struct report_row *row)
{
	uint64_t id = 1;

	for (size_t key = 0; key < key_count_of(browser, row); key++)
		id = cell_id(id, report_cell(browser_report(browser), row, key));
	return id;
}

static double share_of(const struct browser *browser, const struct report_row *row)
{
	return percent_of(row->children[browser->member].period, browser_whole(browser).period);
}

static enum browser_fold fold_of_row(const struct browser *browser, const struct report_row *row)
{
	const struct table_view *view = &browser->rows;
	bool opens = has_rows_below(browser, row)
			     ? view->all_open || *browser->search
			     : view->all_open &&
				       share_of(browser, row) >= query_of(browser)->graph.threshold;
	enum browser_fold usual = opens ? FOLD_DEEP : FOLD_CLOSED;

	return view->folds.count ? fold_of(view, id_of(browser, row), usual) : usual;
}

char rows_mark(const struct browser *browser, const struct report_row *row)
{
	const struct recorded_event *events = browser_report(browser)->recording->events.items;

	if (!has_rows_below(browser, row) &&
	    (!browser->live_profile->has_stacks ||
	     !event_has_stacks(&events[browser_event(browser)].attr)))
		return ' ';
	return fold_of_row(browser, row) == FOLD_CLOSED ? '+' : '-';
}

/* As in perf a search is for functions. Rows that name none are searched whole. */
static bool matches_search(const struct browser *browser, const struct report_row *row)
{
	size_t count = query_of(browser)->keys.count,
	       function = query_function_key(query_of(browser));

	for (size_t key = 0; key < count; key++)
		if ((function == count || key == function) &&
		    strcasestr(report_cell(browser_report(browser), row, key)->text,
			       browser->search))
			return true;
	return false;
}

static bool passes_filters(const struct browser *browser, const struct report_row *row)
{
	return (!*browser->search || matches_search(browser, row)) &&
	       (!browser->dso || text_equal(row_dso(browser_report(browser), row), browser->dso));
}

/* A row of a hierarchy passes if one below it does. Those follow it. */
static bool is_wanted(const struct browser *browser, const struct report_row *row,
		      const struct report_row *end)
{
	if (share_of(browser, row) < browser->percent_limit)
		return false;
	if (!has_rows_below(browser, row))
		return passes_filters(browser, row);
	for (const struct report_row *below = row + 1; below < end && below->level > row->level;
	     below++)
		if (!has_rows_below(browser, below) && passes_filters(browser, below))
			return true;
	return false;
}

static int heaviest_row_first(const void *first, const void *second, void *context)
{
	const struct browser *browser = context;
	const struct report_row *a = ((const struct listed_row *)first)->row,
				*b = ((const struct listed_row *)second)->row;
	bool by_self = browser->rows.by_self;

	return COMPARE((by_self ? b->self : b->children)[browser->member].period,
		       (by_self ? a->self : a->children)[browser->member].period)
		       ?: COMPARE(a, b);
}

static void forget_rows(struct table_view *view)
{
	vec_for_each(row, &view->rows)
		vec_release(&row->branches);
	view->rows.count = 0;
}

static MUST_USE struct error *find_cursor(struct browser *browser)
{
	struct table_view *view = &browser->rows;
	size_t lines;

	view->cursor = (struct browser_spot){ 0 };
	for (size_t i = 0; view->row_id && i < view->rows.count; i++) {
		if (id_of(browser, view->rows.items[i].row) != view->row_id)
			continue;
		view->cursor.row = i;
		TRY(rows_unfold(browser, i, &lines));
		for (size_t line = 1; line < lines; line++)
			if (view->rows.items[i].branches.items[line - 1].id == view->line_id)
				view->cursor.line = line;
		break;
	}
	return NULL;
}

struct error *rows_list(struct browser *browser)
{
	struct table_view *view = &browser->rows;
	const struct report_table *table = browser_table(browser);
	unsigned deepest = MAX_KEYS;

	forget_rows(view);
	vec_for_each(row, &table->rows) {
		if (row->level > deepest)
			continue;

		bool wanted = is_wanted(browser, row, table->rows.items + table->rows.count);
		bool shows_more = wanted && has_rows_below(browser, row) &&
				  fold_of_row(browser, row) != FOLD_CLOSED;
		deepest = row->level + shows_more;
		TRY_ALLOC(!wanted || vec_push(&view->rows, (struct listed_row){ .row = row }));
	}
	if (view->rows.count && (view->by_self || browser->member) && !query_of(browser)->hierarchy)
		qsort_r(view->rows.items, view->rows.count, sizeof(*view->rows.items),
			heaviest_row_first, browser);
	if (browser->setup.most_rows)
		view->rows.count = MIN(view->rows.count, browser->setup.most_rows);
	return find_cursor(browser);
}

struct error *rows_unfold(struct browser *browser, size_t index, size_t *lines)
{
	struct listed_row *listed = &browser->rows.rows.items[index];
	const struct report_row *row = listed->row;

	if (!listed->unfolded && !has_rows_below(browser, row) && rows_mark(browser, row) == '-')
		TRY(branches_list(browser, listed, id_of(browser, row), fold_of_row(browser, row)));
	listed->unfolded = true;
	*lines = 1 + listed->branches.count;
	return NULL;
}

struct error *rows_step(struct browser *browser, struct browser_spot *spot, ptrdiff_t motion,
			size_t *moved)
{
	size_t count = browser->rows.rows.count, lines;

	for (*moved = 0; count && *moved < (size_t)labs(motion); ++*moved) {
		TRY(rows_unfold(browser, spot->row, &lines));
		if (motion > 0 && spot->line + 1 < lines) {
			spot->line++;
		} else if (motion > 0 && spot->row + 1 < count) {
			*spot = (struct browser_spot){ spot->row + 1 };
		} else if (motion < 0 && spot->line) {
			spot->line--;
		} else if (motion < 0 && spot->row) {
			TRY(rows_unfold(browser, --spot->row, &lines));
			spot->line = lines - 1;
		} else {
			break;
		}
	}
	return NULL;
}

static const struct branch_line *selected_branch(const struct table_view *view)
{
	return view->cursor.line
		       ? &view->rows.items[view->cursor.row].branches.items[view->cursor.line - 1]
		       : NULL;
}

const struct report_row *rows_selected(const struct browser *browser)
{
	const struct table_view *view = &browser->rows;

	return view->rows.count ? view->rows.items[view->cursor.row].row : NULL;
}

static void remember_cursor(struct browser *browser)
{
	struct table_view *view = &browser->rows;

	view->row_id = id_of(browser, rows_selected(browser));
	view->line_id = view->cursor.line ? selected_branch(view)->id : 0;
}

struct error *rows_move(struct browser *browser, ptrdiff_t motion)
{
	struct table_view *view = &browser->rows;
	size_t moved;

	if (!view->rows.count || !motion)
		return NULL;
	/* The rows that are leapt over need not be unfolded. */
	if (labs(motion) == INT32_MAX)
		view->cursor = (struct browser_spot){ motion > 0 ? view->rows.count - 1 : 0 };
	TRY(rows_step(browser, &view->cursor, motion, &moved));
	if (motion == INT32_MAX)
		view->cursor_y = INT32_MAX;
	else if (labs(motion) == 1)
		view->cursor_y = motion > 0 ? view->cursor_y + moved
					    : view->cursor_y - MIN(view->cursor_y, moved);
	remember_cursor(browser);
	if (!view->cursor.row && !view->cursor.line)
		view->row_id = 0;
	return NULL;
}

static MUST_USE struct error *set_fold(struct table_view *view, uint64_t id, enum browser_fold fold)
{
	TRY_ALLOC(map_put(&view->folds, MAP_KEY(id), fold));
	return NULL;
}

/* A line that cannot be folded stands for the one that it hangs from. */
static void go_to_foldable(struct table_view *view)
{
	const struct branch_line *start = selected_branch(view), *line = start;

	while (line && (line->mark == ' ' || (line != start && line->depth >= start->depth))) {
		view->cursor.line--;
		view->cursor_y -= view->cursor_y > 0;
		line = selected_branch(view);
	}
}

struct error *rows_toggle(struct browser *browser, enum browser_fold fold)
{
	struct table_view *view = &browser->rows;
	const struct report_row *row = rows_selected(browser);

	if (!row || rows_mark(browser, row) == ' ') {
		browser_say(browser, "There are no stacks to expand: sample with -g.");
		return NULL;
	}
	go_to_foldable(view);
	remember_cursor(browser);

	bool is_open =
		(view->cursor.line ? selected_branch(view)->mark : rows_mark(browser, row)) == '-';
	TRY(set_fold(view, view->line_id ?: view->row_id, is_open ? FOLD_CLOSED : fold));
	if (has_rows_below(browser, row))
		return rows_list(browser);
	view->rows.items[view->cursor.row].unfolded = false;
	view->rows.items[view->cursor.row].branches.count = 0;
	return find_cursor(browser);
}

struct error *rows_fold_all(struct browser *browser, bool open)
{
	struct table_view *view = &browser->rows;

	map_clear(&view->folds);
	view->all_open = open;
	return rows_list(browser);
}

const struct cell *rows_selected_frame(const struct browser *browser)
{
	const struct branch_line *line = selected_branch(&browser->rows);
	const struct report_row *row = rows_selected(browser);
	size_t key = query_function_key(query_of(browser));

	if (line && (line->kind == BRANCH_FRAME || line->kind == BRANCH_SOLE_FRAME))
		return report_label(browser_report(browser), line->label);
	return row && key < key_count_of(browser, row)
		       ? report_cell(browser_report(browser), row, key)
		       : NULL;
}

void table_view_release(struct table_view *view)
{
	forget_rows(view);
	vec_release(&view->rows);
	map_release(&view->folds);
}
