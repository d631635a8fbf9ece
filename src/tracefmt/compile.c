/* Pairs the conversions of a format string with the arguments that follow it. */
#include "base/text.h"
#include "tracefmt/program.h"
#include "tracefmt/spell.h"

enum { MAX_STEPS = 1024 };

static void parse_flags(const char **at, struct trace_op *step)
{
	for (; **at && strchr("-0#+ ", **at); ++*at) {
		step->aligns_left |= **at == '-';
		step->fills_zeros |= **at == '0';
		step->shows_base |= **at == '#';
		if (**at == '+' || (**at == ' ' && !step->plus))
			step->plus = **at;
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
					   struct trace_op *step)
{
	const char *letters = step->letters;

	for (size_t i = 0; is_name_character(**at) && **at != '_'; i++, ++*at)
		if (i < MAX_POINTER_LETTERS)
			step->letters[i] = **at;
	step->type.size = (uint8_t)parser->format->kernel->long_size;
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

static enum trace_conversion conversion_of(char letter)
{
	switch (letter) {
	case 'd':
	case 'i':
		return CONVERT_SIGNED;
	case 'u':
		return CONVERT_UNSIGNED;
	case 'x':
		return CONVERT_HEX;
	case 'X':
		return CONVERT_UPPER_HEX;
	case 'o':
		return CONVERT_OCTAL;
	case 'c':
		return CONVERT_CHARACTER;
	case 's':
		return CONVERT_STRING;
	default:
		return CONVERT_NOTHING;
	}
}

/* *at is just past the percent sign. */
static void parse_conversion(struct trace_parser *parser, const char **at, struct trace_op *step)
{
	parse_flags(at, step);
	step->width = parse_amount(parser, at);
	if (**at == '.') {
		++*at;
		if (!(step->precision = parse_amount(parser, at)))
			step->precision = node_constant(parser, 0, C_INT);
	}
	step->type.size = parse_length(at, parser->format->kernel->long_size);

	char letter = **at;
	*at += letter != '\0';
	step->conversion = letter == 'p' ? parse_pointer(parser, at, step) : conversion_of(letter);
	step->type.is_signed = step->conversion == CONVERT_SIGNED;
	if (step->conversion == CONVERT_NOTHING)
		parser_judge(parser, VERDICT_REFUSED);
	if (!(step->argument = parse_next_argument(parser)))
		return;

	const struct trace_node *argument = step->argument;
	/* A field read as unsigned keeps its own width: a short's -1 is ffff, as perf has it. */
	if (argument->operation == OP_LOAD && !step->type.is_signed)
		step->type.size = MIN(step->type.size, argument->stored.size);
	/* Only the pointer was recorded, not what it led to. */
	if (step->conversion == CONVERT_POINTEE && argument->operation < OP_LITERAL &&
	    argument->operation != OP_CHOOSE)
		step->conversion = CONVERT_POINTER;
}

/* Most steps of most formats are, and run on a short path. */
static void mark_if_plain(struct trace_op *step)
{
	const struct trace_node *width = step->width;
	bool is_signed = step->conversion == CONVERT_SIGNED;

	if (!is_signed && step->conversion != CONVERT_UNSIGNED && step->conversion != CONVERT_HEX)
		return;
	if (step->precision || step->aligns_left || step->shows_base || step->plus ||
	    (is_signed && step->fills_zeros))
		return;
	if (width && (width->operation != OP_CONSTANT || width->value > UINT8_MAX))
		return;
	step->plain_width = width ? (uint8_t)width->value : 0;
	step->is_plain = step->argument && step->argument->operation == OP_LOAD;
}

static void widen_text(struct trace_parser *parser, struct bytes *text)
{
	uint8_t *wide = arena_alloc(parser->arena, MAX(text->size + 1, SHORT_TEXT));

	if (wide)
		text->data = memcpy(wide, text->data, text->size);
	else
		parser_judge(parser, VERDICT_NO_MEMORY);
}

static void parse_step(struct trace_parser *parser, const char **at, struct trace_op *step)
{
	const char *start = *at, *percent = strchrnul(start, '%');
	bool is_doubled = percent[0] && percent[1] == '%';

	step->text = parser_safe_text(parser, (const uint8_t *)start,
				      (size_t)(percent - start) + is_doubled);
	*at = percent + (percent[0] != '\0') + is_doubled;
	if (percent[0] && !is_doubled)
		parse_conversion(parser, at, step);
	widen_text(parser, &step->text);
	mark_if_plain(step);
}

static const struct trace_program *parse_program(struct trace_parser *parser, const char *at)
{
	AUTO_VEC(struct trace_op) steps = { 0 };
	struct trace_program program = { 0 };

	do {
		struct trace_op *step = vec_add(&steps);

		if (!step)
			return NULL;
		parse_step(parser, &at, step);
		program.needs_symbols |= step->conversion == CONVERT_SYMBOL ||
					 step->conversion == CONVERT_SYMBOL_OFFSET;
	} while (*at && !parser_failed(parser) && steps.count < MAX_STEPS);
	/* As in C, spare arguments are harmless. */
	while (parser_accept(parser, ","))
		parse_expression(parser);
	if (*at || parser->token.kind != TOKEN_END)
		parser_judge(parser, VERDICT_REFUSED);
	program.count = steps.count;
	program.steps = arena_copy(parser->arena, steps.items, steps.count * sizeof(*steps.items));
	return program.steps ? arena_copy(parser->arena, &program, sizeof(program)) : NULL;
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
