/* The memory operand of an x86-64 instruction, and the registers that it changes. */
#include "arch/operand.h"
#include "arch/x86_fields.h"

enum { RAX = 0, RSP = 4 };

static int dwarf_number(unsigned machine)
{
	static const uint8_t low[] = { 0, 2, 1, 3, 7, 6, 4, 5 };

	return machine < COUNT_OF(low) ? low[machine] : (int)machine;
}

/* Without REX, a byte's register may be the second byte of one of the first four. */
static uint32_t register_bits(const struct x86_fields *fields, unsigned machine)
{
	return 1U << dwarf_number(machine) | (fields->rex ? 0 : 1U << dwarf_number(machine & 3));
}

static bool is_stack_operation(const struct x86_fields *fields)
{
	unsigned opcode = fields->opcode;

	return fields->map == MAP_PLAIN &&
	       ((opcode & 0xf0) == 0x50 || opcode == 0x68 || opcode == 0x6a || opcode == 0xc3 ||
		opcode == 0xc9 || opcode == 0xe8);
}

/* Only common instructions are known to leave all but their operands alone. */
static uint32_t clobbers_of(const struct x86_fields *fields)
{
	enum { COMPARE = 7 };
	unsigned opcode = fields->opcode;
	uint32_t reg = register_bits(fields, fields->reg);
	uint32_t rm = fields->in_memory ? 0 : register_bits(fields, fields->base);

	if (fields->map == MAP_0F)
		switch (opcode) {
		case 0x10 ... 0x1f: /* vector moves, hints and nops */
		case 0x80 ... 0x8f:
			return 0;
		case 0x28 ... 0x2f:
		case 0x40 ... 0x7f:
		case 0x90 ... 0x9f:
		case 0xaf:
		case 0xb6 ... 0xc1:
			return reg | rm;
		default:
			return UINT32_MAX;
		}
	if (fields->map != MAP_PLAIN)
		return UINT32_MAX;
	switch (opcode) {
	case 0x00 ... 0x3f:
		if (opcode >> 3 == COMPARE)
			return 0;
		return opcode & 4 ? register_bits(fields, RAX) : opcode & 2 ? reg : rm;
	case 0x50 ... 0x57:
		return 1U << dwarf_number(RSP);
	case 0x70 ... 0x7f:
	case 0x84 ... 0x85:
		return 0;
	case 0x80 ... 0x83:
		return fields->extension == COMPARE ? 0 : rm;
	case 0x88 ... 0x89:
	case 0xc0 ... 0xc1:
	case 0xc6 ... 0xc7:
	case 0xd0 ... 0xd3:
		return rm;
	case 0x63:
	case 0x69:
	case 0x6b:
	case 0x8a ... 0x8b:
	case 0x8d:
		return reg;
	case 0x98:
		return register_bits(fields, RAX);
	case 0xb0 ... 0xbf:
		return register_bits(fields, (opcode & 7) | (fields->rex & REX_B ? 8 : 0));
	default:
		return UINT32_MAX;
	}
}

static struct memory_operand operand_of(const struct x86_fields *fields, uint64_t next)
{
	return (struct memory_operand){
		.base = fields->has_base ? dwarf_number(fields->base) : NO_REGISTER,
		.index = fields->indexed ? dwarf_number(fields->index) : NO_REGISTER,
		.scale = fields->scale,
		.indexed = fields->indexed,
		.displacement = (uint64_t)fields->displacement + (fields->from_pc ? next : 0),
	};
}

struct data_instruction operand_decode_x86_64(struct bytes code, uint64_t address)
{
	struct cursor in = cursor_over(code.data, code.size, HOST_IS_BIG_ENDIAN);
	struct decoded_instruction decoded;
	struct x86_fields fields = { 0 };

	instruction_decode_x86_64(code, &decoded);

	struct data_instruction out = operand_unknown(&decoded);
	if (!out.length || !x86_fields_read(&in, &fields))
		return out;
	out.clobbers = clobbers_of(&fields);
	if (is_stack_operation(&fields))
		out.touches = TOUCHES_STACK;
	/* A segment means a thread's or a CPU's own data, and EVEX scales by the size of the data.
	 */
	if (!fields.has_modrm || fields.has_segment || fields.has_short_address ||
	    (fields.scales_displacement && fields.displacement))
		return out;

	unsigned plain = fields.map == MAP_PLAIN ? fields.opcode : 0;
	bool is_nop = fields.map == MAP_0F && fields.opcode == 0x1f;
	out.operand = operand_of(&fields, address + out.length);
	if (fields.in_memory && plain != 0x8d && !is_nop)
		out.touches = TOUCHES_OPERAND;
	if (!(fields.rex & REX_W))
		return out;
	if (plain == 0x8b || plain == 0x8d) { /* mov, lea */
		out.destination = dwarf_number(fields.reg);
	} else if (plain == 0x89 && !fields.in_memory) {
		out.destination = dwarf_number(fields.base);
		out.operand.base = dwarf_number(fields.reg);
	} else if ((plain == 0x81 || plain == 0x83) && !fields.extension && !fields.in_memory) {
		out.destination = dwarf_number(fields.base); /* add */
		out.operand.displacement = (uint64_t)fields.immediate;
	}
	return out;
}
