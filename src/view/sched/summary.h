/* The summary of `sched timehist`. It keeps no state, so any thread may call it. */
#pragma once

#include "analysis/sched/history.h"
#include "view/format/json.h"

/* Of a finished history. With `json`, which may be NULL, it adds members to the open object. */
MUST_USE struct error *view_sched_summary(const struct sched_history *history, struct json *json,
					  struct buffer *out);
