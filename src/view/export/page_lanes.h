/*
 * The lanes as the page holds them, which page/lane_data.js reads. They are made on the
 * pipeline's thread; any may write them out.
 */
#pragma once

#include "analysis/export/lanes.h"
#include "analysis/export/model.h"
#include "view/format/json.h"

/* As much of them as suits a page, which may be none. Release the zeroed *out in any case. */
MUST_USE struct error *page_lanes_make(const struct export_model *model, struct lanes *out);
/* The member "lanes". The page's times count from `origin`. */
void page_lanes_add_facts(const struct lanes *lanes, uint64_t origin, struct json *json);
/* The last of the page's numbers, since it reads the samples only when it needs them. */
void page_lanes_add_numbers(const struct lanes *lanes, struct buffer *out);
