/*
 * Shows what a tracer finds: each entry as a line of text or of JSON, and the summary. The holder
 * releases the printer; the tracer, the pipeline and the style outlive it. One thread at a time
 * uses it.
 */
#pragma once

#include "analysis/trace/summary.h"
#include "resolve/symbolize.h"
#include "view/format/json.h"

struct trace_style {
	bool json, full_time, shows_comm, shows_cpu, shows_errors, shows_runtime;
	bool by_format; /* a tracepoint's fields are shown as its format prints them */
};

/* "name(arguments)" and the blanks after it, of a call that has no texts. */
struct spelled_call {
	const struct syscall *syscall;
	uint64_t arguments[SYSCALL_ARGUMENTS];
	enum syscall_abi abi;
	uint32_t length;
	char text[128];
};

enum { SPELLED_CALLS = 64 };

/* Set `style`, `fd` and `name`; the rest starts as zeros. */
struct trace_printer {
	const struct trace_style *style;
	int fd;
	const char *name; /* of where that leads */

	const struct tracer *tracer;
	const struct trace_format **formats; /* by event; NULL for one that has none */
	bool demangles;
	struct buffer out, scratch;
	struct name_cache names;
	/* "name/tid " of the thread that was shown last. */
	struct buffer label;
	int32_t label_tid;
	char label_name[16];
	/* A program's loops make the same calls again and again. */
	struct spelled_call spelled[SPELLED_CALLS];
};

MUST_USE struct error *trace_printer_begin(struct trace_printer *printer,
					   const struct tracer *tracer,
					   const struct pipeline *pipeline);
/* A tracer's listeners, for a printer as their context. */
MUST_USE struct error *trace_printer_add_line(void *context, const struct tracer_entry *entry);
MUST_USE struct error *trace_printer_add_json(void *context, const struct tracer_entry *entry);
/* As tracer_read with trace_printer_add_line, but all workers spell the lines. */
MUST_USE struct error *trace_printer_read_lines(struct trace_printer *printer,
						struct tracer *tracer, struct pipeline *pipeline);
/* Writes what is held, and lets go of the names of code. */
MUST_USE struct error *trace_printer_flush(struct trace_printer *printer);
void trace_printer_release(struct trace_printer *printer);

/* `summary` may be NULL in JSON, which ends with it, the number of lost records and the notes. */
void view_trace_summary(const struct call_summary *summary, const struct trace_style *style,
			struct buffer *out);
void view_trace_end_json(const struct call_summary *summary, const struct trace_style *style,
			 uint64_t lost, const struct notes *notes, struct buffer *out);

/* A call that succeeded and has no stack, without what its thread's next one changes. */
struct call_line {
	struct syscall_call call;
	uint64_t time, duration;
	uint32_t cpu;
	int32_t tid;
	char name[16];
	bool has_texts;
};

/* These add to `out`, and write nothing. The second needs only a printer's `style`. */
MUST_USE struct error *trace_printer_spell(struct trace_printer *printer,
					   const struct tracer_entry *entry);
void trace_printer_spell_call(struct trace_printer *printer, const struct call_line *line);

static inline uint64_t trace_printer_time(const struct trace_printer *printer,
					  const struct tracer_entry *entry)
{
	return entry->time - (printer->style->full_time ? 0 : printer->tracer->first_time);
}

/* For both kinds of entry. */
struct printed_frame {
	const char *function; /* NULL if it is not known */
	const char *dso;
	uint64_t offset; /* into the function */
};

MUST_USE struct error *trace_printer_name(struct trace_printer *printer,
					  const struct ordered_frame *frame,
					  struct printed_frame *out);

/* How many of the event's frames are a stack that was asked for. */
static inline size_t trace_printer_depth(const struct trace_printer *printer,
					 const struct ordered_event *event)
{
	return event && ordered_event_depth(event) &&
			       event_has_stacks(
				       &printer->tracer->recording->events.items[event->source]
						.attr)
		       ? ordered_event_depth(event)
		       : 0;
}
