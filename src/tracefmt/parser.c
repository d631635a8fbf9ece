/* Parses C's expressions, as they stand in a "print fmt" line, by recursive descent. */
#include "tracefmt/expression.h"

enum { MAX_NESTING = 128 };

bool parser_accept(struct trace_parser *parser, const char *text)
{
	if (parser_failed(parser) || !token_is(parser->token, text))
		return false;
	parser->token = token_after(parser->token);
	return true;
}

bool parser_expect(struct trace_parser *parser, const char *text)
{
	if (!parser_accept(parser, text))
		parser_judge(parser, VERDICT_REFUSED);
	return !parser_failed(parser);
}

static struct trace_token take_token(struct trace_parser *parser)
{
	struct trace_token token = parser->token;

	parser->token = token_after(token);
	return token;
}

const struct trace_field *parser_field(struct trace_parser *parser)
{
	struct trace_token name = take_token(parser);
	const struct trace_field *field = format_find_field(parser->format, name.text, name.length);

	/* In the kernel's source, common_pid is REC->ent.pid. */
	if (token_is(name, "ent") && parser_accept(parser, ".") && parser_accept(parser, "pid"))
		field = trace_format_field(parser->format, "common_pid");
	if (!field)
		parser_judge(parser, VERDICT_REFUSED);
	return field;
}

struct bytes parser_safe_text(struct trace_parser *parser, const uint8_t *text, size_t length)
{
	SCOPED(buffer) safe = { 0 };
	size_t start = 0;

	for (size_t at = 0; text && at <= length; at++) {
		if (at < length && text[at] != '\t' && text[at] != '\n')
			continue;
		buffer_printable(&safe, (const char *)text + start, at - start);
		buffer_add(&safe, text + at, at < length);
		start = at + 1;
	}

	const uint8_t *copy =
		arena_copy(parser->arena, buffer_as_text(&safe), safe.failed ? 0 : safe.size);
	if (text && copy && !safe.failed)
		return (struct bytes){ copy, safe.size };
	parser_judge(parser, VERDICT_NO_MEMORY);
	return (struct bytes){ (const uint8_t *)"", 0 };
}

static const struct trace_node *parse_number(struct trace_parser *parser, struct trace_token token)
{
	char *suffix;
	uint64_t value = strtoull(token.text, &suffix, 0);
	struct trace_int type = C_INT;
	unsigned longs = 0;

	for (; suffix < token.text + token.length; suffix++) {
		if (*suffix == 'u' || *suffix == 'U')
			type.is_signed = false;
		else if (*suffix == 'l' || *suffix == 'L')
			type.size = (uint8_t)(longs++ ? 8 : parser->format->kernel->long_size);
		else
			return parser_judge(parser, VERDICT_REFUSED);
	}
	if (value > UINT32_MAX || (token.text[0] != '0' && trace_int_fit(type, value) != value))
		type.size = 8;
	if (value > INT64_MAX || trace_int_fit(type, value) != value)
		type.is_signed = false;
	return node_constant(parser, value, type);
}

static const struct trace_node *parse_quoted(struct trace_parser *parser, struct trace_token token)
{
	struct bytes text = token_unquote(token, parser->arena);

	if (!text.data)
		return parser_judge(parser, VERDICT_NO_MEMORY);
	if (token.kind == TOKEN_CHARACTER)
		return node_constant(parser, text.data[0], C_INT);
	text = parser_safe_text(parser, text.data, strlen((const char *)text.data));
	return node_new(parser, (struct trace_node){ .operation = OP_LITERAL, .text = text });
}

/* Older kernels leave these enumerators unexpanded. Their values have never changed. */
static const struct trace_node *parse_bare_name(struct trace_parser *parser,
						struct trace_token name)
{
	static const struct {
		const char *name;
		uint8_t value;
	} known[] = {
		{ "false", 0 },
		{ "true", 1 },
		{ "HI_SOFTIRQ", 0 },
		{ "TIMER_SOFTIRQ", 1 },
		{ "NET_TX_SOFTIRQ", 2 },
		{ "NET_RX_SOFTIRQ", 3 },
		{ "BLOCK_SOFTIRQ", 4 },
		{ "BLOCK_IOPOLL_SOFTIRQ", 5 },
		{ "IRQ_POLL_SOFTIRQ", 5 },
		{ "TASKLET_SOFTIRQ", 6 },
		{ "SCHED_SOFTIRQ", 7 },
		{ "HRTIMER_SOFTIRQ", 8 },
		{ "RCU_SOFTIRQ", 9 },
		{ "HRTIMER_NORESTART", 0 },
		{ "HRTIMER_RESTART", 1 },
	};

