/* Which fields `script` prints: the defaults, what -F makes of them, and what an event can give. */
#pragma once

#include "abi/attr.h"
#include "base/error.h"

enum {
	FIELD_COMM = 1 << 0,
	FIELD_PID = 1 << 1,
	FIELD_TID = 1 << 2,
	FIELD_CPU = 1 << 3,
	FIELD_MISC = 1 << 4,
	FIELD_TOD = 1 << 5,
	FIELD_TIME = 1 << 6,
	FIELD_PERIOD = 1 << 7,
	FIELD_EVENT = 1 << 8,
	FIELD_TRACE = 1 << 9,
	FIELD_ADDR = 1 << 10,
	FIELD_DATA_SRC = 1 << 11,
	FIELD_WEIGHT = 1 << 12,
	FIELD_INS_LAT = 1 << 13,
	FIELD_RETIRE_LAT = 1 << 14,
	FIELD_CGROUP = 1 << 15,
	FIELD_IP = 1 << 16,
	FIELD_SYM = 1 << 17,
	FIELD_SYMOFF = 1 << 18,
	FIELD_DSO = 1 << 19,
	FIELD_DSOFF = 1 << 20,
	FIELD_SRCLINE = 1 << 21,
	FIELD_IREGS = 1 << 22,
	FIELD_UREGS = 1 << 23,
	FIELD_BRSTACK = 1 << 24,
	FIELD_BRSTACKSYM = 1 << 25,
	FIELD_BRSTACKOFF = 1 << 26,
	FIELD_PHYS_ADDR = 1 << 27,
	FIELD_DATA_PAGE_SIZE = 1 << 28,
	FIELD_CODE_PAGE_SIZE = 1 << 29,

	FIELDS_OF_BRANCHES = FIELD_BRSTACK | FIELD_BRSTACKSYM | FIELD_BRSTACKOFF,
};

/* One choice per event type up to breakpoints, and one for all the others. */
enum { FIELD_CHOICES = EVENT_TYPE_BREAKPOINT + 2 };

/* Zeroed: the defaults. */
struct field_request {
	struct field_choice {
		uint32_t named, removed;
		bool changed, replaces_defaults;
	} of_type[FIELD_CHOICES];
};

/* Applies one -F option, "[TYPE:][+|-]FIELD,...", to a struct field_request. */
MUST_USE struct error *field_request_parse(void *request, const char *text);

/* What to print for one event. A field asked for by name, and not recorded, is an error. */
MUST_USE struct error *field_request_apply(const struct field_request *request,
					   const struct event_attr *attr, const char *event_name,
					   bool shows_stacks, uint32_t *fields);
