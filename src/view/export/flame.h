/* Flame graphs. The set has DETAIL_FUNCTIONS, or DETAIL_LASTING_NAMES if two are compared. */
#pragma once

#include "view/export/model.h"

/* An interactive page that needs no other file. */
struct error *flame_page(const struct exhibit *exhibit, bool inverted, struct buffer *out);
/* A picture of one event, or of the change in one. */
struct error *flame_svg(const struct exhibit *exhibit, bool inverted, struct buffer *out);
