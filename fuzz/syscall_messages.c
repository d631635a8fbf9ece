/*
 * An input is a system call (its ABI, number, arguments and result), and then messages of the BPF
 * program, each after its size in one byte. The call is shown after each, as text and as JSON.
 */
#include "fuzz.h"

#include "base/printable.h"
#include "view/trace/trace.h"

/* Whatever was read, a call is one line that a terminal only shows. */
static void check(const struct buffer *line)
{
	for (size_t at = 0, length; at + 1 < line->size; at += length)
		if (!(length = printable_length(line->data + at, line->size - at)))
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	struct tracer tracer = { 0 };
	struct calling_thread thread = { 0 };
	struct syscall_call *call = &thread.call;
	struct tracer_entry entry = { .kind = ENTRY_CALL, .thread = &thread };
	SCOPED(trace_printer) printer = { .style = &(struct trace_style){ 0 }, .tracer = &tracer };

	syscall_index_init(&tracer.index);
	call->abi = cursor_u8(&in) % (ABI_UNKNOWN + 1);
	call->number = cursor_u16(&in);
	call->syscall = syscall_index_find(&tracer.index, call->abi, call->number);
	for (size_t i = 0; i < SYSCALL_ARGUMENTS; i++)
		call->arguments[i] = cursor_u64(&in);
	call->result = (int64_t)cursor_u64(&in);
	call->has_arguments = call->has_result = true;
	while (cursor_left(&in)) {
		struct cursor message = cursor_split(&in, cursor_u8(&in));

		error_free(call_texts_take(&thread.texts, cursor_rest(&message), false));
		if (thread.texts)
			call_texts_lend(thread.texts, call);
		printer.out.size = 0;
		error_free(trace_printer_add_line(&printer, &entry));
		check(&printer.out);
		error_free(trace_printer_add_json(&printer, &entry));
	}
	call_texts_free(thread.texts);
	return 0;
}
