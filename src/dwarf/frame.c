#include "dwarf/frame.h"

#include "dwarf/numbers.h"

static enum step_result read_register(const struct frame_context *context, unsigned number,
				      uint64_t *out)
{
	if (!frame_knows(context->registers, number))
		return STEP_UNKNOWN_REGISTER;
	*out = context->registers->values[number];
	return STEP_DONE;
}

/* The rule's value, or for a saved register its address. `cfa` is NULL for the CFA's own rule. */
static enum step_result locate(const struct frame_context *context, const struct cfi_row *row,
			       const struct cfi_rule *rule, const uint64_t *cfa, uint64_t *out)
{
	enum step_result result = STEP_DONE;
	uint64_t value = cfa ? *cfa : 0;

	if (rule->how == CFI_AT_EXPRESSION || rule->how == CFI_IS_EXPRESSION)
		return frame_evaluate(
			context, cursor_over(rule->expression, rule->expression_size, row->swapped),
			cfa, out);
	if (rule->how == CFI_IS_REGISTER)
		result = read_register(context, rule->number, &value);
	*out = (value + (uint64_t)rule->offset) & all_ones(context->layout->word_size);
	return result;
}

static enum step_result recover(const struct frame_context *context, const struct cfi_row *row,
				unsigned number, uint64_t cfa, uint64_t *out)
{
	const struct frame_layout *layout = context->layout;
	const struct cfi_rule *rule = &row->registers[number];

	if (rule->how == CFI_UNDEFINED)
		return STEP_BAD_RULE;
	if (rule->how == CFI_UNSPECIFIED || rule->how == CFI_SAME) {
		bool is_link_register = number == row->return_column && number != layout->pc;
		bool is_kept = layout->preserved & BIT(number) ||
			       (rule->how == CFI_SAME && number != layout->pc);

		return is_link_register || is_kept ? read_register(context, number, out)
						   : STEP_BAD_RULE;
	}

	enum step_result result = locate(context, row, rule, &cfa, out);
	if (result != STEP_DONE || (rule->how != CFI_AT_OFFSET && rule->how != CFI_AT_EXPRESSION))
		return result;
	/* A slot below the stack pointer was popped by the epilogue, which CFI does not tell. */
	if (number != layout->pc && frame_knows(context->registers, layout->sp) &&
	    *out < context->registers->values[layout->sp])
		return read_register(context, number, out);
	return stack_copy_read(context->stack, *out, layout->word_size, out) ? STEP_DONE
									     : STEP_OUTSIDE_COPY;
}

enum step_result frame_step(const struct frame_context *context, const struct cfi_row *row,
			    struct frame_registers *caller)
{
	const struct frame_layout *layout = context->layout;
	uint64_t cfa, pc, value;
	enum step_result result = locate(context, row, &row->cfa, NULL, &cfa);

	if (result == STEP_DONE)
		result = recover(context, row, row->return_column, cfa, &pc);
	if (result != STEP_DONE)
		return result;
	caller->known = 0;
	caller->vector_granules = context->registers->vector_granules;
	frame_set(caller, layout->sp, cfa);
	for (unsigned number = 0; number < layout->count; number++)
		if (number != row->return_column &&
		    recover(context, row, number, cfa, &value) == STEP_DONE)
			frame_set(caller, number, value);
	frame_set(caller, layout->pc, pc);
	return STEP_DONE;
}

const uint8_t *stack_copy_find(const struct stack_copy *stack, uint64_t address, unsigned size)
{
	struct cursor in = memory_pieces_at(stack->pieces, stack->piece_count, address);

	return cursor_take(&in, size);
}
