/*
 * When `report`, `annotate` and `top` open the browser, and how a recording gets there. The
 * functions keep nothing after they return, and are for the main thread.
 */
#pragma once

#include "cmd/report/profile.h"

/* Completes the style too. `text_option` names a given option that needs text, or is NULL. */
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
