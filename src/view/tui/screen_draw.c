/* Text and styles to the bytes that draw them. */
#include <wchar.h>

#include "base/hash.h"
#include "base/printable.h"
#include "view/tui/screen.h"

enum { ESCAPED_WIDTH = sizeof("\\xNN") - 1 };

/* One character, or one byte that is shown as \xNN. */
struct glyph {
	size_t length;
	unsigned width;
	bool escaped;
};

static struct glyph glyph_at(const struct screen *screen, const char *text)
{
	enum { LONGEST_CHARACTER = 4 };

	if (*text >= ' ' && *text <= '~')
		return (struct glyph){ .length = 1, .width = 1 };

	size_t length = screen->utf8 ? text_utf8_length(text, strnlen(text, LONGEST_CHARACTER)) : 0;
	wchar_t code = 0;
	int width = -1;
	if (length > 1) {
		locale_t former = uselocale(screen->utf8);

		if (mbrtowc(&code, text, length, &(mbstate_t){ 0 }) == length &&
		    !is_control((uint32_t)code))
			width = wcwidth(code);
		uselocale(former);
	}
	return width < 0 ? (struct glyph){ .length = 1, .width = ESCAPED_WIDTH, .escaped = true }
			 : (struct glyph){ .length = length, .width = (unsigned)width };
}

unsigned screen_width_of(struct screen *screen, const char *text)
{
	unsigned width = 0;

	for (struct glyph glyph; *text && width <= UINT16_MAX; text += glyph.length) {
		glyph = glyph_at(screen, text);
		width += glyph.width;
	}
	return width;
}

size_t screen_fitting_bytes(struct screen *screen, const char *text, unsigned columns)
{
	size_t length = 0;

	while (text[length]) {
		struct glyph glyph = glyph_at(screen, text + length);

		if (glyph.width > columns)
			break;
		columns -= glyph.width;
		length += glyph.length;
	}
	return length;
}

static void set_style(struct screen *screen, struct screen_style style)
{
	if (!screen->colored && style.color > COLOR_DIM)
		style.color = COLOR_PLAIN;
	if (style.color == screen->style.color && style.reverse == screen->style.reverse)
		return;
	buffer_text(&screen->out, style.reverse ? "\033[0;7m" : "\033[m");
	color_begin(&screen->out, true, style.color);
	screen->style = style;
}

void screen_pad(struct screen *screen, struct screen_style style, unsigned column)
{
	column = MIN(column, screen->width);
	if (column <= screen->x)
		return;
	set_style(screen, style);
	buffer_repeat(&screen->out, ' ', column - screen->x);
	screen->x = column;
}

void screen_text_until(struct screen *screen, struct screen_style style, const char *text,
		       unsigned end)
{
	for (struct glyph glyph; *text && screen->skip; text += glyph.length) {
		glyph = glyph_at(screen, text);
		screen->skip -= MIN(screen->skip, glyph.width);
	}
	end = MIN(end, screen->width);
	screen->has_cut |= screen->x >= end && *text;
	if (screen->x >= end || !*text)
		return;

	size_t length = screen_fitting_bytes(screen, text, end - screen->x);
	bool cut = text[length];
	if (cut)
		length = screen_fitting_bytes(screen, text, end - screen->x - 1);
	set_style(screen, style);
	for (const char *at = text; at < text + length;) {
		struct glyph glyph = glyph_at(screen, at);

		if (glyph.escaped)
			buffer_printf(&screen->out, "\\x%02x", (unsigned char)*at);
		else
			buffer_add(&screen->out, at, glyph.length);
		screen->x += glyph.width;
		at += glyph.length;
	}
	if (!cut)
		return;
	buffer_text(&screen->out, screen->utf8 ? "\u2026" : "~");
	screen->has_cut = true;
	screen->x++;
	screen_pad(screen, style, end);
}

static void begin_line(struct screen *screen)
{
	screen->line_start = screen->out.size;
	screen->x = screen->skip = 0;
	screen->style = STYLE(PLAIN);
	buffer_printf(&screen->out, "\033[%uH", screen->y + 1);
}

void screen_forget(struct screen *screen)
{
	screen->lines.count = 0;
}

void screen_begin(struct screen *screen)
{
	screen->out.size = 0;
	screen->y = 0;
	begin_line(screen);
}

/* Whether the terminal shows the line already. */
static bool remember_line(struct screen *screen)
{
	assert(screen->out.data);

	uint64_t hash = hash_bytes(screen->out.data + screen->line_start,
				   screen->out.size - screen->line_start);

	if (screen->y >= screen->lines.count) {
		screen->out.failed |= !vec_push(&screen->lines, hash);
		return false;
	}

	bool same = screen->lines.items[screen->y] == hash;
	screen->lines.items[screen->y] = hash;
	return same;
}

void screen_end_line(struct screen *screen, struct screen_style style)
{
	if (style.reverse)
		screen_pad(screen, style, screen->width);
	set_style(screen, STYLE(PLAIN));
	/* On a full line, the cursor still stands on the last character. */
	if (screen->x < screen->width)
		buffer_text(&screen->out, "\033[K");
	if (screen->y >= screen->height || screen->out.failed || remember_line(screen))
		screen->out.size = screen->line_start;
	screen->y++;
	begin_line(screen);
}

struct error *screen_show(struct screen *screen)
{
	screen->out.size = screen->line_start;
	return buffer_write(&screen->out, STDOUT_FILENO, "the terminal");
}
