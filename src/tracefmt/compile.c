/* Pairs the conversions of a format string with the arguments that follow it. */
#include "base/text.h"
#include "tracefmt/program.h"
#include "tracefmt/spell.h"

enum { MAX_SPECS = 1024 };

static void parse_flags(const char **at, struct trace_spec *spec)
{
	for (; **at && strchr("-0#+ ", **at); ++*at) {
		spec->aligns_left |= **at == '-';
		spec->fills_zeros |= **at == '0';
		spec->shows_base |= **at == '#';
		if (**at == '+' || (**at == ' ' && !spec->plus))
			spec->plus = **at;
	}
}

/* A width or a precision. NULL if there is none. */
static const struct trace_node *parse_amount(struct trace_parser *parser, const char **at)
{
	char *end;

	if (**at == '*') {
		++*at;
		return parse_next_argument(parser);
	}
	if (**at < '0' || **at > '9')
		return NULL;

	uint64_t amount = strtoull(*at, &end, 10);
	*at = end;
	if (amount > UINT16_MAX)
		return parser_judge(parser, VERDICT_REFUSED);
	return node_constant(parser, amount, C_INT);
}

static uint8_t parse_length(const char **at, unsigned long_size)
{
	const struct {
		const char *letters;
		unsigned size;
	} lengths[] = {
		{ "hh", 1 },	    { "h", 2 },		{ "ll", 8 },	    { "L", 8 },
		{ "l", long_size }, { "z", long_size }, { "Z", long_size }, { "t", long_size },
	};

	for (size_t i = 0; i < COUNT_OF(lengths); i++) {
		if (text_starts(*at, lengths[i].letters)) {
			*at += strlen(lengths[i].letters);
			return (uint8_t)lengths[i].size;
		}
	}
	return C_INT.size;
}

/* As in the kernel, all letters and digits after %p belong to it. */
static enum trace_conversion parse_pointer(struct trace_parser *parser, const char **at,
					   struct trace_spec *spec)
{
	const char *letters = spec->letters;

	for (size_t i = 0; is_name_character(**at) && **at != '_'; i++, ++*at)
		if (i < MAX_POINTER_LETTERS)
			spec->letters[i] = **at;
	spec->type.size = (uint8_t)parser->format->kernel->long_size;
	if (letters[0] == 's' || letters[0] == 'f')
		return CONVERT_SYMBOL;
	if (letters[0] == 'S' || letters[0] == 'F' || letters[0] == 'B')
		return CONVERT_SYMBOL_OFFSET;
	if (can_spell_pointee(letters))
		return CONVERT_POINTEE;
	if (letters[0] && !text_equal(letters, "x") && !text_equal(letters, "K"))
		parser_judge(parser, VERDICT_UNFAMILIAR);
	return CONVERT_POINTER;
}

static const uint8_t conversion_of_letter[UINT8_MAX + 1] = {
	['d'] = CONVERT_SIGNED,	   ['i'] = CONVERT_SIGNED,    ['u'] = CONVERT_UNSIGNED,
	['x'] = CONVERT_HEX,	   ['X'] = CONVERT_UPPER_HEX, ['o'] = CONVERT_OCTAL,
	['c'] = CONVERT_CHARACTER, ['s'] = CONVERT_STRING,
};

/* *at is just past the percent sign. */
static void parse_conversion(struct trace_parser *parser, const char **at, struct trace_spec *spec)
{
	parse_flags(at, spec);
	spec->width = parse_amount(parser, at);
	if (**at == '.') {
		++*at;
		if (!(spec->precision = parse_amount(parser, at)))
			spec->precision = node_constant(parser, 0, C_INT);
	}
	spec->type.size = parse_length(at, parser->format->kernel->long_size);

	uint8_t letter = (uint8_t) * *at;
	*at += letter != '\0';
	spec->conversion =
		letter == 'p' ? parse_pointer(parser, at, spec) : conversion_of_letter[letter];
	spec->type.is_signed = spec->conversion == CONVERT_SIGNED;
	if (spec->conversion == CONVERT_NOTHING)
		parser_judge(parser, VERDICT_REFUSED);
	if (!(spec->argument = parse_next_argument(parser)))
		return;

	const struct trace_node *argument = spec->argument;
	/* A field read as unsigned keeps its own width: a short's -1 is ffff, as perf has it. */
	if (argument->operation == OP_LOAD && !spec->type.is_signed)
		spec->type.size = MIN(spec->type.size, argument->stored.size);
	/* Only the pointer was recorded, not what it led to. */
	if (spec->conversion == CONVERT_POINTEE && argument->operation < OP_LITERAL &&
	    argument->operation != OP_CHOOSE)
		spec->conversion = CONVERT_POINTER;
}

