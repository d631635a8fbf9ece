/* Works out an expression's value for one sample, as a number or as text. */
#include "tracefmt/expression.h"
#include "tracefmt/spell.h"

/* Where C would trap, the result is zero. */
static uint64_t divide(const struct trace_node *node, uint64_t a, uint64_t b)
{
	bool wants_quotient = node->operation == OP_DIVIDE;

	if (!b)
		return 0;
	if (!node->stored.is_signed)
		return wants_quotient ? a / b : a % b;
	if (b == UINT64_MAX)
		return wants_quotient ? -a : 0;
	return (uint64_t)(wants_quotient ? (int64_t)a / (int64_t)b : (int64_t)a % (int64_t)b);
}

static uint64_t operate(const struct trace_node *node, uint64_t a, uint64_t b)
{
	uint64_t left = trace_int_fit(node->stored, a), right = trace_int_fit(node->stored, b);
	bool is_signed = node->stored.is_signed;
	int order = is_signed ? COMPARE((int64_t)left, (int64_t)right) : COMPARE(left, right);

	switch (node->operation) {
	case OP_MULTIPLY:
		return left * right;
	case OP_DIVIDE:
	case OP_REMAINDER:
		return divide(node, left, right);
	case OP_ADD:
		return left + right;
	case OP_SUBTRACT:
		return left - right;
	case OP_SHIFT_LEFT:
		return left << (b & 63);
	case OP_SHIFT_RIGHT:
		return is_signed ? (uint64_t)((int64_t)left >> (b & 63)) : left >> (b & 63);
	case OP_BIT_AND:
		return left & right;
	case OP_BIT_XOR:
		return left ^ right;
	case OP_BIT_OR:
		return left | right;
	case OP_LESS:
		return order < 0;
	case OP_LESS_OR_EQUAL:
		return order <= 0;
	case OP_GREATER:
		return order > 0;
	case OP_GREATER_OR_EQUAL:
		return order >= 0;
	case OP_EQUAL:
		return order == 0;
	case OP_UNEQUAL:
		return order != 0;
	case OP_AND:
		return a && b;
	default:
		return a || b;
	}
}

static const struct trace_node *chosen(const struct trace_node *node,
				       const struct trace_printing *sample)
{
	while (node->operation == OP_CHOOSE)
		node = node_number(node->a, sample) ? node->b : node->c;
	return node;
}

uint64_t node_number(const struct trace_node *node, const struct trace_printing *sample)
{
	struct trace_int stored = node->stored;
	bool swapped = sample->kernel->swapped;

	switch (node->operation) {
	case OP_CONSTANT:
		return node->value;
	case OP_LOAD:
		return node_load(node, sample);
	case OP_ITEM:
		return trace_int_fit(stored, trace_load(node_bytes(node->a, sample),
							node_number(node->b, sample) * stored.size,
							stored.size, swapped));
	case OP_LENGTH:
		return trace_field_bytes(node->field, sample->raw).size;
	case OP_CAST:
		return trace_int_fit(stored, node_number(node->a, sample));
	case OP_CHOOSE:
		return trace_int_fit(node->type, node_number(chosen(node, sample), sample));
	default:
		break;
	}
	if (node->operation >= OP_LITERAL)
		return 1; /* a pointer, of which only its truth can be known */
	return trace_int_fit(node->type, operate(node, node_number(node->a, sample),
						 node_number(node->b, sample)));
}

struct bytes node_bytes(const struct trace_node *node, const struct trace_printing *sample)
{
	struct bytes all = { 0 };

	node = chosen(node, sample);
	if (node->operation == OP_ARRAY)
		all = trace_field_bytes(node->field, sample->raw);

	struct cursor rest = cursor_from(all, node->value, false);
	return cursor_rest(&rest);
}

static void add_bytes(struct buffer *out, struct bytes text)
{
	buffer_add(out, text.data, text.size);
}

static void print_symbolic(const struct trace_node *node, uint64_t value, struct buffer *out)
{
	for (size_t i = 0; i < node->name_count; i++) {
		if (node->names[i].value == value) {
			add_bytes(out, node->names[i].name);
			return;
		}
	}
	spell_address(value, out);
}

static void print_flags(const struct trace_node *node, uint64_t value, struct buffer *out)
{
	struct bytes separator = { 0 };

	for (size_t i = 0; value && i < node->name_count; i++) {
		uint64_t mask = node->names[i].value;

		if (!mask || (value & mask) != mask)
			continue;
		add_bytes(out, separator);
		add_bytes(out, node->names[i].name);
		separator = node->text;
		value &= ~mask;
	}
	if (value) {
		add_bytes(out, separator);
		spell_address(value, out);
	}
}

static void print_string(struct bytes text, size_t limit, struct buffer *out)
{
	const char *start = (const char *)text.data;

	buffer_printable(out, start, strnlen(start, MIN(text.size, limit)));
}

static void print_kernel_string(const struct trace_node *node, size_t limit,
				const struct trace_printing *sample)
{
	uint64_t address = node_number(node, sample);
	const struct bytes *text = kernel_strings_find(&sample->kernel->strings, address);

	if (text)
		print_string(*text, limit, sample->out);
	else if (node->operation != OP_CONSTANT)
		buffer_hex(sample->out, address, 0, '0');
}

static void print_items(const struct trace_node *node, const struct trace_printing *sample)
{
	struct bytes items = node_bytes(node->a, sample);
	uint64_t count = node_number(node->b, sample);
	uint64_t size = node->c ? node_number(node->c, sample) : 1;

	if (size != 2 && size != 4 && size != 8)
		size = 1;
	items.size = (int64_t)count < 0 ? 0 : MIN(count, items.size / size) * size;
	if (node->operation == OP_HEX)
		spell_hex_bytes(items, (char)node->text.data[0], sample->out);
	else
		spell_items(items, (unsigned)size, sample->kernel->swapped, sample->out);
}

void node_print(const struct trace_node *node, size_t limit, const struct trace_printing *sample)
{
	struct buffer *out = sample->out;

	node = chosen(node, sample);
	switch (node->operation) {
	case OP_LITERAL:
		buffer_add(out, node->text.data, MIN(node->text.size, limit));
		break;
	case OP_ARRAY:
		print_string(node_bytes(node, sample), limit, out);
		break;
	case OP_SYMBOLIC:
		print_symbolic(node, trace_int_fit(node->stored, node_number(node->a, sample)),
			       out);
		break;
	case OP_FLAGS:
		print_flags(node, trace_int_fit(node->stored, node_number(node->a, sample)), out);
		break;
	case OP_HEX:
	case OP_ITEMS:
		print_items(node, sample);
		break;
	case OP_BITMASK:
		spell_bitmask(trace_field_bytes(node->field, sample->raw), sample->kernel, out);
		break;
	case OP_CPU_LIST:
		spell_bit_list(trace_field_bytes(node->field, sample->raw), sample->kernel, out);
		break;
	default:
		print_kernel_string(node, limit, sample);
	}
}
