/*
 * What the members of a vendor's JSON object mean: turns one object into an event, a metric or
 * both, in a draft of the index. It keeps no state, and runs on the draft's thread.
 */
#pragma once

#include "tables/index_writer.h"
#include "tables/json_file.h"

struct vendor_object {
	const struct json_record *own;
	const struct json_record *standard; /* Arm's general entry, which `own` amends; or NULL */
	const char *topic;
	bool is_x86;
};

/* An object that names neither an event nor a metric adds nothing. */
MUST_USE struct error *convert_object(const struct vendor_object *object,
				      struct tables_draft *draft);
