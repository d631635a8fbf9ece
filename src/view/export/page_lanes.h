/*
 * The lanes as the page holds them, which page/lane_data.js reads. These only read the lanes and
 * append to their output, on any thread.
 */
#pragma once

#include "analysis/export/lanes.h"
#include "view/format/json.h"

/* Sums up what is too much for a page. */
void page_lanes_fit(struct lanes *lanes);
/* The member "lanes". The page's times count from `origin`. */
void page_lanes_add_facts(const struct lanes *lanes, uint64_t origin, struct json *json);
/* The last of the page's numbers, since it reads the samples only when it needs them. */
void page_lanes_add_numbers(const struct lanes *lanes, struct buffer *out);