/* Most conversions are a field as %d, %u or %x. Marked as plain, they take a short path. */
static void mark_if_plain(struct trace_spec *spec)
{
	const struct trace_node *width = spec->width;
	bool is_signed = spec->conversion == CONVERT_SIGNED;

	if (!is_signed && spec->conversion != CONVERT_UNSIGNED && spec->conversion != CONVERT_HEX)
		return;
	if (spec->precision || spec->aligns_left || spec->shows_base || spec->plus ||
	    (is_signed && spec->fills_zeros))
		return;
	if (width && (width->operation != OP_CONSTANT || width->value > UINT8_MAX))
		return;
	spec->plain_width = width ? (uint8_t)width->value : 0;
	spec->is_plain = spec->argument && spec->argument->operation == OP_LOAD;
}

/* Gives the text room for SHORT_TEXT bytes, so that printing can copy a fixed size. */
static void widen_text(struct trace_parser *parser, struct bytes *text)
{
	uint8_t *wide = arena_alloc(parser->arena, MAX(text->size + 1, SHORT_TEXT));

	if (wide)
		text->data = memcpy(wide, text->data, text->size);
	else
		parser_judge(parser, VERDICT_NO_MEMORY);
}

static void parse_spec(struct trace_parser *parser, const char **at, struct trace_spec *spec)
{
	const char *start = *at, *percent = strchrnul(start, '%');
	bool is_doubled = percent[0] && percent[1] == '%';

	spec->text = parser_safe_text(parser, (const uint8_t *)start,
				      (size_t)(percent - start) + is_doubled);
	*at = percent + (percent[0] != '\0') + is_doubled;
	if (percent[0] && !is_doubled)
		parse_conversion(parser, at, spec);
	widen_text(parser, &spec->text);
	mark_if_plain(spec);
}

static const struct trace_program *parse_program(struct trace_parser *parser, const char *at)
{
	AUTO_VEC(struct trace_spec) specs = { 0 };
	struct trace_program program = { 0 };

	do {
		struct trace_spec *spec = vec_add(&specs);

		if (!spec)
			return NULL;
		parse_spec(parser, &at, spec);
		program.needs_symbols |= spec->conversion == CONVERT_SYMBOL ||
					 spec->conversion == CONVERT_SYMBOL_OFFSET;
	} while (*at && !parser_failed(parser) && specs.count < MAX_SPECS);
	/* As in C, spare arguments are harmless. */
	while (parser_accept(parser, ","))
		parse_expression(parser);
	if (*at || parser->token.kind != TOKEN_END)
		parser_judge(parser, VERDICT_REFUSED);
	program.count = specs.count;
	program.specs = arena_copy(parser->arena, specs.items, specs.count * sizeof(*specs.items));
	return program.specs ? arena_copy(parser->arena, &program, sizeof(program)) : NULL;
}

enum trace_verdict program_compile(const struct trace_format *format, struct arena *arena,
				   const struct trace_program **out)
{
	struct trace_token string = token_at(format->print_text);

	if (string.kind != TOKEN_STRING)
		return VERDICT_REFUSED;

	struct trace_parser parser = { .format = format,
				       .arena = arena,
				       .token = token_after(string) };
	const char *text = (const char *)token_unquote(string, arena).data;
	const struct trace_program *program = text ? parse_program(&parser, text) : NULL;
	if (!program)
		return VERDICT_NO_MEMORY;
	if (parser.verdict == VERDICT_COMPILED)
		*out = program;
	return parser.verdict;
}
