#include "view/samples/starter.h"

#include <ctype.h>

#include "base/text.h"
#include "tracefmt/naming.h"

/* Python's keywords, and the names that a handler uses. */
static const char taken_names[] =
	"False None True and as assert async await break class continue def del elif else except "
	"finally for from global if import in is lambda nonlocal not or pass raise return try while "
	"with yield event_name context common_cpu common_secs common_nsecs common_pid common_comm "
	"common_callchain perf_sample_dict show flag_str symbol_str";

static const char head[] =
	"# Run this with: tacho script -s perf-script.py\n"
	"# The handlers and the modules are described in tacho's docs/python-scripts.md.\n"
	"from perf_trace_context import *\n"
	"from Core import *\n"
	"\n\n"
	"def trace_begin():\n"
	"    print(\"in trace_begin\")\n"
	"\n\n"
	"def trace_end():\n"
	"    print(\"in trace_end\")\n"
	"\n\n"
	"# A recorded name may hold control characters.\n"
	"def printable(text):\n"
	"    return text if text.isprintable() else ascii(text)[1:-1]\n"
	"\n\n"
	"def show(event_name, whole, fields):\n"
	"    sample = whole[\"sample\"]\n"
	"    secs, nsecs = divmod(sample[\"time\"], 10**9)\n"
	"    cpu = \"\" if sample[\"cpu\"] == 2**32 - 1 else sample[\"cpu\"]\n"
	"    comm = printable(whole[\"comm\"])\n"
	"    print(f\"{printable(event_name):20} {cpu:5} {secs:05}.{nsecs:09} {sample['tid']:8} {comm:20}\",\n"
	"          \", \".join(printable(f\"{name}={value}\") for name, value in fields.items()))\n"
	"    for frame in whole[\"callchain\"]:\n"
	"        print(f\"\\t[{frame['ip']:x}]\", printable(frame[\"sym\"][\"name\"]) if \"sym\" in frame else \"\")\n"
	"\n\n"
	"# For every event that is not a tracepoint.\n"
	"def process_event(param_dict):\n"
	"    show(param_dict[\"ev_name\"], param_dict, {\"symbol\": param_dict.get(\"symbol\")})\n"
	"\n\n"
	"# For tracepoints without a handler of their own.\n"
	"def trace_unhandled(event_name, context, event_fields_dict, perf_sample_dict):\n"
	"    show(event_name, perf_sample_dict, event_fields_dict)\n";

/* The name is untrusted. */
static void add_identifier(struct buffer *out, const char *name, bool comes_first)
{
	if (comes_first && !isalpha((unsigned char)*name) && *name != '_')
		buffer_char(out, '_');
	for (; *name; name++)
		buffer_char(out, (char)(isascii(*name) && isalnum(*name) ? *name : '_'));
}

void spell_handler_name(const struct trace_format *format, struct buffer *out)
{
	add_identifier(out, format->system, true);
	buffer_text(out, "__");
	add_identifier(out, format->name, false);
}

static void add_parameter(struct buffer *out, const struct trace_field *field)
{
	add_identifier(out, field->name, true);
	if (text_has_word(taken_names, field->name))
		buffer_char(out, '_');
}

static void add_field(struct buffer *out, const struct trace_format *format,
		      const struct trace_field *field)
{
	const struct trace_node *naming = trace_format_naming(format, field);

	buffer_text(out, "        \"");
	add_identifier(out, field->name, false);
	buffer_text(out, "\": ");
	if (naming) {
		buffer_printf(out, "%s_str(event_name, \"",
			      naming->operation == OP_FLAGS ? "flag" : "symbol");
		add_identifier(out, field->name, false);
		buffer_text(out, "\", ");
	}
	add_parameter(out, field);
	/* A value without a name is shown as it is. */
	if (naming) {
		buffer_text(out, ") or ");
		add_parameter(out, field);
	}
	buffer_text(out, ",\n");
}

static void add_handler(struct buffer *out, const struct trace_format *format)
{
	const struct trace_field *end = format->fields + format->field_count;

	buffer_text(out, "\n\ndef ");
	spell_handler_name(format, out);
	buffer_text(
		out,
		"(\n        event_name, context, common_cpu, common_secs, common_nsecs, common_pid, common_comm, "
		"common_callchain,\n        ");
	for (const struct trace_field *field = format->fields; field < end; field++)
		if (!field->is_common) {
			add_parameter(out, field);
			buffer_text(out, ", ");
		}
	buffer_text(out, "perf_sample_dict):\n    show(event_name, perf_sample_dict, {\n");
	for (const struct trace_field *field = format->fields; field < end; field++)
		if (!field->is_common)
			add_field(out, format, field);
	buffer_text(out, "    })\n");
}

void view_starter_script(const struct recording *recording, struct buffer *out)
{
	struct keyset done = { 0 };

	buffer_text(out, head);
	vec_for_each(event, &recording->events) {
		const struct trace_format *format = recording_format(recording, &event->attr);
		uint32_t count = done.count;

		if (!format)
			continue;
		out->failed |= keyset_add(&done, &event->attr.config, 1) == KEY_NONE;
		if (done.count > count)
			add_handler(out, format);
	}
	keyset_release(&done);
}
