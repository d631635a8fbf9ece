/* Runs a compiled format on one sample: printf, with the parsing already done. */
#include "tracefmt/program.h"
#include "tracefmt/spell.h"

enum { MAX_PADDING = 1024 };

static int64_t amount_of(const struct trace_node *node, int64_t otherwise,
			 const struct trace_printing *sample)
{
	return node ? (int32_t)node_number(node, sample) : otherwise;
}

/* Widens the text from `start` on to `width`, by inserting `fill` at `where`. */
static void pad(struct buffer *out, size_t start, size_t where, int64_t width, char fill)
{
	size_t length = out->size - start, moved = out->size - where;

	if (MIN(width, MAX_PADDING) <= (int64_t)length)
		return;

	size_t missing = (size_t)MIN(width, MAX_PADDING) - length;
	if (!buffer_room(out, missing))
		return;
	memmove(out->data + where + missing, out->data + where, moved);
	memset(out->data + where, fill, missing);
	out->size += missing;
}

static void add_digits(enum trace_conversion conversion, uint64_t value, struct buffer *out)
{
	size_t start = out->size;

	if (conversion == CONVERT_SIGNED || conversion == CONVERT_UNSIGNED) {
		buffer_decimal(out, value, 0, '0');
	} else if (conversion == CONVERT_OCTAL) {
		for (int shift = (63 - __builtin_clzll(value | 1)) / 3 * 3; shift >= 0; shift -= 3)
			buffer_char(out, (char)('0' + (value >> shift & 7)));
	} else {
		buffer_hex(out, value, 0, '0');
	}
	for (size_t i = start; conversion == CONVERT_UPPER_HEX && i < out->size; i++)
		if (out->data[i] >= 'a')
			out->data[i] -= 'a' - 'A';
}

/* Returns where its digits start. */
static size_t add_integer(const struct trace_spec *spec, uint64_t value, int64_t precision,
			  struct buffer *out)
{
	enum trace_conversion conversion = spec->conversion;

	if (conversion == CONVERT_SIGNED && (int64_t)value < 0) {
		buffer_char(out, '-');
		value = -value;
	} else if (conversion == CONVERT_SIGNED && spec->plus) {
		buffer_char(out, spec->plus);
	} else if (conversion == CONVERT_POINTER ||
		   (conversion == CONVERT_HEX && spec->shows_base && value)) {
		buffer_text(out, "0x");
	} else if (conversion == CONVERT_UPPER_HEX && spec->shows_base && value) {
		buffer_text(out, "0X");
	}

	size_t digits = out->size;
	if (conversion == CONVERT_OCTAL && spec->shows_base && (value || !precision))
		buffer_char(out, '0');
	if (value || precision)
		add_digits(conversion, value, out);
	pad(out, digits, digits, precision, '0');
	return digits;
}

static void add_symbol(const struct trace_spec *spec, uint64_t address,
		       const struct trace_printing *sample)
{
	const struct trace_symbols *symbols = sample->symbols;
	uint64_t offset = 0;
	const char *name = symbols ? symbols->find(symbols->context, address, &offset) : NULL;

	if (!name) {
		spell_address(address, sample->out);
		return;
	}
	buffer_printable_text(sample->out, name);
	if (spec->conversion == CONVERT_SYMBOL_OFFSET) {
		buffer_char(sample->out, '+');
		spell_address(offset, sample->out);
	}
}

/* For bytes and bitmaps, the width says how many there are. */
static void add_pointee(const struct trace_spec *spec, int64_t width,
			const struct trace_printing *sample)
{
	struct bytes data = node_bytes(spec->argument, sample);

	if (spec->letters[0] == 'h')
		data.size = MIN(data.size, spec->width ? (size_t)MAX(width, 0) : 1);
	else if (spec->letters[0] == 'b')
		data.size = MIN(data.size, ((size_t)MAX(width, 0) + 7) / 8);
	spell_pointee(spec->letters, data, sample->kernel, sample->out);
}

static uint64_t number_of(const struct trace_spec *spec, const struct trace_printing *sample)
{
	return trace_int_fit(spec->type, node_number(spec->argument, sample));
}

void spec_convert(const struct trace_spec *spec, const struct trace_printing *sample)
{
	struct buffer *out = sample->out;
	int64_t width = amount_of(spec->width, 0, sample);
	int64_t precision = amount_of(spec->precision, -1, sample);
	size_t start = out->size;

	switch (spec->conversion) {
	case CONVERT_NOTHING:
		return;
	case CONVERT_POINTEE:
		add_pointee(spec, width, sample);
		return;
	case CONVERT_STRING:
		node_print(spec->argument, precision < 0 ? SIZE_MAX : (size_t)precision, sample);
		break;
	case CONVERT_CHARACTER: {
		char character = (char)number_of(spec, sample);

		buffer_printable(out, &character, character != '\0');
		break;
	}
	case CONVERT_SYMBOL:
	case CONVERT_SYMBOL_OFFSET:
		add_symbol(spec, number_of(spec, sample), sample);
		break;
	default: {
		uint64_t value = number_of(spec, sample);

		if (spec->conversion == CONVERT_POINTER && !value) {
			buffer_text(out, "(nil)");
			break;
		}

		size_t digits = add_integer(spec, value, precision, out);
		if (spec->fills_zeros && !spec->aligns_left && precision < 0)
			pad(out, start, digits, width, '0');
	}
	}
	pad(out, start, spec->aligns_left || width < 0 ? out->size : start, llabs(width), ' ');
}

static inline void add_text(struct bytes text, struct buffer *out)
{
	char *room = text.size <= SHORT_TEXT ? buffer_room(out, SHORT_TEXT) : NULL;

	if (LIKELY(room)) {
		memcpy(room, text.data, SHORT_TEXT); /* a constant size needs no call */
		out->size += text.size;
	} else {
		buffer_add(out, text.data, text.size);
	}
}

static inline void convert_plain(const struct trace_spec *spec, const struct trace_printing *sample)
{
	uint64_t value = trace_int_fit(spec->type, node_load(spec->argument, sample));
	char fill = spec->fills_zeros ? '0' : ' ';

	if (spec->conversion == CONVERT_HEX)
		buffer_hex(sample->out, value, spec->plain_width, fill);
	else if (spec->conversion == CONVERT_SIGNED)
		buffer_signed(sample->out, (int64_t)value, spec->plain_width);
	else
		buffer_decimal(sample->out, value, spec->plain_width, fill);
}

void program_run(const struct trace_program *program, const struct trace_printing *sample)
{
	for (size_t i = 0; i < program->count; i++) {
		const struct trace_spec *spec = &program->specs[i];

		add_text(spec->text, sample->out);
		if (spec->is_plain)
			convert_plain(spec, sample);
		else if (spec->conversion != CONVERT_NOTHING)
			spec_convert(spec, sample);
	}
}
