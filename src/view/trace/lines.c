/* A trace's entries as text, in perf's layout. */
#include <inttypes.h>

#include "view/trace/arguments.h"

enum { RESULT_COLUMN = 70, DOTS_COLUMN = 67, FRAME_MARGIN = 39 };

/* As "%*.3f" of milliseconds, for a width of at most 10. */
static ALWAYS_INLINE void add_milliseconds(struct buffer *out, uint64_t nanoseconds, unsigned width)
{
	uint64_t microseconds = (nanoseconds + NS_PER_US / 2) / NS_PER_US;
	char *room = buffer_room(out, LONGEST_NUMBER);

	if (UNLIKELY(microseconds >= EIGHT_DIGITS || !room)) {
		buffer_decimal(out, microseconds / 1000, 0, ' ');
		buffer_char(out, '.');
		buffer_decimal(out, microseconds % 1000, 3, '0');
		return;
	}
	*room = ' ';
	out->size +=
		(size_t)(put_scaled(room + (width > 9), (uint32_t)microseconds, 3, MIN(width, 9)) -
			 room);
}

static ALWAYS_INLINE void add_blanks(struct buffer *out, size_t count)
{
	char *room = buffer_room(out, RESULT_COLUMN);

	assert(count <= RESULT_COLUMN);
	if (LIKELY(room)) {
		memset(room, ' ', RESULT_COLUMN);
		out->size += count;
	}
}

static void add_error(struct buffer *out, const struct syscall_call *call)
{
	uint32_t error = call_error(call);

	ADD(out, "-1 ");
	constants_spell(ARG_ERROR, call->abi, error, false, out);
	ADD(out, " (");
	// NOLINTNEXTLINE(concurrency-mt-unsafe): one thread at a time prints
	buffer_text(out, error_restarts(error) ? "Interrupted by a signal" : strerror((int)error));
	buffer_char(out, ')');
}

static ALWAYS_INLINE void add_result(struct buffer *out, const struct syscall_call *call)
{
	enum argument_type type = call->syscall ? call->syscall->result : ARG_LONG;

	if (!call->has_result)
		buffer_char(out, '?');
	else if (call_error(call))
		add_error(out, call);
	else if (type == ARG_POINTER)
		add_pointer(out, (uint64_t)call->result);
	else if (type == ARG_MODE)
		buffer_printf(out, "%#03" PRIo64, (uint64_t)call->result);
	else
		add_descriptor(out, call->result, call->texts[SYSCALL_ARGUMENTS]);
}

static bool has_texts(const struct syscall_call *call)
{
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		if (call->texts[i] && call_parameters(call)[i].type >= ARG_PATH)
			return true;
	return false;
}

/* Up to the result. */
static void add_request(struct trace_printer *printer, const struct syscall_call *call,
			enum tracer_entry_kind kind)
{
	bool continues = kind == ENTRY_CALL_CONTINUED;
	struct buffer *out = &printer->out;
	size_t start = out->size;

	if (continues)
		ADD(out, " ... [continued]: ");
	if (LIKELY(call->syscall))
		ADD_NAME(out, call->syscall->name);
	else
		buffer_text(out, syscall_name_of_number(call->number).text);
	buffer_char(out, '(');
	/* Texts may have come since the call was announced. */
	if (!continues || (call->has_arguments && has_texts(call)))
		trace_add_arguments(printer, call);
	else
		buffer_char(out, ')');
	buffer_char(out, ')');

	size_t column = kind == ENTRY_CALL_BEGUN ? DOTS_COLUMN : RESULT_COLUMN;
	add_blanks(out, column - MIN(out->size - start, column - 1));
}