	for (size_t i = 0; i < COUNT_OF(known); i++)
		if (token_is(name, known[i].name))
			return node_constant(parser, known[i].value, C_INT);
	return node_unknown(parser);
}

static bool starts_operand(struct trace_token token)
{
	return token.kind == TOKEN_SIGN
		       ? token_is(token, "(") || token_is(token, "~") || token_is(token, "!")
		       : token.kind != TOKEN_END;
}

/* Takes "(TYPE)" if that comes next. No list of typedefs exists, so this goes by the shape. */
static bool accept_type(struct trace_parser *parser, bool is_certain, struct trace_int *type)
{
	if (!token_is(parser->token, "("))
		return false;

	struct trace_token first = token_after(parser->token), end = first;
	size_t words = 0;
	for (; end.kind == TOKEN_NAME; end = token_after(end))
		words++;
	for (; words && token_is(end, "*"); end = token_after(end))
		words++;
	if (!words || !token_is(end, ")"))
		return false;
	*type = trace_int_named(first.text, (size_t)(end.text - first.text),
				parser->format->kernel->long_size);
	if (!is_certain && !type->size && words == 1 && !starts_operand(token_after(end)))
		return false;
	parser->token = token_after(end);
	return true;
}

static const struct trace_node *parse_sizeof(struct trace_parser *parser)
{
	struct trace_int type, size_type = { (uint8_t)parser->format->kernel->long_size, false };

	if (accept_type(parser, true, &type))
		return type.size ? node_constant(parser, type.size, size_type)
				 : parser_judge(parser, VERDICT_REFUSED);
	parser_expect(parser, "(");

	const struct trace_node *operand = parse_expression(parser);
	if (!operand || !parser_expect(parser, ")"))
		return NULL;
	if (operand->operation == OP_ARRAY)
		return node_constant(parser, operand->field->size, size_type);
	type = operand->operation == OP_LOAD ? operand->stored : operand->type;
	return node_constant(parser, type.size, size_type);
}

static const struct trace_node *parse_named(struct trace_parser *parser, struct trace_token name)
{
	if (token_is(name, "REC"))
		return parser_expect(parser, "->") ? node_field(parser, parser_field(parser))
						   : NULL;
	if (token_is(name, "sizeof"))
		return parse_sizeof(parser);
	if (!parser_accept(parser, "("))
		return parse_bare_name(parser, name);

	const struct trace_node *result = parse_call(parser, name);
	return parser_expect(parser, ")") ? result : NULL;
}

static const struct trace_node *parse_parenthesised(struct trace_parser *parser)
{
	/* Macros leave "(REC)->field". */
	if (token_is(parser->token, "REC") && token_is(token_after(parser->token), ")")) {
		struct trace_token name = take_token(parser);

		take_token(parser);
		return parse_named(parser, name);
	}

	const struct trace_node *inner = parse_expression(parser);
	return parser_expect(parser, ")") ? inner : NULL;
}

static const struct trace_node *parse_primary(struct trace_parser *parser)
{
	struct trace_token token = take_token(parser);

	switch (token.kind) {
	case TOKEN_NUMBER:
		return parse_number(parser, token);
	case TOKEN_STRING:
	case TOKEN_CHARACTER:
		return parse_quoted(parser, token);
	case TOKEN_NAME:
		return parse_named(parser, token);
	default:
		return token_is(token, "(") ? parse_parenthesised(parser)
					    : parser_judge(parser, VERDICT_REFUSED);
	}
}

static const struct trace_node *parse_postfix(struct trace_parser *parser)
{
	const struct trace_node *node = parse_primary(parser);

	while (parser_accept(parser, "[")) {
		node = node_item(parser, node, parse_expression(parser));
		parser_expect(parser, "]");
	}
	return node;
}

