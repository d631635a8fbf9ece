/*
 * The browser's state and the functions that its files share. The browser owns all of it but its
 * live profile and what its setup points to, and one thread uses it.
 */
#pragma once

#include "base/map.h"
#include "view/format/flame_layout.h"
#include "view/tui/browser.h"
#include "view/tui/screen.h"

enum { LONGEST_INPUT = 256, SHIFT_COLUMNS = 16 };

struct scroller {
	size_t cursor, top;
};

enum branch_kind { BRANCH_CALLERS, BRANCH_CALLEES, BRANCH_FRAME, BRANCH_SOLE_FRAME, BRANCH_REST };

/* A line under an open row. Ids are made from names, so they last from one profile to the next. */
struct branch_line {
	uint64_t id;
	enum branch_kind kind;
	uint32_t label; /* for BRANCH_REST: how many frames it stands for */
	unsigned depth;
	char mark;
	struct weight total;
	uint64_t parent_period;
};

struct listed_row {
	const struct report_row *row;
	bool unfolded; /* the branches have been worked out, which waits until they are in sight */
	VEC(struct branch_line) branches;
};

/* Line 0 is the row itself. */
struct browser_spot {
	size_t row, line;
};

enum browser_fold { FOLD_CLOSED, FOLD_OPEN, FOLD_DEEP /* with all that is hot below it */ };

struct table_view {
	VEC(struct listed_row) rows;
	struct browser_spot cursor;
	size_t cursor_y; /* how many lines are shown above it */
	uint64_t row_id, line_id; /* of the cursor; 0 while it rests at the top */
	MAP(enum browser_fold) folds; /* what the user chose, by a line's id */
	bool all_open, by_self, hides_titles;
	unsigned widths[MAX_KEYS];
};

struct flame_view {
	struct call_tree tree; /* empty until it is in sight */
	struct flame_layout layout;
	size_t cursor; /* among its boxes */
	VEC(uint64_t) path; /* the ids of the cursor's frames, from the root's child on */
	size_t zoom_depth; /* the frames of the path up to here fill the width */
	size_t top;
};

struct code_view {
	struct function_hits hits;
	struct annotation annotation;
	VEC(size_t) shown; /* indices of its lines */
	struct scroller scroller;
	enum weight_form value;
	char search[LONGEST_INPUT];
	unsigned shift;
	bool open, hides_source, of_all;
};

struct menu_item {
	char text[2 * LONGEST_INPUT];
	int key; /* choosing it presses this key; or with 0, takes the zoom */
	struct thread_zoom zoom;
};

/* Text to read, or a menu. */
struct page_view {
	const char *title; /* NULL while none is open */
	struct buffer text;
	VEC(struct menu_item) items;
	struct scroller scroller;
};

struct browser_prompt {
	const char *label; /* NULL while none is open */
	char text[LONGEST_INPUT];
	MUST_USE struct error *(*take)(struct browser *browser, const char *text);
	bool as_typed; /* `take` gets every change, and nothing if the prompt is given up */
};

struct browser {
	const struct live_profile *live_profile;
	struct browser_setup setup;
	struct screen screen;
	struct profile_view profile_view;
	VEC(struct weight) wholes; /* what each event of the table has its shares of */

	size_t table;
	uint32_t member; /* the event of a group that orders the rows and fills the trees */
	struct thread_zoom zoom;
	char *dso; /* only rows in this program or library; or NULL */
	char search[LONGEST_INPUT];
	double percent_limit;
	unsigned shift; /* steps to the right */
	bool relative, shows_dsos, shows_flame, chose_table;

	struct table_view rows;
	struct flame_view flame;
	struct code_view code;
	struct page_view page;
	struct browser_prompt prompt;

	unsigned body_height;
	struct buffer text, message;
	struct notes notes; /* its own */
	bool quit, drawn, has_more_to_the_right;
};

static inline const struct report *browser_report(const struct browser *browser)
{
	return &browser->profile_view.report;
}

static inline const struct report_table *browser_table(const struct browser *browser)
{
	return &browser_report(browser)->tables.items[browser->table];
}

static inline uint32_t browser_event(const struct browser *browser)
{
	return browser_table(browser)->first_event + browser->member;
}

static inline struct weight browser_whole(const struct browser *browser)
{
	return browser->wholes.items[browser->member];
}

