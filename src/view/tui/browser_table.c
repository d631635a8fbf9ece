/* Draws the browser's table of rows, and the call trees under them. */
#include <inttypes.h>

#include "view/tui/browser_state.h"

enum { GAP = 2, INDENT = 2, ROWS_MEASURED = 500, LEAST_COLUMN = 8, LEAST_MAIN_COLUMN = 24 };

struct grid {
	bool shows[FIGURES];
	uint32_t first_member, end_member;
	unsigned widths[MAX_KEYS]; /* 0 for a key that is left out */
	size_t last_key;
	bool lacks_room; /* for a column further to the right */
	unsigned skip; /* of the last key's text, and of the branches */
};

static const char *cell_text(struct browser *browser, const struct cell *cell)
{
	add_cell_text(browser_scratch(browser), cell);
	return buffer_as_text(&browser->text);
}

static const char *key_text(struct browser *browser, const struct report_row *row, size_t key)
{
	struct summed_cell room;

	return cell_text(browser, report_shown_cell(browser_report(browser), row, key, &room));
}

/* The rows at the top decide: one long name among thousands would waste everyone's room. */
void table_measure(struct browser *browser)
{
	const struct sort_keys *keys = &browser->live_profile->query->keys;
	struct table_view *view = &browser->rows;

	for (size_t key = 0; key < keys->count; key++) {
		view->widths[key] = MAX(view->widths[key], (unsigned)strlen(keys->of[key].header));
		for (size_t i = 0; i < MIN(view->rows.count, ROWS_MEASURED); i++) {
			unsigned width = screen_width_of(
				&browser->screen, key_text(browser, view->rows.items[i].row, key));

			view->widths[key] = MAX(view->widths[key], width);
		}
	}
}

/* The browser has one measure, so with --latency its usual columns show that. */
static const char *title_of(const struct query *query, enum report_figure figure)
{
	if (query->measure == MEASURE_LATENCY && figure == FIGURE_SELF)
		return query->children ? "Self lat" : "Latency";
	if (query->measure == MEASURE_LATENCY && figure == FIGURE_CHILDREN)
		return "Latency";
	return figure_title(figure, query->children);
}

static unsigned figure_width(enum report_figure figure)
{
	return report_figures[figure].width + 1;
}

static unsigned room_for_keys(const struct browser *browser, const struct grid *columns)
{
	size_t used = 1;

	for (enum report_figure figure = 0; figure < FIGURES; figure++)
		used += (size_t)columns->shows[figure] * figure_width(figure) *
			(columns->end_member - columns->first_member);
	return browser->screen.width - (unsigned)MIN(browser->screen.width, used);
}

static void choose_figures(const struct browser *browser, struct grid *columns)
{
	const struct query *query = browser->live_profile->query;

	*columns = (struct grid){ .end_member = browser_table(browser)->event_count };
	for (enum report_figure figure = 0; figure < COUNT_OF(columns->shows); figure++)
		columns->shows[figure] =
			columns_have(&query->columns, (struct report_column){ .number = figure });
	if (room_for_keys(browser, columns) < LEAST_MAIN_COLUMN) {
		columns->first_member = browser->member;
		columns->end_member = browser->member + 1;
	}
	if (room_for_keys(browser, columns) < LEAST_MAIN_COLUMN) {
		memset(columns->shows, false, sizeof(columns->shows));
		columns->shows[query->children && !browser->rows.by_self ? FIGURE_CHILDREN
									 : FIGURE_SELF] = true;
	}
}

/* The function's name matters most. The other columns shrink for it, and then go from the left. */
static void choose_widths(const struct browser *browser, struct grid *columns)
{
	const struct query *query = browser->live_profile->query;
	size_t count = query->keys.count,
	       first = query->hierarchy ? 0 : MIN(browser->shift, count - 1);
	size_t function = query_function_key(query),
	       main = function < count && function >= first ? function : count - 1;
	unsigned room = room_for_keys(browser, columns), others = (unsigned)(count - 1 - first);
	unsigned main_width = MIN(browser->rows.widths[main], MAX(room / 2, LEAST_MAIN_COLUMN));
	unsigned spare = room - MIN(room, main_width + GAP);

	columns->skip = (browser->shift - (unsigned)first) * SHIFT_COLUMNS;
	columns->last_key = main;
	for (size_t key = count; key-- > first;) {
		if (key == main)
			continue;

		unsigned fair = MAX(spare / MAX(others, 1), LEAST_COLUMN + GAP),
			 width = MIN(browser->rows.widths[key] + GAP, fair);
		others--;
		columns->lacks_room |= width > spare && key > main;
		if (width > spare)
			continue;
		spare -= width;
		columns->widths[key] = width - GAP;
		columns->last_key = MAX(columns->last_key, key);
	}
	columns->widths[main] = MIN(browser->rows.widths[main], main_width + spare);
}

static void put_column(struct browser *browser, const struct grid *columns, size_t key,
		       const char *text, struct screen_style style)
{
	struct screen *screen = &browser->screen;

	screen_pad(screen, style, screen->x + GAP);

	unsigned end = screen->x + columns->widths[key];
	if (browser->live_profile->query->keys.of[key].right_aligned)
		screen_pad(screen, style, end - MIN(end, screen_width_of(screen, text)));
	screen->skip = key == columns->last_key ? columns->skip : 0;
	screen_text_until(screen, style, text, key == columns->last_key ? screen->width : end);
	screen_pad(screen, style, end);
}

