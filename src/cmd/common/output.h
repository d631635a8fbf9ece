/* Options on what is printed, for the commands that show tables or samples. All is constant. */
#pragma once

#include "cmd/cli/options.h"

/* Into a bool, a bool that is true for "relative", and a text. */
#define JSON_OPTION(S, field) FLAG(0, "json", S, field, "one JSON document")
#define PERCENTAGE_OPTION(S, field)                       \
	ENUM(0, "percentage", S, field, percentage_bases, \
	     "shares of what the filters select, or of all (the default)")
#define SEPARATOR_OPTION(S, field) \
	CALL('t', "field-separator", "TEXT", S, field, parse_separator, "part the columns by TEXT")

extern const struct option_word percentage_bases[];
MUST_USE struct error *parse_separator(void *separator, const char *text);

/* Whether to print what a recording says about itself. */
struct header_request {
	bool first, only, extended;
};

extern const struct option header_options[];