static inline uint64_t cell_id(uint64_t parent, const struct cell *cell)
{
	return hash_pair(hash_pair(parent, hash_bytes(cell_name(cell), strlen(cell_name(cell)))),
			 cell->number ^ hash_bytes(cell->dso, strlen(cell->dso))) |
	       1;
}

/* Empties browser->text, in which a piece of a line is put together. */
static inline struct buffer *browser_scratch(struct browser *browser)
{
	browser->text.size = 0;
	return &browser->text;
}

/* Shows that piece. */
static inline void browser_put(struct browser *browser, struct screen_style style)
{
	screen_text(&browser->screen, style, buffer_as_text(&browser->text));
}

/* The same for a piece that ends its line. A reversed style goes on to the edge. */
static inline void browser_put_line(struct browser *browser, struct screen_style style)
{
	browser_put(browser, style);
	screen_end_line(&browser->screen, style);
}

/* browser.c. After a change of what is shown, or of the thread zoom too (browser_reload). */
MUST_USE struct error *browser_refilter(struct browser *browser);
/* Shown in the last line, until the next key. */
void browser_say(struct browser *browser, const char *format, ...) PRINTF_LIKE(2, 3);
/* How many lines a key moves by; 0 if it is no such key. */
ptrdiff_t key_motion(int key, size_t page);
void scroller_move(struct scroller *scroller, ptrdiff_t motion, size_t count, size_t height);

/* browser_frame.c */
MUST_USE struct error *browser_draw(struct browser *browser);

/* browser_keys.c: the keys that the table and the flame graph share. */
MUST_USE struct error *browser_obey(struct browser *browser, int key);

/* browser_rows.c: which lines the table has, and the cursor. */
MUST_USE struct error *rows_list(struct browser *browser);
/* How many lines the row takes. */
MUST_USE struct error *rows_unfold(struct browser *browser, size_t index, size_t *lines);
/* Moves by as many lines as there are, and says how many. */
MUST_USE struct error *rows_step(struct browser *browser, struct browser_spot *spot,
				 ptrdiff_t motion, size_t *moved);
MUST_USE struct error *rows_move(struct browser *browser, ptrdiff_t motion);
/* '+', '-', or ' ' for a row with nothing below it. */
char rows_mark(const struct browser *browser, const struct report_row *row);
/* Closes what is open at the cursor, or else opens it that far. */
MUST_USE struct error *rows_toggle(struct browser *browser, enum browser_fold fold);
MUST_USE struct error *rows_fold_all(struct browser *browser, bool open);
/* What the cursor stands on. NULL if there is no row, or no such cell. */
const struct report_row *rows_selected(const struct browser *browser);
const struct cell *rows_selected_frame(const struct browser *browser);
void table_view_release(struct table_view *view);

/* browser_branches.c */
enum browser_fold fold_of(const struct table_view *view, uint64_t id, enum browser_fold otherwise);
MUST_USE struct error *branches_list(struct browser *browser, struct listed_row *row, uint64_t id,
				     enum browser_fold fold);

/* browser_table.c */
void table_measure(struct browser *browser);
MUST_USE struct error *table_draw(struct browser *browser);

/* browser_flame.c */
MUST_USE struct error *flame_view_draw(struct browser *browser);
MUST_USE struct error *flame_view_obey(struct browser *browser, int key, bool *taken);
const struct cell *flame_view_selected(const struct browser *browser);
void flame_view_release(struct flame_view *view);

/* browser_code.c */
MUST_USE struct error *code_open(struct browser *browser, const struct cell *function);
MUST_USE struct error *code_reweigh(struct browser *browser);
MUST_USE struct error *code_obey(struct browser *browser, int key);
void code_close(struct browser *browser);
/* browser_code_draw.c */
/* How many lines are left for the code, under the heading and the summary. */
size_t code_height(const struct browser *browser);
void code_draw(struct browser *browser);

/* browser_page.c. Both of the first empty the page. */
struct buffer *page_open(struct browser *browser, const char *title);
void page_open_help(struct browser *browser);
void page_open_notes(struct browser *browser);
/* NULL without memory. */
struct menu_item *page_add_item(struct browser *browser, int key, const char *format, ...)
	PRINTF_LIKE(3, 4);
MUST_USE struct error *page_draw(struct browser *browser);
MUST_USE struct error *page_obey(struct browser *browser, int key);
MUST_USE struct error *prompt_obey(struct browser *browser, int key);
