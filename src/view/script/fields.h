/*
 * Which fields `script` prints: the defaults, what -F makes of them, and what an event can give.
 * Each field is one row of the table in field_table.c. Nothing here allocates or keeps state; a
 * field's functions run on all workers at once.
 */
#pragma once

#include "analysis/pipeline/pipeline.h"
#include "base/buffer.h"

/* For the fields that other code asks about. A plain field needs none of these. */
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
	FIELD_IP = 1 << 11,
	FIELD_SYM = 1 << 12,
	FIELD_SYMOFF = 1 << 13,
	FIELD_DSO = 1 << 14,
	FIELD_DSOFF = 1 << 15,
	FIELD_SRCLINE = 1 << 16,
	FIELD_BRSTACK = 1 << 17,
	FIELD_BRSTACKSYM = 1 << 18,
	FIELD_OF_MEMORY = 1 << 19, /* a default of raw events */
	FIELD_WITH_GAP = 1 << 20, /* depends on earlier lines; see sequence.h */
	FIELD_COMMAND_LINE = 1 << 21,
	FIELD_PLAIN = 1 << 22, /* stands for any field without a flag */
	FIELD_INSN = 1 << 23,
	FIELD_INSNLEN = 1 << 24,
	FIELD_DISASM = 1 << 25,
};

struct event_style;
struct line_writer;

struct script_field {
	const char *name;
	uint32_t flags;
	uint64_t needs; /* any one of these SAMPLE_* fields */
	/* A plain field is a number. Its text includes the space before it. */
	uint64_t (*value)(const struct sample_ctx *ctx);
	void (*spell)(uint64_t value, struct buffer *out);
	/* Any other. Of neighbours with the same function, only the first is printed. */
	MUST_USE struct error *(*print)(struct line_writer *writer, const struct event_style *style,
					const struct sample_ctx *ctx);
};

enum { MAX_SCRIPT_FIELDS = 64 };

/* In the order of printing. Ends with a row without a name. */
extern const struct script_field script_field_table[MAX_SCRIPT_FIELDS + 1];

/* One choice per event type up to breakpoints, and one for all the others. */
enum { FIELD_CHOICES = EVENT_TYPE_BREAKPOINT + 2 };

/* Zeroed: the defaults. */
struct field_request {
	struct field_choice {
		uint64_t named, removed; /* a bit for each row of the table */
		bool changed, replaces_defaults;
	} of_type[FIELD_CHOICES];
};

/* Applies one -F option, "[TYPE:][+|-]FIELD,...", to a struct field_request. */
MUST_USE struct error *field_request_parse(void *request, const char *text);

/* Appends the names of all fields, in lines that suit --help. */
void script_fields_help(struct buffer *out);
/* The flags of those rows of the table. */
uint32_t script_field_flags(uint64_t rows);
/* The rows to print for one event. A field asked for by name, and not recorded, is an error. */
MUST_USE struct error *field_request_apply(const struct field_request *request,
					   const struct recorded_event *event, bool shows_stacks,
					   bool is_marker, uint64_t *rows);
