/*
 * What guided top-down found, as text or JSON. A view only borrows what it points to, and these
 * only append to `out`, on any thread.
 */
#pragma once

#include "analysis/report/hot_lines.h"
#include "count/topdown.h"

struct topdown_view {
	const struct topdown *topdown;
	size_t bottleneck; /* or NO_SHARE */
	struct topdown_locator locator; /* its event is NULL if nothing was sampled */
	const struct hot_lines *hot;
	bool precise; /* the samples name the very instruction */
};

void topdown_text(const struct topdown_view *view, struct buffer *out);
void topdown_json(const struct topdown_view *view, const struct notes *notes, struct buffer *out);
