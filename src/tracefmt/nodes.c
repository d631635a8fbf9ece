/* Builds expression trees: C's types for results, and constants folded. */
#include "tracefmt/expression.h"

/* Evaluation recurses this far at most. */
enum { MAX_DEPTH = 200 };

const struct trace_node *parser_judge(struct trace_parser *parser, enum trace_verdict verdict)
{
	parser->verdict = MAX(parser->verdict, verdict);
	return NULL;
}

const struct trace_node *node_new(struct trace_parser *parser, struct trace_node node)
{
	const struct trace_node *operands[] = { node.a, node.b, node.c };
	bool is_constant = node.operation >= OP_CAST && node.operation < OP_LITERAL;

	if (parser_failed(parser))
		return NULL;
	for (size_t i = 0; i < COUNT_OF(operands); i++) {
		if (!operands[i])
			continue;
		is_constant &= operands[i]->operation == OP_CONSTANT;
		node.is_guess |= operands[i]->is_guess;
		node.depth = MAX(node.depth, operands[i]->depth + 1);
	}
	if (node.depth > MAX_DEPTH)
		return parser_judge(parser, VERDICT_REFUSED);
	if (is_constant) {
		struct trace_printing no_sample = { .kernel = parser->format->kernel };

		node = (struct trace_node){ .value = node_number(&node, &no_sample),
					    .type = node.type,
					    .is_guess = node.is_guess };
	}

	const struct trace_node *copy = arena_copy(parser->arena, &node, sizeof(node));
	return copy ? copy : parser_judge(parser, VERDICT_NO_MEMORY);
}

static struct trace_int promoted(struct trace_int type)
{
	return type.size < C_INT.size ? C_INT : type;
}

static struct trace_int common_type(struct trace_int a, struct trace_int b)
{
	if (a.size != b.size)
		return promoted(a.size > b.size ? a : b);
	return promoted((struct trace_int){ a.size, a.is_signed && b.is_signed });
}

const struct trace_node *node_constant(struct trace_parser *parser, uint64_t value,
				       struct trace_int type)
{
	return node_new(parser, (struct trace_node){
					.operation = OP_CONSTANT, .type = type, .value = value });
}

const struct trace_node *node_unknown(struct trace_parser *parser)
{
	return node_new(parser, (struct trace_node){ .type = C_INT, .is_guess = true });
}

/* A number that is stored as `type`, with the type that C's promotions give it. */
static const struct trace_node *node_stored_as(struct trace_parser *parser, struct trace_int type,
					       struct trace_node node)
{
	node.stored = type;
	node.type = promoted(type);
	return node_new(parser, node);
}

const struct trace_node *node_cast(struct trace_parser *parser, const struct trace_node *a,
				   struct trace_int type)
{
	if (!a || !type.size || a->operation >= OP_LITERAL)
		return a;
	if (a->operation == OP_LOAD && a->stored.size == type.size)
		return node_stored_as(parser, type, *a);
	return node_stored_as(parser, type, (struct trace_node){ .operation = OP_CAST, .a = a });
}

static const struct trace_node *advance_array(struct trace_parser *parser,
					      const struct trace_node *array,
					      const struct trace_node *items)
{
	struct trace_node rest = *array;

	if (items->operation != OP_CONSTANT || items->value > UINT16_MAX)
		return parser_judge(parser, VERDICT_REFUSED);
	rest.value += items->value * array->field->item_size;
	return node_new(parser, rest);
}

const struct trace_node *node_binary(struct trace_parser *parser, enum trace_operation operation,
				     const struct trace_node *a, const struct trace_node *b)
{
	if (!a || !b)
		return NULL;
	if (operation == OP_ADD && a->operation == OP_ARRAY)
		return advance_array(parser, a, b);

	bool shifts = operation == OP_SHIFT_LEFT || operation == OP_SHIFT_RIGHT;
	struct trace_int type = shifts ? promoted(a->type) : common_type(a->type, b->type);
	return node_new(parser, (struct trace_node){ .operation = operation,
						     .type = operation >= OP_LESS ? C_INT : type,
						     .stored = type,
						     .a = a,
						     .b = b });
}

const struct trace_node *node_choose(struct trace_parser *parser, const struct trace_node *a,
				     const struct trace_node *b, const struct trace_node *c)
{
	if (!a || !b || !c)
		return NULL;
	return node_new(parser, (struct trace_node){ .operation = OP_CHOOSE,
						     .type = common_type(b->type, c->type),
						     .a = a,
						     .b = b,
						     .c = c });
}

const struct trace_node *node_field(struct trace_parser *parser, const struct trace_field *field)
{
	if (!field)
		return NULL;
	if (field->is_array)
		return node_new(parser,
				(struct trace_node){ .operation = OP_ARRAY, .field = field });

	struct trace_node load = { .operation = OP_LOAD, .value = field->offset, .field = field };
	return node_stored_as(parser, (struct trace_int){ (uint8_t)field->size, field->is_signed },
			      load);
}

const struct trace_node *node_item(struct trace_parser *parser, const struct trace_node *array,
				   const struct trace_node *index)
{
	if (!array || !index)
		return NULL;
	if (array->operation != OP_ARRAY)
		return parser_judge(parser, VERDICT_REFUSED);

	const struct trace_field *field = array->field;
	struct trace_int type = { field->item_size, field->is_signed };
	struct trace_node item = { .operation = OP_ITEM, .a = array, .b = index };

	/* An item at a fixed offset is read like a field. */
	if (index->operation == OP_CONSTANT && field->storage == TRACE_INLINE && !array->value &&
	    index->value < field->size / type.size)
		item = (struct trace_node){ .operation = OP_LOAD,
					    .value = field->offset + index->value * type.size };
	return node_stored_as(parser, type, item);
}
