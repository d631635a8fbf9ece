/*
 * Annotations as text and as JSON, written function by function. A page owns its buffer and borrows
 * the rest, and one thread uses it.
 */
#pragma once

#include "analysis/annotate/hot_code.h"
#include "view/format/json.h"

struct annotate_style {
	bool show_samples, show_period; /* in place of the share */
	bool of_event; /* shares are of the event's total, not of the function's */
	bool by_samples; /* and of samples, not of their periods */
	bool print_line, full_paths, show_encoding, blank_zeros, colored;
};

struct annotate_page {
	const struct annotate_style *style;
	struct annotator *annotator;
	struct buffer out;
	struct json json;
	const char *event_name;
	const struct hot_event *event;
};

/* `begin`, `end_event` and `end` may be NULL. */
struct annotate_view {
	void (*begin)(struct annotate_page *page);
	void (*begin_event)(struct annotate_page *page);
	void (*function)(struct annotate_page *page, const struct hot_function *function,
			 const struct annotation *annotation);
	void (*end_event)(struct annotate_page *page);
	void (*end)(struct annotate_page *page, const struct notes *notes);
};

extern const struct annotate_view annotate_as_text, annotate_as_json;

/* What follows the place of a source line: its text, and whether it is inlined or has changed. */
void annotate_add_source_text(struct buffer *out, const struct source_line *source);

struct annotate_outcome {
	size_t shown;
	bool hottest_shown; /* of some event */
};

/* Annotates every function of `code`, and adds the notes about what is missing. */
MUST_USE struct error *view_annotations(struct annotate_page *page,
					const struct annotate_view *view,
					const struct hot_code *code,
					const struct pipeline *pipeline, struct notes *notes,
					int fd, struct annotate_outcome *outcome);

DEFINE_RELEASE(annotate_page, buffer, out)

static inline double annotate_percent(const struct annotate_style *style, struct weight part,
				      struct weight whole)
{
	return style->by_samples ? percent_of(part.samples, whole.samples)
				 : percent_of(part.period, whole.period);
}