static ALWAYS_INLINE void add_repeated_request(struct trace_printer *printer,
					       const struct syscall_call *call)
{
	uint64_t hash = hash_u64((uint64_t)call->number + (call->arguments[0] << 10));
	struct spelled_call *known = &printer->spelled[hash % SPELLED_CALLS];
	struct buffer *out = &printer->out;
	uint64_t differs = known->syscall != call->syscall || known->abi != call->abi;

	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		differs |= known->arguments[i] ^ call->arguments[i];
	if (!differs) {
		add_from_array(out, known->text, sizeof(known->text), known->length);
		return;
	}

	size_t start = out->size;
	add_request(printer, call, ENTRY_CALL);
	if (out->failed || out->size - start > sizeof(known->text))
		return;
	known->syscall = call->syscall;
	known->abi = call->abi;
	known->length = (uint32_t)(out->size - start);
	memcpy(known->arguments, call->arguments, sizeof(known->arguments));
	memcpy(known->text, out->data + start, known->length);
}

static void add_call(struct trace_printer *printer, const struct tracer_entry *entry)
{
	const struct syscall_call *call = &entry->thread->call;
	struct buffer *out = &printer->out;

	add_request(printer, call, entry->kind);
	if (entry->kind == ENTRY_CALL_BEGUN) {
		ADD(out, "...");
		return;
	}
	ADD(out, "= ");
	add_result(out, call);
}

static MUST_USE struct error *add_fault(struct trace_printer *printer,
					const struct tracer_entry *entry)
{
	const struct ordered_event *event = entry->event;
	uint64_t address = event->values[0];
	struct dso_offset data =
		dso_offset_in(addr_space_find(event->space, address), address, entry->time);
	struct buffer *out = &printer->out;
	struct printed_frame code = { 0 };

	if (ordered_event_depth(event))
		TRY(trace_printer_name(printer, event->stack->frames, &code));
	buffer_text(out, entry->kind == ENTRY_MAJOR_FAULT ? "majfault [" : "minfault [");
	if (code.function) {
		buffer_printable_text(out, code.function);
		buffer_char(out, '+');
	}
	add_pointer(out, code.function || !ordered_event_depth(event)
				 ? code.offset
				 : event->stack->frames->address);
	ADD(out, "] => ");
	if (data.dso) {
		buffer_printable_text(out, dso_path(data.dso));
		buffer_char(out, '@');
	}
	add_pointer(out, data.offset);
	buffer_printf(out, " (%c%c)", data.dso ? 'd' : '?',
		      ordered_event_depth(event) && event->stack->frames->mode == MODE_KERNEL
			      ? 'k'
			      : '.');
	return NULL;
}

static void add_fields(struct buffer *out, const struct trace_format *format, struct bytes raw)
{
	size_t start = out->size;

	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if (field->is_common ||
		    (!field->is_text && !field->is_array && !trace_field_number(field, raw)))
			continue;
		buffer_text(out, out->size == start ? "" : ", ");
		buffer_printable_text(out, field->name);
		ADD(out, ": ");
		if (field->is_text)
			trace_add_quoted(out, trace_field_text(field, raw));
		else
			trace_field_print(field, raw, out);
	}
}

static void add_event(struct trace_printer *printer, const struct ordered_event *event)
{
	const struct trace_format *format = printer->formats[event->source];
	struct buffer *out = &printer->out;

	buffer_printable_text(out, printer->tracer->recording->events.items[event->source].name);
	buffer_char(out, '(');
	if (format && printer->style->by_format)
		trace_format_print(format, event->raw, NULL, out);
	else if (format)
		add_fields(out, format, event->raw);
	buffer_char(out, ')');
}

static void make_label(struct trace_printer *printer, int32_t tid, const char *name)
{
	struct buffer *label = &printer->label;

	printer->label_tid = tid;
	memcpy(printer->label_name, name, sizeof(printer->label_name));
	label->size = 0;
	if (printer->style->shows_comm) {
		if (*name)
			buffer_printable_text(label, name);
		else
			buffer_printf(label, ":%d", tid);
		buffer_char(label, '/');
	}
	buffer_printf(label, "%d ", tid);
}

