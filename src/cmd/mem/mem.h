/* What the subcommands of `mem` and `c2c` share. It is constant, or for the main thread. */
#pragma once

#include "cmd/cli/command.h"

/* The values of --type. They are bits, and 0 if it was not given. */
enum mem_type { MEM_LOADS = 1, MEM_STORES = 2 };

extern const struct option_word mem_types[];
extern const struct command command_mem_record, command_mem_report;
extern const struct command command_c2c_record, command_c2c_report;

#define LEAST_LATENCY_OPTION(letter, S, field)                     \
	NUMBER(letter, "ldlat", "CYCLES", S, field, 1, UINT16_MAX, \
	       "only loads that take at least this long (Intel: 30)")

struct record_request;

MUST_USE struct error *mem_run_subcommand(struct invocation *invocation);
/* The events that sample these accesses here: as text, and added to the request. */
MUST_USE struct error *mem_spell_events(struct record_request *record, enum mem_type type,
					uint64_t least_latency, struct notes *notes,
					struct buffer *out);
MUST_USE struct error *mem_add_events(struct record_request *record, enum mem_type type,
				      uint64_t least_latency, struct notes *notes);
