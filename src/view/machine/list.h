/* These list events and metrics. They keep no state, so any thread may call them. */
#pragma once

#include "count/inventory.h"

struct list_style {
	bool descriptions, long_descriptions, encodings, colored;
};

void list_text(const struct inventory *inventory, struct list_style style, struct buffer *out);
/* With perf's keys, and "Available" where an event was tried. */
void list_json(const struct inventory *inventory, struct buffer *out);
/* The names that can be used here, on one line. */
void list_names(const struct inventory *inventory, struct buffer *out);