static void draw_titles(struct browser *browser, const struct grid *columns)
{
	const struct query *query = browser->live_profile->query;
	struct buffer *out = browser_scratch(browser);
	struct grid unshifted = *columns;

	buffer_char(out, ' ');
	for (enum report_figure figure = 0; figure < FIGURES; figure++)
		if (columns->shows[figure])
			buffer_printf(out, "%*s",
				      (int)(figure_width(figure) *
					    (columns->end_member - columns->first_member)),
				      title_of(query, figure));
	for (size_t key = 0; key < query->keys.count && query->hierarchy; key++)
		buffer_printf(out, "%s%s", key ? " / " : "  ",
			      query->keys.of[key].header + strspn(query->keys.of[key].header, " "));
	browser_put(browser, STYLE(BOLD));
	unshifted.skip = 0;
	for (size_t key = 0; key < query->keys.count && !query->hierarchy; key++)
		if (columns->widths[key])
			put_column(browser, &unshifted, key, query->keys.of[key].header,
				   STYLE(BOLD));
	screen_end_line(&browser->screen, STYLE(PLAIN));
}

static void put_weight(struct browser *browser, enum weight_form form, struct weight weight,
		       uint64_t whole, unsigned width, struct screen_style style)
{
	if (form == SHOW_PERCENT && !style.reverse)
		style.color = color_of_percent(percent_of(weight.period, whole));
	add_weight_text(browser_scratch(browser), form, weight, whole, width, false);
	browser_put(browser, style);
}

static void put_figures(struct browser *browser, const struct grid *columns,
			const struct report_row *row, struct screen_style style)
{
	for (enum report_figure figure = 0; figure < COUNT_OF(columns->shows); figure++)
		for (uint32_t i = columns->first_member;
		     columns->shows[figure] && i < columns->end_member; i++)
			put_weight(browser, report_figures[figure].form,
				   report_figure_of(browser_report(browser), browser_table(browser),
						    row, figure, i),
				   browser->wholes.items[i].period, figure_width(figure), style);
}

static void put_row(struct browser *browser, const struct grid *columns,
		    const struct report_row *row, struct screen_style style)
{
	const struct report *report = browser_report(browser);
	struct screen *screen = &browser->screen;

	screen_text(screen, style, (char[]){ rows_mark(browser, row), 0 });
	put_figures(browser, columns, row, style);
	if (report->query->hierarchy) {
		screen_pad(screen, style, screen->x + GAP + row->level * INDENT);
		screen->skip = columns->skip;
		screen_text(screen, style, key_text(browser, row, row->level));
		return;
	}
	for (size_t key = 0; key < report->query->keys.count; key++)
		if (columns->widths[key])
			put_column(browser, columns, key, key_text(browser, row, key), style);
}

static void put_branch(struct browser *browser, const struct branch_line *line,
		       struct screen_style style)
{
	bool of_parent = browser->live_profile->query->graph.form == GRAPH_RELATIVE;
	struct buffer *out = browser_scratch(browser);

	browser->screen.skip = browser->shift * SHIFT_COLUMNS;
	buffer_repeat(out, ' ', (size_t)(line->depth + 2) * INDENT);
	buffer_add(out, (char[]){ line->mark, ' ' }, 2);
	browser_put(browser, style);
	if (line->kind == BRANCH_FRAME || line->kind == BRANCH_REST) {
		put_weight(browser, browser->setup.style->graph_value, line->total,
			   of_parent ? line->parent_period : browser_whole(browser).period, 0,
			   style);
		screen_text(&browser->screen, style, " ");
	}
	out = browser_scratch(browser);
	if (line->kind <= BRANCH_CALLEES) {
		buffer_text(out, line->kind == BRANCH_CALLEES ? "callees"
				 : line->mark == ' '	      ? "no callers"
							      : "callers");
		style.color = style.reverse ? COLOR_PLAIN : COLOR_CYAN;
	} else if (line->kind == BRANCH_REST) {
		buffer_printf(out, "(%" PRIu32 " more)", line->label);
	} else {
		const struct cell *label = report_label(browser_report(browser), line->label);

		add_graph_label(out, label);
		if (browser->shows_dsos && *label->dso)
			buffer_printf(out, "  %s", label->dso);
	}
	browser_put(browser, style);
}

/* Keeps the cursor at its height, unless that would leave the end of the screen empty. */
static MUST_USE struct error *find_top(struct browser *browser, size_t height,
				       struct browser_spot *top)
{
	struct table_view *view = &browser->rows;
	struct browser_spot end = view->cursor;
	size_t above = MIN(view->cursor_y, height - 1), below;

	TRY(rows_step(browser, &end, (ptrdiff_t)(height - 1 - above), &below));
	*top = view->cursor;
	return rows_step(browser, top, -(ptrdiff_t)(height - 1 - below), &view->cursor_y);
}

struct error *table_draw(struct browser *browser)
{
	struct table_view *view = &browser->rows;
	size_t height = browser->body_height, moved = 1;
	struct grid columns;
	struct browser_spot spot;

	choose_figures(browser, &columns);
	choose_widths(browser, &columns);
	if (!view->hides_titles && height > 1) {
		draw_titles(browser, &columns);
		height--;
	}
	browser->screen.has_cut |= columns.lacks_room;
	if (!view->rows.count) {
		screen_line(&browser->screen, STYLE(DIM),
			    browser_table(browser)->rows.count ? "No row passes the filters."
							       : "No samples.");
		return NULL;
	}
	TRY(find_top(browser, height, &spot));
	for (size_t y = 0; y < height && moved; y++) {
		const struct listed_row *listed = &view->rows.items[spot.row];
		struct screen_style style = { .reverse = y == view->cursor_y };

		if (spot.line)
			put_branch(browser, &listed->branches.items[spot.line - 1], style);
		else
			put_row(browser, &columns, listed->row, style);
		screen_end_line(&browser->screen, style);
		TRY(rows_step(browser, &spot, 1, &moved));
	}
	return NULL;
}
