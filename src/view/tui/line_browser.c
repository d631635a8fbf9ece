#include "view/tui/line_browser.h"

#include "view/tui/screen.h"

enum { SIDE_STEP = 24, BARS = 2 };

enum line_page_kind { PAGE_LINES, PAGE_ROWS, PAGE_TOTALS, PAGE_KINDS };

/* Text whose first lines are titles, which stay in view. */
struct line_page {
	struct buffer text;
	VEC(const char *) lines;
	size_t titles;
	size_t top, cursor; /* these count from the first line after the titles */
	unsigned shift, width;
};

struct line_browser {
	const struct shared_lines *lines;
	struct c2c_style style;
	struct screen screen;
	struct line_page pages[PAGE_KINDS];
	enum line_page_kind shown;
};

static void line_browser_release(struct line_browser *browser)
{
	screen_release(&browser->screen);
	for (struct line_page *page = browser->pages; page < browser->pages + PAGE_KINDS; page++) {
		buffer_release(&page->text);
		vec_release(&page->lines);
	}
}

static MUST_USE struct error *show_page(struct line_browser *browser, enum line_page_kind kind)
{
	struct line_page *page = &browser->pages[kind];

	browser->shown = kind;
	page->text.size = page->lines.count = page->width = 0;
	page->titles = kind == PAGE_TOTALS ? 0 : C2C_TITLE_LINES;
	if (kind == PAGE_LINES)
		c2c_add_line_table(browser->lines, &page->text);
	else if (kind == PAGE_ROWS)
		c2c_add_rows(browser->lines, &browser->style, browser->pages[PAGE_LINES].cursor, 1,
			     &page->text);
	else
		c2c_add_totals(browser->lines, &page->text);
	buffer_char(&page->text, '\0');
	TRY_ALLOC(!page->text.failed);
	for (char *rest = page->text.data; rest && *rest;) {
		const char *line = strsep(&rest, "\n");

		TRY_ALLOC(vec_push(&page->lines, line));
		page->width = MAX(page->width, screen_width_of(&browser->screen, line));
	}
	return NULL;
}

static size_t room_of(const struct line_browser *browser, const struct line_page *page)
{
	size_t taken = BARS + page->titles;

	return browser->screen.height > taken ? browser->screen.height - taken : 1;
}

static void draw_line(struct screen *screen, const struct line_page *page, size_t number,
		      struct screen_style style)
{
	screen->skip = page->shift;
	screen_line(screen, style, number < page->lines.count ? page->lines.items[number] : "");
	screen->skip = 0;
}

static MUST_USE struct error *draw(struct line_browser *browser)
{
	static const char *const keys[] = {
		"Enter: the line's rows  t: totals  Left, Right: more columns  q: quit",
		"n: detail of nodes  s: whole symbols  Left, Right: more columns  q: back",
		"q: back",
	};
	const struct screen_style bar = { .reverse = true };
	struct screen *screen = &browser->screen;
	struct line_page *page = &browser->pages[browser->shown];
	size_t room = room_of(browser, page);
	SCOPED(buffer) title = { 0 };

	page->top = MIN(page->top, page->cursor);
	if (page->cursor >= page->top + room)
		page->top = page->cursor - room + 1;
	buffer_printf(&title, "Shared cache lines: %zu, by %s", browser->lines->shown.count,
		      c2c_order_name(browser->lines->query));
	screen_begin(screen);
	screen_line(screen, bar, buffer_as_text(&title));
	for (size_t i = 0; i < page->titles; i++)
		draw_line(screen, page, i, STYLE(BOLD));
	for (size_t i = page->top; i < page->top + room; i++)
		draw_line(screen, page, page->titles + i,
			  (struct screen_style){ .reverse = i == page->cursor });
	screen_line(screen, bar, keys[browser->shown]);
	return screen_show(screen);
}

static void move(struct line_browser *browser, int key)
{
	struct line_page *page = &browser->pages[browser->shown];
	size_t count = page->lines.count - MIN(page->lines.count, page->titles);
	size_t last = count - MIN(count, 1), room = room_of(browser, page);

	if (key == KEY_UP || key == 'k' || key == KEY_PAGE_UP)
		page->cursor -= MIN(page->cursor, key == KEY_PAGE_UP ? room : 1);
	else if (key == KEY_DOWN || key == 'j' || key == KEY_PAGE_DOWN)
		page->cursor = MIN(last, page->cursor + (key == KEY_PAGE_DOWN ? room : 1));
	else if (key == KEY_HOME || key == KEY_END)
		page->cursor = key == KEY_END ? last : 0;
	else if (key == KEY_LEFT)
		page->shift -= MIN(page->shift, SIDE_STEP);
	else if (key == KEY_RIGHT && page->shift + browser->screen.width < page->width)
		page->shift += SIDE_STEP;
}

static MUST_USE struct error *obey(struct line_browser *browser, int key)
{
	struct c2c_style *style = &browser->style;

	if (key == 'q' || key == KEY_ESCAPE || key == KEY_BACKSPACE)
		browser->shown = PAGE_LINES;
	if (key == 't')
		return show_page(browser, PAGE_TOTALS);
	if ((key == KEY_ENTER || key == 'd') && browser->shown == PAGE_LINES &&
	    browser->lines->shown.count) {
		browser->pages[PAGE_ROWS].cursor = 0;
		return show_page(browser, PAGE_ROWS);
	}
	if ((key == 'n' || key == 's') && browser->shown == PAGE_ROWS) {
		style->nodes = (style->nodes + (key == 'n')) % NODE_DETAILS;
		style->full_symbols ^= key == 's';
		return show_page(browser, PAGE_ROWS);
	}
	move(browser, key);
	return NULL;
}

struct error *line_browser_run(const struct shared_lines *lines, struct c2c_style style)
{
	SCOPED(line_browser) browser = { .lines = lines, .style = style };

	TRY(screen_open(&browser.screen, false, true));
	TRY(show_page(&browser, PAGE_LINES));
	if (!lines->shown.count)
		TRY(show_page(&browser, PAGE_TOTALS));
	for (;;) {
		TRY(draw(&browser));

		int key = screen_next_key(&browser.screen, UINT64_MAX);
		if (key == KEY_INTERRUPT || (key == 'q' && browser.shown == PAGE_LINES))
			return NULL;
		TRY(obey(&browser, key));
	}
}
