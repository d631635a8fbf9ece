#include "count/formula.h"

#include <math.h>
#include <string.h>

static bool holds(double value)
{
	return !isnan(value) && value != 0;
}

double formula_combine(enum formula_operation operation, double a, double b)
{
	/* One side may settle these, even if the other is unknown. */
	if (operation == NODE_OR && (holds(a) || holds(b)))
		return 1;
	if (operation == NODE_AND && (a == 0 || b == 0))
		return 0;
	if (isnan(a) || isnan(b))
		return NAN;
	switch (operation) {
	case NODE_ADD:
		return a + b;
	case NODE_SUBTRACT:
		return a - b;
	case NODE_MULTIPLY:
		return a * b;
	case NODE_DIVIDE:
		return b == 0 ? NAN : a / b;
	case NODE_REMAINDER:
		return fmod(trunc(a), trunc(b));
	case NODE_RATIO:
		return b == 0 ? 0 : a / b;
	case NODE_MIN:
		return MIN(a, b);
	case NODE_MAX:
		return MAX(a, b);
	case NODE_LESS:
		return a < b;
	case NODE_GREATER:
		return a > b;
	case NODE_AT_MOST:
		return a <= b;
	case NODE_AT_LEAST:
		return a >= b;
	case NODE_XOR:
		return holds(a) != holds(b);
	default:
		return operation == NODE_AND;
	}
}

static double evaluate(const struct formula_node *node, const double *values,
		       const struct operand_value *operands)
{
	const uint32_t *inputs = node->inputs;

	switch (node->operation) {
	case NODE_NUMBER:
		return node->number;
	case NODE_COUNT:
		return operands[inputs[0]].count;
	case NODE_RAW_COUNT:
		return operands[inputs[0]].raw;
	case NODE_BOXES:
		return operands[inputs[0]].boxes;
	case NODE_IF:
		return isnan(values[inputs[1]]) ? NAN
						: values[inputs[holds(values[inputs[1]]) ? 0 : 2]];
	default:
		return formula_combine(node->operation, values[inputs[0]], values[inputs[1]]);
	}
}

struct formula_result formula_evaluate(const struct formula *formula,
				       const struct operand_value *operands)
{
	double values[MAX_NODES];

	assert(formula->value < formula->node_count);
	memset(values, 0, formula->node_count * sizeof(*values));
	for (uint32_t i = 0; i < formula->node_count; i++)
		values[i] = evaluate(&formula->nodes[i], values, operands);

	double value = values[formula->value];
	double past = formula->threshold == NO_NODE ? NAN : values[formula->threshold];
	if (!isfinite(value))
		return (struct formula_result){ NAN, NAN };
	return (struct formula_result){ value, isnan(past) ? (double)NAN : holds(past) };
}