static ALWAYS_INLINE void add_thread(struct trace_printer *printer, int32_t tid, const char *name)
{
	if (UNLIKELY(!printer->label.size || printer->label_tid != tid ||
		     memcmp(printer->label_name, name, sizeof(printer->label_name)) != 0))
		make_label(printer, tid, name);
	buffer_add(&printer->out, printer->label.data, printer->label.size);
}

static ALWAYS_INLINE void add_cpu(struct trace_printer *printer, uint32_t cpu)
{
	if (!printer->style->shows_cpu || cpu == CPU_UNKNOWN)
		return;
	ADD(&printer->out, " [");
	buffer_decimal(&printer->out, cpu, 3, '0');
	buffer_char(&printer->out, ']');
}

static ALWAYS_INLINE void add_duration(struct buffer *out, uint64_t duration)
{
	ADD(out, " (");
	add_milliseconds(out, duration, 6);
	ADD(out, " ms): ");
}

static void add_head(struct trace_printer *printer, const struct tracer_entry *entry)
{
	const struct syscall_call *call = &entry->thread->call;
	bool is_call = entry->kind <= ENTRY_CALL_UNFINISHED;
	bool is_fault = !is_call && entry->kind != ENTRY_EVENT;
	struct buffer *out = &printer->out;

	if (is_call && !call->has_arguments)
		ADD(out, "         ?");
	else
		add_milliseconds(out, trace_printer_time(printer, entry), 10);
	add_cpu(printer, tracer_entry_cpu(entry));
	if (is_fault || (is_call && call->has_arguments && call->has_result))
		add_duration(out, entry->duration);
	else
		buffer_text(out, tracer_has_syscalls(printer->tracer) ? " (         ): " : " ");
	add_thread(printer, entry->thread->base.task.tid, entry->thread->name);
}

static MUST_USE struct error *add_stack(struct trace_printer *printer,
					const struct ordered_event *event, size_t depth)
{
	struct buffer *out = &printer->out;

	for (size_t i = 0; i < depth; i++) {
		struct printed_frame frame;

		TRY(trace_printer_name(printer, &event->stack->frames[i], &frame));
		add_blanks(out, FRAME_MARGIN);
		if (frame.function)
			buffer_printable_text(out, frame.function);
		else
			buffer_printf(out, "[%#" PRIx64 "]",
				      event->stack->frames[i].location.offset);
		ADD(out, " (");
		buffer_printable_text(out, frame.dso);
		ADD(out, ")\n");
	}
	if (event->stack->is_cut) {
		add_blanks(out, FRAME_MARGIN);
		ADD(out, "[truncated]\n");
	}
	return NULL;
}

void trace_printer_spell_call(struct trace_printer *printer, const struct call_line *line)
{
	struct buffer *out = &printer->out;

	add_milliseconds(out, line->time, 10);
	add_cpu(printer, line->cpu);
	add_duration(out, line->duration);
	add_thread(printer, line->tid, line->name);
	if (line->has_texts || !line->call.syscall)
		add_request(printer, &line->call, ENTRY_CALL);
	else
		add_repeated_request(printer, &line->call);
	ADD(out, "= ");
	add_result(out, &line->call);
	buffer_char(out, '\n');
}

struct error *trace_printer_spell(struct trace_printer *printer, const struct tracer_entry *entry)
{
	size_t depth = trace_printer_depth(printer, entry->event);

	add_head(printer, entry);
	if (entry->kind <= ENTRY_CALL_UNFINISHED)
		add_call(printer, entry);
	else if (entry->kind == ENTRY_EVENT)
		add_event(printer, entry->event);
	else
		TRY(add_fault(printer, entry));
	buffer_char(&printer->out, '\n');
	return depth ? add_stack(printer, entry->event, depth) : NULL;
}

struct error *trace_printer_add_line(void *context, const struct tracer_entry *entry)
{
	struct trace_printer *printer = context;

	TRY(trace_printer_spell(printer, entry));
	if (LIKELY(printer->out.size < BUFFER_FULL))
		return NULL;
	return buffer_write(&printer->out, printer->fd, printer->name);
}
