#include "view/calls/page.h"

#include "view/report/text.h"

enum { FORMAT_VERSION = 1, DEPTH_OF_ROWS = 4 };

void calls_page_begin(struct calls_page *page, const struct calls_view *view)
{
	page->view = view;
	page->json = (struct json){ .out = &page->out,
				    .open_depth = view->lists_each ? 2 : DEPTH_OF_ROWS };
	if (calls_page_has_comments(page))
		view_notes(view->notes, &page->out);
	if (!view->json)
		return;
	json_object(&page->json, NULL);
	json_unsigned(&page->json, "version", FORMAT_VERSION);
}

struct table calls_page_table(struct calls_page *page, struct table_column *columns, size_t count,
			      const void *context)
{
	for (size_t i = 0; i < count && page->view->separator; i++) {
		columns[i].title = columns[i].name;
		columns[i].spell = NULL;
		columns[i].missing = "";
	}
	return (struct table){ .out = &page->out,
			       .json = page->view->json ? &page->json : NULL,
			       .separator = page->view->separator,
			       .columns = columns,
			       .column_count = count,
			       .context = context,
			       .title_margin = page->view->separator ? "" : "# ",
			       .margin = "  ",
			       .gap = "  ",
			       .untitled = page->view->quiet };
}

struct error *calls_page_end(struct calls_page *page, int fd)
{
	if (page->view->json) {
		json_notes(&page->json, page->view->notes);
		json_end_object(&page->json);
	}
	return buffer_write(&page->out, fd, "the report");
}
