/* Parses calls of the kernel's helpers in a "print fmt" line, such as __print_flags. */
#include "tracefmt/expression.h"

static bool is_null(const struct trace_node *node)
{
	return node->operation == OP_CONSTANT && !node->value;
}

/* `{ 1, "name" }`. False for one that names nothing: an end marker, or a value not known. */
static bool parse_named_value(struct trace_parser *parser, struct trace_named_value *out)
{
	if (!parser_expect(parser, "{") || parser_accept(parser, "}"))
		return false;

	const struct trace_node *value = parse_expression(parser),
				*name = parse_next_argument(parser);
	parser_accept(parser, ",");
	if (!parser_expect(parser, "}") || !value || !name || is_null(name))
		return false;
	if (value->operation != OP_CONSTANT || name->operation != OP_LITERAL) {
		parser_judge(parser, VERDICT_REFUSED);
		return false;
	}
	*out = (struct trace_named_value){ value->value, name->text };
	return !value->is_guess;
}

static const struct trace_node *parse_names(struct trace_parser *parser, struct trace_node node)
{
	AUTO_VEC(struct trace_named_value) names = { 0 };

	if (!(node.a = parse_expression(parser)))
		return NULL;
	if (node.operation == OP_FLAGS) {
		const struct trace_node *separator = parse_next_argument(parser);

		if (!separator || separator->operation != OP_LITERAL)
			return parser_judge(parser, VERDICT_REFUSED);
		node.text = separator->text;
	}
	/* Values are compared at the operand's width, so that -1 finds an int's -1. */
	node.stored.size = node.a->operation == OP_LOAD && node.a->stored.is_signed
				   ? node.a->stored.size
				   : node.a->type.size;
	while (parser_accept(parser, ",") && !token_is(parser->token, ")")) {
		struct trace_named_value named;

		if (!parse_named_value(parser, &named))
			continue;
		if ((int64_t)named.value < 0)
			named.value = trace_int_fit(node.stored, named.value);
		if (!vec_push(&names, named))
			return parser_judge(parser, VERDICT_NO_MEMORY);
	}
	node.name_count = names.count;
	if (names.count && !(node.names = arena_copy(parser->arena, names.items,
						     names.count * sizeof(*names.items))))
		return parser_judge(parser, VERDICT_NO_MEMORY);
	return node_new(parser, node);
}

static const struct trace_node *parse_field_name(struct trace_parser *parser,
						 struct trace_node node)
{
	node.field = parser_field(parser);
	return node_new(parser, node);
}

static const struct trace_node *parse_array_and_count(struct trace_parser *parser,
						      struct trace_node node)
{
	node.a = parse_expression(parser);
	node.b = parse_next_argument(parser);
	if (node.operation == OP_ITEMS)
		node.c = parse_next_argument(parser);
	return node_new(parser, node);
}

static const struct trace_node *parse_whole_array(struct trace_parser *parser,
						  struct trace_node node)
{
	node.a = parse_field_name(parser, (struct trace_node){ .operation = OP_ARRAY });
	node.b = node_constant(parser, INT32_MAX, C_INT);
	node.c = parse_next_argument(parser);
	return node_new(parser, node);
}

static const struct trace_node *parse_first_of_two(struct trace_parser *parser,
						   struct trace_node node)
{
	node.a = parse_expression(parser);
	parse_next_argument(parser);
	return node.a;
}

/* A helper that is not in the table below. Its arguments are parsed only to check their syntax. */
static const struct trace_node *parse_unfamiliar(struct trace_parser *parser)
{
	parser_judge(parser, VERDICT_UNFAMILIAR);
	if (!token_is(parser->token, ")"))
		do
			parse_expression(parser);
		while (parser_accept(parser, ","));
	return node_unknown(parser);
}

const struct trace_node *parse_call(struct trace_parser *parser, struct trace_token name)
{
	static const struct {
		const char *name;
		const struct trace_node *(*parse)(struct trace_parser *parser,
						  struct trace_node node);
		enum trace_operation operation;
		const char *separator;
	} functions[] = {
		{ "__get_str", parse_field_name, OP_ARRAY },
		{ "__get_rel_str", parse_field_name, OP_ARRAY },
		{ "__get_dynamic_array", parse_field_name, OP_ARRAY },
		{ "__get_rel_dynamic_array", parse_field_name, OP_ARRAY },
		{ "__get_sockaddr", parse_field_name, OP_ARRAY },
		{ "__get_rel_sockaddr", parse_field_name, OP_ARRAY },
		{ "__get_dynamic_array_len", parse_field_name, OP_LENGTH },
		{ "__get_rel_dynamic_array_len", parse_field_name, OP_LENGTH },
		{ "__get_bitmask", parse_field_name, OP_BITMASK },
		{ "__get_rel_bitmask", parse_field_name, OP_BITMASK },
		{ "__get_cpumask", parse_field_name, OP_CPU_LIST },
		{ "__get_rel_cpumask", parse_field_name, OP_CPU_LIST },
		{ "__print_symbolic", parse_names, OP_SYMBOLIC },
		{ "__print_symbolic_u64", parse_names, OP_SYMBOLIC },
		{ "__print_flags", parse_names, OP_FLAGS },
		{ "__print_flags_u64", parse_names, OP_FLAGS },
		{ "__print_hex", parse_array_and_count, OP_HEX, " " },
		{ "__print_hex_str", parse_array_and_count, OP_HEX },
		{ "__print_array", parse_array_and_count, OP_ITEMS },
		{ "__print_dynamic_array", parse_whole_array, OP_ITEMS },
		{ "__builtin_expect", parse_first_of_two },
	};

	for (size_t i = 0; i < COUNT_OF(functions); i++) {
		if (!token_is(name, functions[i].name))
			continue;

		const char *separator = functions[i].separator ? functions[i].separator : "";
		struct trace_node node = { .operation = functions[i].operation,
					   .type = C_INT,
					   .text = { (const uint8_t *)separator,
						     strlen(separator) } };
		return functions[i].parse(parser, node);
	}
	return parse_unfamiliar(parser);
}
