/* A trace's entries as JSON, one object to a line. */
#include "view/trace/trace.h"

static void add_scratch(struct trace_printer *printer, struct json *json, const char *key)
{
	json_bytes(json, key, printer->scratch.data, printer->scratch.size);
	printer->scratch.size = 0;
}

static void add_what_was_read(struct trace_printer *printer, struct json *json,
			      const struct syscall_call *call, size_t index)
{
	const struct syscall_argument *parameter = &call_parameters(call)[index];
	struct bytes bytes = call_text_bytes(call->texts[index]);
	struct cursor in = cursor_over(bytes.data, bytes.size, call->swapped);

	if (argument_is_address(parameter->type)) {
		socket_address_spell(bytes, call->swapped, &printer->scratch);
		add_scratch(printer, json, parameter->name);
	} else if (parameter->type == ARG_TEXTS || parameter->type == ARG_FD_PAIR) {
		json_array(json, parameter->name);
		while (cursor_left(&in))
			if (parameter->type == ARG_TEXTS)
				json_text(json, NULL, cursor_text(&in));
			else
				json_signed(json, NULL, (int32_t)cursor_u32(&in));
		json_end_array(json);
	} else {
		json_bytes(json, parameter->name, (const char *)bytes.data, bytes.size);
	}
}

static void add_argument(struct trace_printer *printer, struct json *json,
			 const struct syscall_call *call, size_t index)
{
	const struct syscall_argument *parameter = &call_parameters(call)[index];
	enum argument_type names = call_argument_names(call, index);
	uint64_t value = call_argument(call, index);

	if (names) {
		constants_spell(names, call->abi, (uint32_t)value, false, &printer->scratch);
		add_scratch(printer, json, parameter->name);
	} else if (argument_is_signed(parameter->type)) {
		json_signed(json, parameter->name, (int64_t)value);
	} else if (!argument_is_hexadecimal(parameter->type)) {
		json_unsigned(json, parameter->name, value);
	} else if (call->texts[index] && parameter->type >= ARG_PATH) {
		add_what_was_read(printer, json, call, index);
	} else if (call_argument_is_unread(call, index)) {
		json_object(json, parameter->name);
		json_address(json, "unread", value);
		json_end_object(json);
	} else {
		json_address(json, parameter->name, value);
	}
}

static void add_file(struct json *json, const char *key, const struct call_text *file)
{
	if (file)
		json_bytes(json, key, file->bytes.data, file->bytes.size);
}

static void add_arguments(struct trace_printer *printer, struct json *json,
			  const struct syscall_call *call)
{
	const struct syscall_argument *parameters = call_parameters(call);
	bool any_cut = false;

	json_object(json, "arguments");
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++) {
		if (call_uses_argument(call, i))
			add_argument(printer, json, call, i);
		any_cut |= call->texts[i] && call->texts[i]->is_cut;
	}
	json_end_object(json);
	if (any_cut)
		json_bool(json, "arguments_cut", true);
	json_object(json, "files");
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		if (parameters[i].type == ARG_FD || parameters[i].type == ARG_DIRFD)
			add_file(json, parameters[i].name, call->texts[i]);
	add_file(json, "result", call->texts[SYSCALL_ARGUMENTS]);
	json_end_object(json);
}

static void add_call(struct trace_printer *printer, struct json *json,
		     const struct tracer_entry *entry)
{
	const struct syscall_call *call = &entry->thread->call;

	json_text(json, "name",
		  call->syscall ? call->syscall->name : syscall_name_of_number(call->number).text);
	json_optional(json, "duration_ns", entry->duration,
		      call->has_arguments && call->has_result);
	if (call->has_arguments)
		add_arguments(printer, json, call);
	else
		json_null(json, "arguments");
	if (!call->has_result) {
		json_null(json, "result");
	} else if (call_error(call)) {
		json_signed(json, "result", -1);
		constants_spell(ARG_ERROR, call->abi, call_error(call), false, &printer->scratch);
		add_scratch(printer, json, "error");
	} else if (call->syscall && call->syscall->result == ARG_POINTER) {
		json_address(json, "result", (uint64_t)call->result);
	} else {
		json_signed(json, "result", call->result);
	}
}

static void add_fault(struct json *json, const struct tracer_entry *entry)
{
	uint64_t address = entry->event->values[0];
	struct dso_offset data =
		dso_offset_in(addr_space_find(entry->event->space, address), address, entry->time);

	json_text(json, "name", entry->kind == ENTRY_MAJOR_FAULT ? "major" : "minor");
	json_address(json, "address", address);
	json_text(json, "mapping", data.dso ? dso_path(data.dso) : NULL);
}

static void add_event(struct trace_printer *printer, struct json *json,
		      const struct ordered_event *event)
{
	const struct trace_format *format = printer->formats[event->source];

	json_text(json, "name", printer->tracer->recording->events.items[event->source].name);
	json_object(json, "fields");
	for (size_t i = 0; format && i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];
		uint64_t value = trace_field_number(field, event->raw);

		if (field->is_common)
			continue;
		if (field->is_text) {
			struct bytes text = trace_field_text(field, event->raw);

			json_bytes(json, field->name, (const char *)text.data, text.size);
		} else if (field->is_array || field->is_address) {
			trace_field_print(field, event->raw, &printer->scratch);
			add_scratch(printer, json, field->name);
		} else if (field->is_signed) {
			json_signed(json, field->name, (int64_t)value);
		} else {
			json_unsigned(json, field->name, value);
		}
	}
	json_end_object(json);
}

static MUST_USE struct error *add_stack(struct trace_printer *printer, struct json *json,
					const struct ordered_event *event)
{
	json_array(json, "stack");
	for (size_t i = 0; i < ordered_event_depth(event); i++) {
		struct printed_frame frame;

		TRY(trace_printer_name(printer, &event->stack->frames[i], &frame));
		json_object(json, NULL);
		json_address(json, "address", event->stack->frames[i].address);
		json_text(json, "function", frame.function);
		json_text(json, "dso", frame.dso);
		json_end_object(json);
	}
	json_end_array(json);
	json_bool(json, "stack_cut", event->stack->is_cut);
	return NULL;
}

struct error *trace_printer_add_json(void *context, const struct tracer_entry *entry)
{
	struct trace_printer *printer = context;
	const struct calling_thread *thread = entry->thread;
	struct json json = { .out = &printer->out };
	bool is_call = entry->kind <= ENTRY_CALL_UNFINISHED;
	uint32_t cpu = tracer_entry_cpu(entry);

	json_object(&json, NULL);
	json_text(&json, "type", is_call ? "call" : entry->kind == ENTRY_EVENT ? "event" : "fault");
	json_unsigned(&json, "time_ns", entry->time);
	json_signed(&json, "pid", thread->base.task.pid);
	json_signed(&json, "tid", thread->base.task.tid);
	json_text(&json, "comm", *thread->name ? thread->name : NULL);
	json_optional(&json, "cpu", cpu, cpu != CPU_UNKNOWN);
	if (is_call)
		add_call(printer, &json, entry);
	else if (entry->kind == ENTRY_EVENT)
		add_event(printer, &json, entry->event);
	else
		add_fault(&json, entry);
	if (entry->event && ordered_event_depth(entry->event))
		TRY(add_stack(printer, &json, entry->event));
	json_end_object(&json);
	return buffer_write_if_full(&printer->out, printer->fd, printer->name);
}
