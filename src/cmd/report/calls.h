/* The two reports on timed calls, --calls and --vs-others. They run on the main thread. */
#pragma once

#include "cmd/report/request.h"

/* For the option's row, into an enum calls_report. */
MUST_USE struct error *parse_calls_report(void *field, const char *value);
/* `unsuited` names an option that was given and is only for a profile's text, or is NULL. */
MUST_USE struct error *calls_report_run(struct report_request *request, const char *unsuited,
					struct invocation *invocation);
