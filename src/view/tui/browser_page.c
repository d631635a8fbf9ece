/* Pages of text, menus, and the prompt. */
#include <stdio.h>

#include "base/text.h"
#include "view/tui/browser_state.h"

static const char table_help[] = "Table\n"
				 "  Up Down PgUp PgDn Space Home End   move\n"
				 "  Left Right   scroll sideways\n"
				 "  Enter +      expand or collapse: callers and callees\n"
				 "  e c          the same with all that is hot below; collapse\n"
				 "  E C          expand and collapse all rows\n"
				 "  o            order by Children or by Self\n"
				 "  V H          libraries in call trees; column titles\n";

static const char flame_help[] = "Flame graph\n"
				 "  Up Down      go to the caller; to the heaviest callee\n"
				 "  Left Right   go to a neighbour\n"
				 "  Enter Esc    give this frame the whole width; undo that\n";

static const char common_help[] =
	"Table and flame graph\n"
	"  g            switch between the two\n"
	"  a            annotate this function\n"
	"  /            search for functions\n"
	"  t d k        zoom to a thread, to this library, to the kernel\n"
	"  Esc          end the search or a zoom\n"
	"  F            shares of the zoomed part, or of all\n"
	"  L            leave out what is below a share\n"
	"  Tab S-Tab    next and previous event\n"
	"  0-9          choose an event of a group\n"
	"  n i m        overview and notes; header; menu\n"
	"  q Ctrl-C     quit\n";

static const char live_help[] =
	"  z            start from zero at each refresh, or let old samples fade\n"
	"  f            freeze the view, or go on\n";

static const char code_help[] = "Annotated function\n"
				"  Tab S-Tab H  next colder, next hotter, and hottest instruction\n"
				"  1-9          go to the hottest place, the second, and so on\n"
				"  Enter        follow a jump\n"
				"  s            show or hide the source\n"
				"  t            shares, periods or samples\n"
				"  p            shares of this function, or of all\n"
				"  / n          search; search on\n"
				"  N            notes\n"
				"  q Esc Left   go back\n";

struct buffer *page_open(struct browser *browser, const char *title)
{
	struct page_view *page = &browser->page;

	page->title = title;
	page->text.size = page->items.count = 0;
	page->scroller = (struct scroller){ 0 };
	return &page->text;
}

void page_open_help(struct browser *browser)
{
	struct buffer *out = page_open(browser, "Keys");

	if (browser->code.open)
		buffer_text(out, code_help);
	else
		buffer_printf(out, "%s%s%s", browser->shows_flame ? flame_help : table_help,
			      common_help, browser->setup.live ? live_help : "");
}

static void add_notes(struct buffer *out, const struct notes *notes)
{
	vec_for_each(note, &notes->texts)
		buffer_printf(out, "\nNote: %s\n", *note);
}

void page_open_notes(struct browser *browser)
{
	struct buffer *out = page_open(browser, "Overview and notes");

	buffer_text(out, buffer_as_text(browser->setup.overview));
	add_notes(out, &browser->notes);
	add_notes(out, browser->setup.notes);
}

struct menu_item *page_add_item(struct browser *browser, int key, const char *format, ...)
{
	AUTO_FREE char *text = TEXT_FROM_ARGUMENTS(format);
	struct menu_item *item = text ? vec_add(&browser->page.items) : NULL;

	if (item) {
		snprintf(item->text, sizeof(item->text), " %s", text);
		item->key = key;
	}
	return item;
}

/* Puts the next line of the screen in browser->text, and returns what follows it. */
static const char *wrap_line(struct browser *browser, const char *text)
{
	size_t length = strcspn(text, "\n"),
	       fitting = screen_fitting_bytes(&browser->screen, text, browser->screen.width);

	if (fitting < length) {
		const char *space = memrchr(text, ' ', fitting + 1);

		length = space && space > text ? (size_t)(space - text) : MAX(fitting, 1);
	}
	buffer_add(browser_scratch(browser), text, length);
	return text + length + (text[length] == '\n' || text[length] == ' ');
}

/* Text has no cursor: the scroller's stands for the first line in sight. */
static void draw_text(struct browser *browser, size_t height)
{
	struct page_view *page = &browser->page;
	const char *text = buffer_as_text(&page->text);
	size_t count = 0;

	for (const char *at = text; *at; at = wrap_line(browser, at))
		count++;
	page->scroller.cursor = MIN(page->scroller.cursor, count - MIN(count, height));
	for (size_t line = 0; line < MIN(count, page->scroller.cursor + height); line++) {
		text = wrap_line(browser, text);
		if (line >= page->scroller.cursor)
			browser_put_line(browser, STYLE(PLAIN));
	}
	if (*text)
		browser_say(browser, "Space or Down for more  Esc back");
}

struct error *page_draw(struct browser *browser)
{
	struct page_view *page = &browser->page;
	size_t height = browser->body_height - 1;

	screen_line(&browser->screen, STYLE(BOLD), page->title);
	if (!page->items.count) {
		draw_text(browser, height);
		return page->text.failed ? error_no_memory() : NULL;
	}
	scroller_move(&page->scroller, 0, page->items.count, height);
	for (size_t i = page->scroller.top; i < MIN(page->items.count, page->scroller.top + height);
	     i++) {
		struct screen_style style = { .reverse = i == page->scroller.cursor };

		screen_line(&browser->screen, style, page->items.items[i].text);
	}
	return NULL;
}

static MUST_USE struct error *choose(struct browser *browser, const struct menu_item *item)
{
	browser->page.title = NULL;
	if (item->key)
		return browser_obey(browser, item->key);
	browser->zoom = item->zoom;
	return browser_reload(browser);
}

struct error *page_obey(struct browser *browser, int key)
{
	struct page_view *page = &browser->page;

	if (key == KEY_ENTER && page->items.count)
		return choose(browser, &page->items.items[page->scroller.cursor]);
	vec_for_each(item, &page->items)
		if (key && item->key == key)
			return choose(browser, item);
	if (key == 'q' || key == KEY_ESCAPE || key == KEY_LEFT || key == KEY_ENTER)
		page->title = NULL;
	else
		scroller_move(&page->scroller, key_motion(key, browser->body_height - 1),
			      page->items.count ?: INT32_MAX, browser->body_height - 1);
	return NULL;
}

static void erase_character(char *text)
{
	size_t length = strlen(text);

	while (length && (text[--length] & 0xc0) == 0x80)
		continue;
	text[length] = '\0';
}

struct error *prompt_obey(struct browser *browser, int key)
{
	enum { ERASE_LINE = 'U' & 0x1f };
	struct browser_prompt *prompt = &browser->prompt;
	size_t length = strlen(prompt->text);

	if (key == KEY_ENTER || key == KEY_ESCAPE)
		prompt->label = NULL;
	if (key == KEY_ESCAPE || key == ERASE_LINE)
		*prompt->text = '\0';
	else if (key == KEY_BACKSPACE)
		erase_character(prompt->text);
	else if (key >= ' ' && key < KEY_ESCAPE && length + 1 < sizeof(prompt->text))
		memcpy(prompt->text + length, (char[]){ (char)key, 0 }, 2);
	return prompt->as_typed || key == KEY_ENTER ? prompt->take(browser, prompt->text) : NULL;
}
