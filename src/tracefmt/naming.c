#include "tracefmt/naming.h"

#include "tracefmt/program.h"

static bool is_value_of(const struct trace_node *node, const struct trace_field *field)
{
	while (node->operation == OP_CAST ||
	       (node->operation == OP_BIT_AND && node->b->operation == OP_CONSTANT))
		node = node->a;
	return node->operation == OP_LOAD && node->field == field;
}

/* The parser limits a tree's depth. */
static const struct trace_node *find_naming(const struct trace_node *node,
					    const struct trace_field *field)
{
	if (!node)
		return NULL;
	if (node->operation == OP_CHOOSE)
		return find_naming(node->b, field) ?: find_naming(node->c, field);

	bool names = node->operation == OP_FLAGS || node->operation == OP_SYMBOLIC;
	return names && is_value_of(node->a, field) ? node : NULL;
}

const struct trace_node *trace_format_naming(const struct trace_format *format,
					     const struct trace_field *field)
{
	const struct trace_node *found = NULL;

	for (size_t i = 0; !found && format->program && i < format->program->count; i++)
		found = find_naming(format->program->specs[i].argument, field);
	return found;
}
