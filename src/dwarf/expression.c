/* Evaluates DWARF expressions (DW_OP_*): the part that call-frame information may use. */
#include "dwarf/frame.h"

#include "dwarf/numbers.h"

enum {
	OP_DEREF = 0x06,
	OP_CONST1U = 0x08, /* then signed and unsigned in turn, for 1, 2, 4 and 8 bytes */
	OP_CONST8S = 0x0f,
	OP_CONSTU,
	OP_CONSTS,
	OP_DUP,
	OP_DROP,
	OP_OVER,
	OP_PICK,
	OP_SWAP,
	OP_ROT,
	OP_ABS = 0x19,
	OP_AND,
	OP_DIV,
	OP_MINUS,
	OP_MOD,
	OP_MUL,
	OP_NEG,
	OP_NOT,
	OP_OR,
	OP_PLUS,
	OP_PLUS_UCONST,
	OP_SHL,
	OP_SHR,
	OP_SHRA,
	OP_XOR,
	OP_BRA,
	OP_EQ,
	OP_GE,
	OP_GT,
	OP_LE,
	OP_LT,
	OP_NE,
	OP_SKIP,
	OP_LIT0 = 0x30,
	OP_LIT31 = 0x4f,
	OP_BREG0 = 0x70,
	OP_BREG31 = 0x8f,
	OP_BREGX = 0x92,
	OP_DEREF_SIZE = 0x94,
	OP_NOP = 0x96,
};

enum { MAX_VALUES = 32, MAX_OPERATIONS = 256 };

struct evaluation {
	const struct frame_context *context;
	struct cursor whole, code;
	uint64_t values[MAX_VALUES];
	size_t count;
	enum step_result result;
};

static uint64_t fail(struct evaluation *state, enum step_result result)
{
	if (state->result == STEP_DONE)
		state->result = result;
	return 0;
}

static void push(struct evaluation *state, uint64_t value)
{
	if (state->count == MAX_VALUES)
		fail(state, STEP_BAD_RULE);
	else
		state->values[state->count++] = value & all_ones(state->context->layout->word_size);
}

static uint64_t peek(struct evaluation *state, size_t depth)
{
	return depth < state->count ? state->values[state->count - 1 - depth]
				    : fail(state, STEP_BAD_RULE);
}

static uint64_t pop(struct evaluation *state)
{
	return state->count ? state->values[--state->count] : fail(state, STEP_BAD_RULE);
}

static int64_t as_signed(const struct evaluation *state, uint64_t value)
{
	return (int64_t)sign_extend(value, state->context->layout->word_size);
}

static uint64_t register_plus_offset(struct evaluation *state, uint64_t number)
{
	const struct frame_registers *registers = state->context->registers;

	if (number == ARM64_VECTOR_GRANULES && registers->vector_granules)
		return registers->vector_granules + read_sleb(&state->code);
	if (!frame_knows(registers, number))
		return fail(state, STEP_UNKNOWN_REGISTER);
	return registers->values[number] + read_sleb(&state->code);
}

static uint64_t load(struct evaluation *state, unsigned size)
{
	struct cursor in = state->context->stack->bytes;

	cursor_skip(&in, pop(state) - state->context->stack->start);

	uint64_t value = read_unsigned(&in, size);
	return in.overrun ? fail(state, STEP_OUTSIDE_COPY) : value;
}

static void jump(struct evaluation *state, bool taken)
{
	uint64_t distance = sign_extend(cursor_u16(&state->code), 2);
	uint64_t here = (uint64_t)(state->code.at - state->whole.at);

	if (taken && !state->code.overrun) {
		state->code = state->whole;
		cursor_skip(&state->code, here + distance);
	}
}

/* Moves the top value down by `depth`. */
static void sink(struct evaluation *state, size_t depth)
{
	uint64_t top = peek(state, 0);

	if (depth >= state->count) {
		fail(state, STEP_BAD_RULE);
		return;
	}

	uint64_t *slot = &state->values[state->count - 1 - depth];
	memmove(slot + 1, slot, depth * sizeof(*slot));
	*slot = top;
}

