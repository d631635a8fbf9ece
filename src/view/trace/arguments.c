#include "view/trace/arguments.h"

#include <inttypes.h>

enum { CURRENT_FOLDER = -100 };

void trace_add_quoted(struct buffer *out, struct bytes text)
{
	const char *at = (const char *)text.data;
	size_t start = 0;

	buffer_char(out, '"');
	for (size_t i = 0; i < text.size; i++) {
		if (at[i] != '"' && at[i] != '\\')
			continue;
		buffer_printable(out, at + start, i - start);
		buffer_char(out, '\\');
		start = i;
	}
	if (text.size)
		buffer_printable(out, at + start, text.size - start);
	buffer_char(out, '"');
}

static void add_texts(struct buffer *out, const struct call_text *texts)
{
	struct cursor in = cursor_over(texts->bytes.data, texts->bytes.size, false);

	buffer_char(out, '[');
	for (bool first = true; cursor_left(&in); first = false) {
		const char *text = cursor_text(&in);

		buffer_text(out, first ? "" : ", ");
		trace_add_quoted(out, (struct bytes){ (const uint8_t *)text, strlen(text) });
	}
	buffer_text(out, texts->is_cut ? ", ...]" : "]");
}

static __attribute__((noinline)) void
add_what_was_read(struct trace_printer *printer, const struct syscall_call *call, size_t index)
{
	const struct call_text *text = call->texts[index];
	enum argument_type type = call_parameters(call)[index].type;
	struct buffer *out = &printer->out;
	struct bytes bytes = call_text_bytes(text);

	if (type == ARG_TEXTS) {
		add_texts(out, text);
	} else if (type == ARG_FD_PAIR) {
		buffer_printf(out, "[%d, %d]", (int32_t)trace_load(bytes, 0, 4, call->swapped),
			      (int32_t)trace_load(bytes, 4, 4, call->swapped));
	} else if (argument_is_address(type)) {
		printer->scratch.size = 0;
		socket_address_spell(bytes, call->swapped, &printer->scratch);
		buffer_char(out, '{');
		buffer_printable(out, printer->scratch.data, printer->scratch.size);
		buffer_char(out, '}');
	} else {
		trace_add_quoted(out, bytes);
		buffer_text(out, text->is_cut ? "..." : "");
	}
}

static void add_value(struct trace_printer *printer, const struct syscall_call *call, size_t index,
		      uint64_t value)
{
	enum argument_type type = call_parameters(call)[index].type;
	struct buffer *out = &printer->out;

	if (type == ARG_DIRFD && (int64_t)value == CURRENT_FOLDER) {
		ADD(out, "CWD");
	} else if (type == ARG_FD || type == ARG_DIRFD) {
		add_descriptor(out, (int64_t)value, call->texts[index]);
	} else if (argument_is_signed(type)) {
		add_number(out, value, true);
	} else if (type == ARG_MODE || type == ARG_NEW_MODE) {
		buffer_printf(out, "%#03" PRIo64, value);
	} else if (type >= ARG_PROTOCOL && call_argument_names(call, index)) {
		constants_spell(call_argument_names(call, index), call->abi, (uint32_t)value, true,
				out);
	} else if (!argument_is_hexadecimal(type)) {
		add_number(out, value, false);
	} else if (call->texts[index] && type >= ARG_PATH) {
		add_what_was_read(printer, call, index);
	} else {
		add_pointer(out, value);
		if (type >= ARG_PATH && call_argument_is_unread(call, index))
			ADD(out, " (unread)");
	}
}

/* As in perf, a zero is left out unless it means something. */
static bool shows_zero(const struct syscall_call *call, size_t index)
{
	enum argument_type type = call_parameters(call)[index].type;

	return type == ARG_FD || type == ARG_DIRFD ||
	       (type > ARG_PROTOCOL &&
		constant_name(call_argument_names(call, index), call->abi, 0));
}

void trace_add_arguments(struct trace_printer *printer, const struct syscall_call *call)
{
	const struct syscall_argument *parameters = call_parameters(call);
	struct buffer *out = &printer->out;
	size_t start = out->size;

	for (size_t i = 0; i < SYSCALL_ARGUMENTS && parameters[i].type; i++) {
		uint64_t value = call_argument(call, i);

		if ((!value && !shows_zero(call, i)) || !call_uses_argument(call, i))
			continue;
		if (out->size != start)
			ADD(out, ", ");
		ADD_NAME(out, parameters[i].name);
		ADD(out, ": ");
		add_value(printer, call, i, value);
	}
}
