/* The ways to show a sample: by its program, through the fallback, or field by field. */
#include "base/text.h"
#include "tracefmt/fallback.h"
#include "tracefmt/program.h"

bool trace_format_needs_symbols(const struct trace_format *format)
{
	return format->program ? format->program->needs_symbols : format->fallback != NULL;
}

void trace_format_print(const struct trace_format *format, struct bytes raw,
			const struct trace_symbols *symbols, struct buffer *out)
{
	if (UNLIKELY(raw.size < format->least_size)) {
		buffer_text(out, "[CUT SHORT]");
		trace_format_print_raw(format, raw, symbols, out);
	} else if (LIKELY(format->program)) {
		program_run(format->program, &(struct trace_printing){ .raw = raw,
								       .kernel = format->kernel,
								       .symbols = symbols,
								       .out = out });
	} else if (!format->fallback || !fallback_print(format->fallback, raw, symbols, out)) {
		buffer_text(out, "[FAILED TO PARSE]");
		trace_format_print_raw(format, raw, symbols, out);
	}
}

/* The first spec that prints just this field, or NULL. */
static const struct trace_spec *spec_showing(const struct trace_program *program,
					     const struct trace_field *field)
{
	for (size_t i = 0; program && i < program->count; i++) {
		const struct trace_node *argument = program->specs[i].argument;

		while (argument && argument->operation == OP_CAST)
			argument = argument->a;
		if (argument && argument->field == field && field->storage == TRACE_INLINE)
			return &program->specs[i];
	}
	return NULL;
}

void trace_format_print_raw_field(const struct trace_format *format,
				  const struct trace_field *field, struct bytes raw,
				  const struct trace_symbols *symbols, struct buffer *out)
{
	const struct trace_spec *spec = spec_showing(format->program, field);

	if (raw.size < (size_t)field->offset + field->size) {
		buffer_char(out, '?');
	} else if (spec) {
		if (text_ends((const char *)spec->text.data, "0x"))
			buffer_text(out, "0x");
		spec_convert(spec, &(struct trace_printing){ .raw = raw,
							     .kernel = format->kernel,
							     .symbols = symbols,
							     .out = out });
	} else {
		trace_field_print(field, raw, out);
	}
}

void trace_format_print_raw(const struct trace_format *format, struct bytes raw,
			    const struct trace_symbols *symbols, struct buffer *out)
{
	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if (field->is_common)
			continue;
		buffer_char(out, ' ');
		buffer_text(out, field->name);
		buffer_char(out, '=');
		trace_format_print_raw_field(format, field, raw, symbols, out);
	}
}

/* Of the text from `start` on, keeps only the value in a word "name=value". */
static bool keep_value_of(const char *name, size_t start, struct buffer *out)
{
	size_t length = strlen(name);

	for (size_t at = start, end; at < out->size; at = end + 1) {
		const char *word = out->data + at, *space = memchr(word, ' ', out->size - at);

		end = space ? (size_t)(space - out->data) : out->size;
		if (end - at > length && word[length] == '=' && memcmp(word, name, length) == 0) {
			size_t kept = end - at - length - 1;

			memmove(out->data + start, word + length + 1, kept);
			out->size = start + kept;
			return true;
		}
	}
	out->size = start;
	return false;
}

void trace_format_print_field(const struct trace_format *format, const struct trace_field *field,
			      struct bytes raw, const struct trace_symbols *symbols,
			      struct buffer *out)
{
	size_t start = out->size;

	/* Text may hold spaces and equals signs, so it is not looked for. */
	if (!field->is_text) {
		trace_format_print(format, raw, symbols, out);
		if (keep_value_of(field->name, start, out))
			return;
	}
	trace_format_print_raw_field(format, field, raw, symbols, out);
}
