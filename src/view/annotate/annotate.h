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
	bool grouped; /* the events of a group stand side by side */
	bool print_line, full_paths, show_encoding, blank_zeros, colored;
};

/* The figures of one event beside a function's code. */
struct annotate_column {
	const char *event_name;
	const struct hot_event *event;
	const struct hot_function *function; /* NULL if the event has no sample in it */
};

struct annotate_page {
	const struct annotate_style *style;
	struct annotator *annotator;
	struct buffer out;
	struct json json;
	const char *event_name;
	const struct hot_event *event;
	VEC(struct annotate_column) columns; /* for the function at hand; one, unless `grouped` */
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

/* The bytes of an instruction, padded to a column. */
void annotate_add_encoding(struct buffer *out, const struct annotated_line *line);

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

static inline void annotate_page_release(struct annotate_page *page)
{
	buffer_release(&page->out);
	vec_release(&page->columns);
}

static inline double annotate_percent(const struct annotate_style *style, struct weight part,
				      struct weight whole)
{
	return style->by_samples ? percent_of(part.samples, whole.samples)
				 : percent_of(part.period, whole.period);
}
