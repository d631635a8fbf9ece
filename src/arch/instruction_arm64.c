/* What an A64 instruction does to the stack pointer, the frame pointer and the flow of control. */
#include "arch/operand.h"

enum { LENGTH = 4, WORD = 8, FP = 29, LINK = 30, SP = 31 };
enum indexing { INDEX_AFTER = 1, INDEX_BEFORE = 3 };

static uint32_t field(uint32_t word, unsigned lowest, unsigned width)
{
	return word >> lowest & ((1U << width) - 1);
}

static int64_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
	int64_t sign = (int64_t)1 << (width - 1);

	return (field(word, lowest, width) ^ sign) - sign;
}

/* For an operand in which 31 is the zero register. */
static enum tracked_register data_at(uint32_t word, unsigned lowest)
{
	uint32_t number = field(word, lowest, 5);

	if (number == FP)
		return TRACKED_FP;
	return number == LINK ? TRACKED_LINK : UNTRACKED;
}

static enum tracked_register pointer_at(uint32_t word, unsigned lowest)
{
	return field(word, lowest, 5) == SP ? TRACKED_SP : data_at(word, lowest);
}

/* Stubs and most tail calls go through x16 or x17. */
static enum flow indirect_flow(uint32_t word)
{
	enum { JUMP, CALL, RETURN };
	uint32_t through = field(word, 5, 5);

	switch (field(word, 21, 3)) {
	case JUMP:
		return through == 16 || through == 17 ? FLOW_RETURN : FLOW_COMPUTED;
	case CALL:
		return FLOW_CALL;
	case RETURN: /* the forms that authenticate have 31 here */
		return through >= LINK ? FLOW_RETURN : FLOW_STOP;
	default:
		return FLOW_STOP;
	}
}

static void decode_flow(uint32_t word, struct decoded_instruction *out)
{
	if ((word & 0x7c000000) == 0x14000000) { /* b, bl */
		out->flow = word >> 31 ? FLOW_CALL : FLOW_JUMP;
		out->distance = signed_field(word, 0, 26) * LENGTH;
	} else if (word >> 24 == 0x54 || (word & 0x7e000000) == 0x34000000) { /* b.cond, cbz */
		out->flow = FLOW_BRANCH;
		out->distance = signed_field(word, 5, 19) * LENGTH;
	} else if ((word & 0x7e000000) == 0x36000000) { /* tbz */
		out->flow = FLOW_BRANCH;
		out->distance = signed_field(word, 5, 14) * LENGTH;
	} else if ((word & 0xfe000000) == 0xd6000000) {
		out->flow = indirect_flow(word);
	} else if (!(word >> 16) || (word & 0xffe0001f) == 0xd4200000) { /* udf, brk */
		out->flow = FLOW_STOP;
	}
}

/* `words` is how many general registers it moves whole: 0, 1 or 2. */
static void decode_access(uint32_t word, unsigned words, enum indexing indexing, int64_t offset,
			  struct decoded_instruction *out)
{
	enum move_kind kind = field(word, 22, 1) ? MOVE_LOAD : MOVE_STORE;
	enum tracked_register base = pointer_at(word, 5);
	int64_t first = indexing == INDEX_AFTER ? 0 : offset;

	for (unsigned i = 0; i < words; i++)
		instruction_add_move(out, kind, data_at(word, i * 10), base,
				     first + (int64_t)i * WORD);
	if (indexing == INDEX_AFTER || indexing == INDEX_BEFORE)
		instruction_add_move(out, MOVE_SET, base, base, offset);
}

static void decode_pair(uint32_t word, struct decoded_instruction *out)
{
	bool is_vector = field(word, 26, 1), is_wide = word >> 31;
	int64_t size = (int64_t)4 << (is_vector ? word >> 30 : is_wide);

	decode_access(word, is_wide && !is_vector ? 2 : 0, field(word, 23, 2),
		      signed_field(word, 15, 7) * size, out);
}

static void decode_moves(uint32_t word, struct decoded_instruction *out)
{
	if ((word & 0xbf800000) == 0x91000000) { /* add or sub of an immediate */
		int64_t amount = field(word, 10, 12) << (field(word, 22, 1) * 12);

		instruction_add_move(out, MOVE_SET, pointer_at(word, 0), pointer_at(word, 5),
				     field(word, 30, 1) ? -amount : amount);
	} else if ((word & 0x3a000000) == 0x28000000) {
		decode_pair(word, out);
	} else if ((word & 0x3b200000) == 0x38000000) { /* ldr, str: unscaled or indexed */
		decode_access(word, (word & 0xff800000) == 0xf8000000, field(word, 10, 2),
			      signed_field(word, 12, 9), out);
	} else if ((word & 0xff800000) == 0xf9000000) { /* ldr, str: scaled */
		decode_access(word, 1, 0, (int64_t)field(word, 10, 12) * WORD, out);
	} else if ((word & 0xbfe00000) == 0x8b200000 || /* add or sub of a register */
		   (word & 0xff800000) == 0x92000000 || /* and */
		   (word & 0xffa0f800) == 0x04205000) { /* addvl, addpl */
		instruction_add_move(out, MOVE_SET, pointer_at(word, 0), UNTRACKED, 0);
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0) { /* mov */
		instruction_add_move(out, MOVE_SET, data_at(word, 0), UNTRACKED, 0);
	}
}