static uint64_t combine(struct evaluation *state, uint8_t opcode)
{
	uint64_t b = pop(state), a = pop(state);
	int64_t signed_a = as_signed(state, a), signed_b = as_signed(state, b);

	switch (opcode) {
	case OP_AND:
		return a & b;
	case OP_OR:
		return a | b;
	case OP_XOR:
		return a ^ b;
	case OP_PLUS:
		return a + b;
	case OP_MINUS:
		return a - b;
	case OP_MUL:
		return a * b;
	case OP_DIV:
		if (!signed_b)
			return fail(state, STEP_BAD_RULE);
		return signed_b == -1 ? -a : (uint64_t)(signed_a / signed_b);
	case OP_MOD:
		return b ? a % b : fail(state, STEP_BAD_RULE);
	case OP_SHL:
		return b < 64 ? a << b : 0;
	case OP_SHR:
		return b < 64 ? a >> b : 0;
	case OP_SHRA:
		return (uint64_t)(signed_a >> MIN(b, 63));
	case OP_EQ:
		return a == b;
	case OP_NE:
		return a != b;
	case OP_GE:
		return signed_a >= signed_b;
	case OP_GT:
		return signed_a > signed_b;
	case OP_LE:
		return signed_a <= signed_b;
	case OP_LT:
		return signed_a < signed_b;
	default:
		return fail(state, STEP_BAD_RULE);
	}
}

/* The operations that leave one new value. */
static uint64_t compute(struct evaluation *state, uint8_t opcode)
{
	struct cursor *code = &state->code;

	switch (opcode) {
	case OP_LIT0 ... OP_LIT31:
		return opcode - OP_LIT0;
	case OP_CONST1U ... OP_CONST8S: {
		unsigned size = 1U << (opcode - OP_CONST1U) / 2;
		uint64_t value = read_unsigned(code, size);

		return opcode & 1 ? sign_extend(value, size) : value;
	}
	case OP_CONSTU:
	case OP_CONSTS:
		return read_leb(code, opcode == OP_CONSTS);
	case OP_BREG0 ... OP_BREG31:
		return register_plus_offset(state, opcode - OP_BREG0);
	case OP_BREGX:
		return register_plus_offset(state, read_uleb(code));
	case OP_DEREF:
		return load(state, state->context->layout->word_size);
	case OP_DEREF_SIZE:
		return load(state, cursor_u8(code));
	case OP_DUP:
		return peek(state, 0);
	case OP_OVER:
		return peek(state, 1);
	case OP_PICK:
		return peek(state, cursor_u8(code));
	case OP_ABS: {
		uint64_t value = pop(state);

		return as_signed(state, value) < 0 ? -value : value;
	}
	case OP_NEG:
		return -pop(state);
	case OP_NOT:
		return ~pop(state);
	case OP_PLUS_UCONST:
		return pop(state) + read_uleb(code);
	default:
		return combine(state, opcode);
	}
}

static void operate(struct evaluation *state, uint8_t opcode)
{
	switch (opcode) {
	case OP_NOP:
		break;
	case OP_DROP:
		pop(state);
		break;
	case OP_SWAP:
		sink(state, 1);
		break;
	case OP_ROT:
		sink(state, 2);
		break;
	case OP_SKIP:
		jump(state, true);
		break;
	case OP_BRA:
		jump(state, pop(state));
		break;
	default:
		push(state, compute(state, opcode));
	}
}

enum step_result frame_evaluate(const struct frame_context *context, struct cursor code,
				const uint64_t *first, uint64_t *out)
{
	struct evaluation state = { .context = context, .whole = code, .code = code };

	if (first)
		push(&state, *first);
	for (int done = 0; done < MAX_OPERATIONS; done++) {
		if (!cursor_left(&state.code) || state.result != STEP_DONE)
			break;
		operate(&state, cursor_u8(&state.code));
	}
	if (cursor_left(&state.code) || state.code.overrun)
		fail(&state, STEP_BAD_RULE);
	*out = pop(&state);
	return state.result;
}
