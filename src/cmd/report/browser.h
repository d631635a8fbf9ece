/*
 * When `report`, `annotate` and `top` open the browser, and how a recording gets there. The
 * functions keep nothing after they return, and are for the main thread.
 */
#pragma once

#include "cmd/report/profile.h"

/* An option that only plain text can obey. */
struct text_option {
	bool given;
	const char *name;
};

/* The name of the first that is given, or NULL. */
const char *first_given(const struct text_option *options, size_t count);
/* Completes the style too. `text_option` is one of the command's own that was given, or NULL. */
MUST_USE struct error *profile_choose_view(struct profile_request *request, const char *text_option,
					   const struct terminal *terminal, bool *browses);

struct browse_request {
	bool opens_code; /* start in the code of a function, and not in the table */
	const char *function; /* that one; NULL for the hottest */
	bool extended_header;
};

/* Reads a whole recording, and shows it until the user quits. An empty one gives only notes. */
MUST_USE struct error *profile_browse(struct profile_request *request, struct browse_request browse,
				      struct invocation *invocation);