/* Bounds the recursion, all of which passes through here. */
static const struct trace_node *
nested(struct trace_parser *parser, const struct trace_node *(*parse)(struct trace_parser *parser))
{
	if (parser_failed(parser) || parser->nesting == MAX_NESTING)
		return parser_judge(parser, VERDICT_REFUSED);
	parser->nesting++;

	const struct trace_node *node = parse(parser);
	parser->nesting--;
	return parser_failed(parser) ? NULL : node;
}

static const struct trace_node *parse_unary(struct trace_parser *parser)
{
	/* Each is a binary operation with a constant on the left. */
	static const struct {
		const char *sign;
		enum trace_operation operation;
		int left;
	} prefixes[] = {
		{ "-", OP_SUBTRACT, 0 },
		{ "+", OP_ADD, 0 },
		{ "~", OP_BIT_XOR, -1 },
		{ "!", OP_EQUAL, 0 },
	};
	struct trace_int type;

	for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
		if (!parser_accept(parser, prefixes[i].sign))
			continue;

		const struct trace_node *left =
			node_constant(parser, (uint64_t)prefixes[i].left, C_INT);
		return node_binary(parser, prefixes[i].operation, left,
				   nested(parser, parse_unary));
	}
	if (parser_accept(parser, "&")) {
		const struct trace_node *operand = nested(parser, parse_unary);

		if (!operand || !operand->field)
			return parser_judge(parser, VERDICT_REFUSED);
		return node_new(parser, (struct trace_node){ .operation = OP_ARRAY,
							     .field = operand->field });
	}
	if (accept_type(parser, false, &type))
		return node_cast(parser, nested(parser, parse_unary), type);
	return parse_postfix(parser);
}

struct infix {
	const char *sign;
	enum trace_operation operation;
	unsigned precedence;
};

static const struct infix *find_infix(struct trace_token token)
{
	static const struct infix infixes[] = {
		{ "*", OP_MULTIPLY, 10 },
		{ "/", OP_DIVIDE, 10 },
		{ "%", OP_REMAINDER, 10 },
		{ "+", OP_ADD, 9 },
		{ "-", OP_SUBTRACT, 9 },
		{ "<<", OP_SHIFT_LEFT, 8 },
		{ ">>", OP_SHIFT_RIGHT, 8 },
		{ "<", OP_LESS, 7 },
		{ "<=", OP_LESS_OR_EQUAL, 7 },
		{ ">", OP_GREATER, 7 },
		{ ">=", OP_GREATER_OR_EQUAL, 7 },
		{ "==", OP_EQUAL, 6 },
		{ "!=", OP_UNEQUAL, 6 },
		{ "&", OP_BIT_AND, 5 },
		{ "^", OP_BIT_XOR, 4 },
		{ "|", OP_BIT_OR, 3 },
		{ "&&", OP_AND, 2 },
		{ "||", OP_OR, 1 },
	};

	for (size_t i = 0; i < COUNT_OF(infixes); i++)
		if (token_is(token, infixes[i].sign))
			return &infixes[i];
	return NULL;
}

static const struct trace_node *parse_binary(struct trace_parser *parser, unsigned above)
{
	const struct trace_node *left = parse_unary(parser);
	const struct infix *infix;

	while (left && (infix = find_infix(parser->token)) && infix->precedence > above) {
		take_token(parser);
		left = node_binary(parser, infix->operation, left,
				   parse_binary(parser, infix->precedence));
	}
	return left;
}

static const struct trace_node *parse_conditional(struct trace_parser *parser)
{
	const struct trace_node *condition = parse_binary(parser, 0);

	if (!parser_accept(parser, "?"))
		return condition;

	const struct trace_node *chosen = parse_expression(parser);
	parser_expect(parser, ":");
	return node_choose(parser, condition, chosen, parse_expression(parser));
}

const struct trace_node *parse_expression(struct trace_parser *parser)
{
	return nested(parser, parse_conditional);
}

const struct trace_node *parse_next_argument(struct trace_parser *parser)
{
	parser_expect(parser, ",");
	return parse_expression(parser);
}
