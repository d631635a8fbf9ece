/*
 * Flame graphs. The set has DETAIL_FUNCTIONS, or DETAIL_STABLE_NAMES if two are compared. These
 * append to `out`, on the thread that runs the model's pipeline.
 */
#pragma once

#include "view/export/model.h"

/* With many more, a page would be slow to open. */
enum { FLAME_PAGE_FUNCTIONS = 30000, FLAME_PAGE_NODES = 1000000 };

/* An interactive page that needs no other file. */
MUST_USE struct error *flame_page(const struct export_model *model, bool inverted,
				  struct buffer *out);
/* A picture of one event, or of the change in one. */
MUST_USE struct error *flame_svg(const struct export_model *model, bool inverted,
				 struct buffer *out);
