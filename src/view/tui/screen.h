/*
 * The whole terminal, drawn line by line with the ECMA-48 sequences that every terminal of today
 * knows. Only lines that have changed are sent. However the process ends, the terminal is restored.
 * A screen owns its buffers. It takes over signals, so a process has one, on one thread.
 */
#pragma once

#include <locale.h>
#include <signal.h>
#include <termios.h>

#include "base/vec.h"
#include "view/format/color.h"

struct screen_style {
	enum color color; /* shown only on a coloured screen, unless it is bold or dim */
	bool reverse;
};

#define STYLE(name) ((struct screen_style){ COLOR_##name })

enum screen_key {
	/* Lower numbers are the bytes typed. */
	KEY_ESCAPE = 256,
	KEY_ENTER,
	KEY_TAB,
	KEY_BACK_TAB,
	KEY_BACKSPACE,
	KEY_UP,
	KEY_DOWN,
	KEY_LEFT,
	KEY_RIGHT,
	KEY_PAGE_UP,
	KEY_PAGE_DOWN,
	KEY_HOME,
	KEY_END,
	KEY_F1,
	KEY_OTHER,
	/* Not keys. */
	KEY_REDRAW, /* the size has changed, or the screen was away */
	KEY_INTERRUPT, /* Ctrl-C, or the terminal has gone */
	KEY_DEADLINE,
};

/* A zeroed one is closed. */
struct screen {
	unsigned width, height;
	unsigned x, y; /* where the next text goes */
	unsigned skip; /* so many columns of the line's further text are left out */
	bool colored;
	bool has_cut; /* set whenever text does not fit; the caller clears it */

	bool open, alternate;
	struct termios former;
	sigset_t former_mask;
	int signals;
	locale_t utf8; /* NULL if the terminal is not known to take UTF-8 */
	unsigned char typed[64];
	size_t typed_count;

	struct buffer out;
	size_t line_start;
	struct screen_style style;
	VEC(uint64_t) lines; /* hashes of what the terminal shows */
};

/* Without `alternate`, it only reads keys: the caller writes to the ordinary screen. */
MUST_USE struct error *screen_open(struct screen *screen, bool colored, bool alternate);
void screen_release(struct screen *screen);
/* Waits for a key until `deadline`, which is in monotonic_now's time. */
int screen_next_key(struct screen *screen, uint64_t deadline);

/* Sends everything at the next frame, as after another program has written to the terminal. */
void screen_forget(struct screen *screen);
void screen_begin(struct screen *screen);
/* Untrusted text, which is cut with a mark if it does not end before column `end`. */
void screen_text_until(struct screen *screen, struct screen_style style, const char *text,
		       unsigned end);
void screen_pad(struct screen *screen, struct screen_style style, unsigned column);
/* Fills the line in that style, and goes to the next. Lines below the screen are dropped. */
void screen_end_line(struct screen *screen, struct screen_style style);
MUST_USE struct error *screen_show(struct screen *screen);

/* How many columns the text takes. */
unsigned screen_width_of(struct screen *screen, const char *text);
/* How many of its bytes fit in so many columns. */
size_t screen_fitting_bytes(struct screen *screen, const char *text, unsigned columns);

static inline void screen_text(struct screen *screen, struct screen_style style, const char *text)
{
	screen_text_until(screen, style, text, screen->width);
}

static inline void screen_line(struct screen *screen, struct screen_style style, const char *text)
{
	screen_text(screen, style, text);
	screen_end_line(screen, style);
}
