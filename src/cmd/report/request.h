/* The options of `report`. */
#pragma once

#include "analysis/live/live_profile.h"
#include "analysis/report/plan.h"
#include "cmd/common/input.h"
#include "view/report/style.h"

/* For options without a value, into an enum choice. */
MUST_USE struct error *choose_yes(void *choice, const char *value);
MUST_USE struct error *choose_no(void *choice, const char *value);

struct report_request {
	struct pipeline_options input;
	struct report_style style;
	struct query_request query;
	struct annotator annotator; /* for the browser */
	bool opens_code; /* the browser starts in the code of a function */
	const char *first_function; /* NULL for the hottest */
	const char *text_option; /* another command's option that rules the browser out */
	enum color_choice color;

	bool stdio, tui, json, header, header_only, extended_header, stats, dump;
};

extern const struct option report_request_options[];
extern const char report_not_built[];

struct report_request report_request_default(void);
/* Options' `parse` functions, for a report_request and for fields of it. */
MUST_USE struct error *report_parse_graph(void *settings, const char *list);
MUST_USE struct error *report_parse_limit(void *settings, const char *text);
MUST_USE struct error *report_parse_percentage(void *relative, const char *text);
MUST_USE struct error *report_parse_separator(void *separator, const char *text);
struct text_option {
	bool given;
	const char *name;
};

/* The name of the first that is given, or NULL. */
const char *first_given(const struct text_option *options, size_t count);
/* Completes the style too. */
MUST_USE struct error *report_request_choose_view(struct report_request *request,
						  const struct terminal *terminal, bool *browses);
/* Shows a whole recording's live profile until the user quits. Of an empty one, only the notes
 * tell. */
MUST_USE struct error *report_browse(struct report_request *request,
				     const struct live_profile *live_profile,
				     struct invocation *invocation);
/* All of the command, after its options have been parsed. */
MUST_USE struct error *report_request_run(struct report_request *request,
					  struct invocation *invocation);

static inline void report_request_release(struct report_request *request)
{
	pipeline_options_release(&request->input);
	annotator_release(&request->annotator);
}