void instruction_decode_arm64(struct bytes code, struct decoded_instruction *out)
{
	/* Instructions are little-endian, whatever the order of data. */
	uint32_t word = code.size < LENGTH ? 0 : load_u32(code.data, HOST_IS_BIG_ENDIAN);

	*out = (struct decoded_instruction){ .flow = FLOW_NEXT, .length = LENGTH };
	decode_flow(word, out);
	if (out->flow == FLOW_CALL)
		instruction_add_move(out, MOVE_SET, TRACKED_LINK, UNTRACKED, 0);
	else if (out->flow == FLOW_NEXT)
		decode_moves(word, out);
}

static uint32_t register_bit(uint32_t word, unsigned lowest)
{
	return 1U << field(word, lowest, 5);
}

static void decode_single_access(uint32_t word, struct data_instruction *out)
{
	enum { UNSCALED, POST_INDEX, BY_REGISTER, PRE_INDEX };
	bool is_vector = field(word, 26, 1), is_plain = true;
	unsigned form = field(word, 10, 2), operation = field(word, 22, 2);
	unsigned scale = is_vector && operation & 2 ? 4 : field(word, 30, 2);

	out->clobbers = operation && !is_vector ? register_bit(word, 0) : 0;
	if (field(word, 24, 1)) {
		out->operand.displacement = (uint64_t)field(word, 10, 12) << scale;
	} else if (!field(word, 21, 1)) {
		if (form != POST_INDEX)
			out->operand.displacement = (uint64_t)signed_field(word, 12, 9);
		if (form == POST_INDEX || form == PRE_INDEX)
			out->clobbers |= register_bit(word, 5);
	} else if (form == BY_REGISTER) {
		out->operand.indexed = true;
		out->operand.index = (int)field(word, 16, 5);
		out->operand.scale = field(word, 12, 1) * scale;
	} else { /* an atomic operation, or a load that authenticates */
		out->clobbers = UINT32_MAX;
		out->touches = form == UNSCALED ? TOUCHES_OPERAND : TOUCHES_NOTHING_KNOWN;
		is_plain = false;
	}
	if (is_plain && !is_vector && scale == 3 && operation == 1 && field(word, 0, 5) != SP)
		out->destination = (int)field(word, 0, 5);
}

static void decode_pair_access(uint32_t word, struct data_instruction *out)
{
	enum { POST_INDEX = 1 };
	unsigned form = field(word, 23, 2);
	unsigned scale = 2 + (field(word, 26, 1) ? field(word, 30, 2) : field(word, 31, 1));

	if (form != POST_INDEX)
		out->operand.displacement = (uint64_t)signed_field(word, 15, 7) << scale;
	out->clobbers = (field(word, 22, 1) ? register_bit(word, 0) | register_bit(word, 10) : 0) |
			(form & 1 ? register_bit(word, 5) : 0);
	if (form & 1 && out->operand.base == SP)
		out->touches = TOUCHES_STACK;
}

static void decode_arithmetic(uint32_t word, uint64_t address, struct data_instruction *out)
{
	enum { PAGE_BITS = 12 };
	int destination = (int)field(word, 0, 5);

	out->clobbers = register_bit(word, 0);
	if ((word & 0x1f000000) == 0x10000000) { /* adr, adrp */
		unsigned shift = field(word, 31, 1) * PAGE_BITS;
		uint64_t distance = (uint64_t)signed_field(word, 5, 19) << 2 | field(word, 29, 2);

		out->operand.displacement = ((address >> shift) + distance) << shift;
		out->destination = destination;
	} else if ((word & 0xff800000) == 0x91000000) { /* add of a constant */
		out->operand.base = (int)field(word, 5, 5);
		out->operand.displacement = (uint64_t)field(word, 10, 12)
					    << (field(word, 22, 1) * PAGE_BITS);
		out->destination = destination;
	} else if ((word & 0xffe0ffe0) == 0xaa0003e0 && field(word, 16, 5) != SP) { /* mov */
		out->operand.base = (int)field(word, 16, 5);
		out->destination = destination;
	} else if ((word & 0xff000000) == 0x8b000000) { /* add of a register */
		out->operand.base = (int)field(word, 5, 5);
		out->operand.indexed = true;
		out->destination = destination;
	}
}

struct data_instruction operand_decode_arm64(struct bytes code, uint64_t address)
{
	struct cursor in = cursor_over(code.data, code.size, HOST_IS_BIG_ENDIAN);
	uint32_t word = cursor_u32(&in);
	struct decoded_instruction decoded;

	instruction_decode_arm64(code, &decoded);

	struct data_instruction out = operand_unknown(&decoded);
	bool is_single = (word & 0x3a000000) == 0x38000000;
	bool is_pair = (word & 0x3a000000) == 0x28000000;
	if (is_single || is_pair || (word & 0x3f000000) == 0x08000000) { /* or an exclusive one */
		out.touches = TOUCHES_OPERAND;
		out.operand.base = (int)field(word, 5, 5);
	}
	if (is_single)
		decode_single_access(word, &out);
	else if (is_pair)
		decode_pair_access(word, &out);
	else if ((word & 0x1c000000) == 0x10000000 || (word & 0x0e000000) == 0x0a000000)
		decode_arithmetic(word, address, &out);
	else if (out.flow == FLOW_BRANCH || word == 0xd503201f) /* or a nop */
		out.clobbers = 0;
	return out;
}
