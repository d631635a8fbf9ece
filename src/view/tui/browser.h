/*
 * The full-screen view of a live profile, for `report` on a terminal and for `top`. The profile
 * must outlive the browser, and may change only between calls. One thread uses both.
 */
#pragma once

#include "analysis/live/live_profile.h"
#include "view/annotate/annotate.h"
#include "view/report/style.h"

/* What the user of a live view can switch. */
struct live_switches {
	bool zero, frozen;
};

/* What these point to outlives the browser, and may change before browser_reload. */
struct browser_setup {
	const char *name;
	const struct report_style *style;
	const struct annotate_style *code_style;
	struct annotator *annotator;
	struct buffer *overview; /* whole lines */
	const struct notes *notes;
	struct live_switches *live; /* NULL for a recording */
	uint64_t most_rows; /* 0 for all */
	bool extended_header;
};

struct browser;

/* Takes over the terminal. */
MUST_USE struct error *browser_open(const struct live_profile *live_profile,
				    const struct browser_setup *setup, struct browser **out);
void browser_free(struct browser *browser);
DEFINE_AUTO(browser)

/* Draws and obeys keys until the deadline, in monotonic_now's time, or until the user quits. */
MUST_USE struct error *browser_serve(struct browser *browser, uint64_t deadline, bool *quit);
/* Opens the code of the function of this name, or with NULL of the hottest. */
MUST_USE struct error *browser_annotate(struct browser *browser, const char *name);
/* A menu is about the line under it, so the live profile should not advance meanwhile. */
bool browser_shows_menu(const struct browser *browser);
/* Call this after each live_profile_advance. */
MUST_USE struct error *browser_reload(struct browser *browser);
/* For pipeline_forget_dead. */
void browser_keep_dsos(const struct browser *browser);
