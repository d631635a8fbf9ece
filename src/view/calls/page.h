/* Private to this folder: what its documents share. A page must not move, and is for one thread. */
#pragma once

#include "view/calls/calls.h"
#include "view/format/table.h"

struct calls_page {
	const struct calls_view *view;
	struct buffer out;
	struct json json;
};

DEFINE_RELEASE(calls_page, buffer, out)

/* Begins the JSON document, or prints the notes. */
void calls_page_begin(struct calls_page *page, const struct calls_view *view);
/* A table of these columns. For separated values it makes them plain numbers, with JSON's names. */
struct table calls_page_table(struct calls_page *page, struct table_column *columns, size_t count,
			      const void *context);
MUST_USE struct error *calls_page_end(struct calls_page *page, int fd);

static inline bool calls_page_is_aligned(const struct calls_page *page)
{
	return !page->view->json && !page->view->separator;
}

/* Whether it has lines for people, which begin with '#'. */
static inline bool calls_page_has_comments(const struct calls_page *page)
{
	return calls_page_is_aligned(page) && !page->view->quiet;
}
