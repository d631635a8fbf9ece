/* The length of an x86-64 instruction, and what it does to the stack and the flow of control. */
#include "arch/x86_fields.h"

enum { RSP = 4, RBP = 5, WORD = 8, LONGEST = 15 };

/*
 * What follows each opcode. m: a ModRM operand. b: a byte. d: four bytes. z: two or four, by the
 * operand size. v: two, four or eight. a: an address. B, Z: m and then b or z. t: m, and for a test
 * an immediate. x: the instruction traps, or is not one of ordinary programs.
 */
static const char operands[][256 + 1] = {
	[MAP_PLAIN] = "mmmmbzxxmmmmbzxx"
		      "mmmmbzxxmmmmbzxx"
		      "mmmmbzxxmmmmbzxx"
		      "mmmmbzxxmmmmbzxx"
		      "xxxxxxxxxxxxxxxx"
		      "................"
		      "xxxmxxxxzZbBxxxx"
		      "bbbbbbbbbbbbbbbb"
		      "BZxBmmmmmmmmmmmm"
		      "..........x....."
		      "aaaa....bz......"
		      "bbbbbbbbvvvvvvvv"
		      "BBx.xxBZx.xxxbxx"
		      "mmmmxxx.mmmmmmmm"
		      "bbbbxxxxddxbxxxx"
		      "xxxxx.tt......mm",
	[MAP_0F] = "mmmmx.xxxxxxxm.B"
		   "mmmmmmmmmmmmmmmm"
		   "xxxxxxxxmmmmmmmm"
		   "x.x.xxxxxxxxxxxx"
		   "mmmmmmmmmmmmmmmm"
		   "mmmmmmmmmmmmmmmm"
		   "mmmmmmmmmmmmmmmm"
		   "BBBBmmm.mmmmmmmm"
		   "dddddddddddddddd"
		   "mmmmmmmmmmmmmmmm"
		   "xx.mBmxxxxxmBmmm"
		   "mmmmmmmmmxBmmmmm"
		   "mmBmBBBm........"
		   "mmmmmmmmmmmmmmmm"
		   "mmmmmmmmmmmmmmmm"
		   "mmmmmmmmmmmmmmmx",
};

static enum tracked_register tracked(unsigned number)
{
	if (number == RSP)
		return TRACKED_SP;
	return number == RBP ? TRACKED_FP : UNTRACKED;
}

static int64_t read_signed(struct cursor *in, unsigned size)
{
	if (size == 1)
		return (int8_t)cursor_u8(in);
	if (size == 4)
		return (int32_t)cursor_u32(in);
	return size == 2 ? (int16_t)cursor_u16(in) : (int64_t)cursor_u64(in);
}

static bool is_prefix(unsigned byte)
{
	return (byte & 0xe7) == 0x26 || (byte & 0xfc) == 0x64 || byte == 0xf0 ||
	       (byte & 0xfe) == 0xf2;
}

static void read_opcode(struct cursor *in, struct x86_fields *out)
{
	enum { EVEX = 0x62, LONG_VEX = 0xc4, SHORT_VEX = 0xc5 };
	unsigned byte = cursor_u8(in);

	for (; is_prefix(byte) || (byte & 0xf0) == 0x40; byte = cursor_u8(in)) {
		out->rex = is_prefix(byte) ? 0 : byte;
		out->is_16_bit |= byte == 0x66;
		out->has_short_address |= byte == 0x67;
		out->has_segment |= (byte & 0xfe) == 0x64;
	}
	out->is_16_bit &= !(out->rex & REX_W);
	out->is_vector = byte == EVEX || byte == LONG_VEX || byte == SHORT_VEX;
	if (out->is_vector) {
		unsigned first = cursor_u8(in);

		out->rex = ~first >> 5 & (byte == SHORT_VEX ? REX_R : REX_R | REX_X | REX_B);
		out->scales_displacement = byte == EVEX;
		out->map = byte == SHORT_VEX ? MAP_0F : first & 7;
		cursor_skip(in, byte == EVEX ? 2 : byte == LONG_VEX);
		byte = cursor_u8(in);
	} else if (byte == 0x0f) {
		out->map = MAP_0F;
		byte = cursor_u8(in);
		if (byte == 0x38 || byte == 0x3a) {
			out->map = byte == 0x38 ? MAP_0F38 : MAP_0F3A;
			byte = cursor_u8(in);
		}
	}
	out->opcode = byte;
}

static void read_modrm(struct cursor *in, struct x86_fields *out)
{
	unsigned byte = cursor_u8(in), mode = byte >> 6, rm = byte & 7;

	out->has_modrm = true;
	out->scales_displacement &= mode == 1;
	out->extension = byte >> 3 & 7;
	out->reg = out->extension | (out->rex & REX_R ? 8 : 0);
	out->in_memory = mode != 3;
	out->from_pc = !mode && rm == RBP;
	if (out->in_memory && rm == RSP) {
		unsigned scaled = cursor_u8(in);

		out->index = (scaled >> 3 & 7) | (out->rex & REX_X ? 8 : 0);
		out->indexed = out->index != RSP;
		out->scale = scaled >> 6;
		rm = scaled & 7;
	}
	out->base = rm | (out->rex & REX_B ? 8 : 0);
	out->has_base = mode || rm != RBP;
	out->rm = out->has_base && !out->indexed ? tracked(out->base) : UNTRACKED;
	if (mode == 1 || mode == 2 || !out->has_base)
		out->displacement = read_signed(in, mode == 1 ? 1 : 4);
}

static unsigned immediate_size(const struct x86_fields *fields, char form)
{
	unsigned usual = fields->is_16_bit ? 2 : 4;

	switch (form) {
	case 'b':
	case 'B':
		return 1;
	case 'd':
		return 4;
	case 'z':
	case 'Z':
		return usual;
	case 'v':
		return fields->rex & REX_W ? WORD : usual;
	case 'a':
		return fields->has_short_address ? 4 : WORD;
	case 't':
		if (fields->extension > 1)
			return 0;
		return fields->opcode & 1 ? usual : 1;
	default:
		return 0;
	}
}

bool x86_fields_read(struct cursor *in, struct x86_fields *out)
{
	read_opcode(in, out);

	char form = out->map == MAP_0F3A ? 'B' : 'm';
	if (out->map < COUNT_OF(operands))
		form = operands[out->map][out->opcode];
	if (form == 'x' || (out->is_vector && out->map == MAP_PLAIN))
		return false;
	if (strchr("mBZt", form))
		read_modrm(in, out);

	unsigned size = immediate_size(out, form);
	out->immediate = size ? read_signed(in, size) : 0;
	return !in->overrun;
}

static void push(struct decoded_instruction *out, enum tracked_register subject)
{
	instruction_add_move(out, MOVE_STORE, subject, TRACKED_SP, -WORD);
	instruction_add_move(out, MOVE_SET, TRACKED_SP, TRACKED_SP, -WORD);
}

static void pop(struct decoded_instruction *out, enum tracked_register subject)
{
	instruction_add_move(out, MOVE_LOAD, subject, TRACKED_SP, 0);
	instruction_add_move(out, MOVE_SET, TRACKED_SP, TRACKED_SP, WORD);
}

static void leave_function(struct decoded_instruction *out)
{
	pop(out, TRACKED_LINK);
	out->flow = FLOW_RETURN;
}

static enum tracked_register rm_register(const struct x86_fields *fields)
{
	return fields->in_memory ? UNTRACKED : fields->rm;
}

/* What other instructions than moves and sums write to. None that matters writes a byte. */
static enum tracked_register overwritten(const struct x86_fields *fields)
{
	enum { COMPARE = 7 };
	unsigned opcode = fields->opcode;

	if (opcode < 0x40 && (opcode & 5) == 1 && opcode >> 3 != COMPARE)
		return opcode & 2 ? tracked(fields->reg) : rm_register(fields);
	if (opcode == 0x87) /* xchg */
		return fields->reg == RSP ? TRACKED_SP : rm_register(fields);
	if ((opcode == 0x81 || opcode == 0x83) && fields->extension != COMPARE)
		return rm_register(fields);
	return UNTRACKED;
}

static void decode_move(const struct x86_fields *fields, struct decoded_instruction *out)
{
	enum { ADD = 0, SUBTRACT = 5 };
	enum tracked_register reg = tracked(fields->reg), rm = fields->rm;
	bool is_wide = fields->rex & REX_W;
	enum tracked_register source = is_wide ? rm : UNTRACKED;
	unsigned opcode = fields->opcode;

	if (opcode == 0x89 && fields->in_memory)
		instruction_add_move(out, MOVE_STORE, reg, source, fields->displacement);
	else if (opcode == 0x89)
		instruction_add_move(out, MOVE_SET, rm, is_wide ? reg : UNTRACKED, 0);
	else if (opcode == 0x8b && fields->in_memory)
		instruction_add_move(out, MOVE_LOAD, reg, source, fields->displacement);
	else if (opcode == 0x8b || opcode == 0x8d) /* mov, lea */
		instruction_add_move(out, MOVE_SET, reg, source, fields->displacement);
	else if ((opcode == 0x81 || opcode == 0x83) &&
		 (fields->extension == ADD || fields->extension == SUBTRACT))
		instruction_add_move(out, MOVE_SET, rm_register(fields), source,
				     fields->extension == ADD ? fields->immediate
							      : -fields->immediate);
	else
		instruction_add_move(out, MOVE_SET, overwritten(fields), UNTRACKED, 0);
}

static void decode_indirect(const struct x86_fields *fields, struct decoded_instruction *out)
{
	enum { CALL = 2, JUMP = 4, PUSH = 6 };

	if (fields->extension == CALL)
		out->flow = FLOW_CALL;
	else if (fields->extension == JUMP && fields->from_pc)
		leave_function(out);
	else if (fields->extension == JUMP)
		out->flow = FLOW_COMPUTED;
	else if (fields->extension == PUSH)
		push(out, rm_register(fields));
}

static void decode_plain(const struct x86_fields *fields, struct decoded_instruction *out)
{
	enum tracked_register in_opcode =
		fields->rex & REX_B ? UNTRACKED : tracked(fields->opcode & 7);

	switch (fields->opcode) {
	case 0x50 ... 0x57:
		push(out, in_opcode);
		break;
	case 0x58 ... 0x5f:
		pop(out, in_opcode);
		break;
	case 0x68: /* of an immediate */
	case 0x6a:
	case 0x9c: /* of the flags */
		push(out, UNTRACKED);
		break;
	case 0x8f: /* with another extension, AMD's XOP */
		out->flow = fields->extension ? FLOW_STOP : FLOW_NEXT;
		pop(out, rm_register(fields));
		break;
	case 0x9d:
		pop(out, UNTRACKED);
		break;
	case 0x70 ... 0x7f:
	case 0xe0 ... 0xe3:
		out->flow = FLOW_BRANCH;
		break;
	case 0xc3:
		leave_function(out);
		break;
	case 0xc9: /* leave */
		instruction_add_move(out, MOVE_SET, TRACKED_SP, TRACKED_FP, 0);
		pop(out, TRACKED_FP);
		break;
	case 0xe8:
		out->flow = FLOW_CALL;
		break;
	case 0xe9:
	case 0xeb:
		out->flow = FLOW_JUMP;
		break;
	case 0xff:
		decode_indirect(fields, out);
		break;
	default:
		decode_move(fields, out);
	}
}

void instruction_decode_x86_64(struct bytes code, struct decoded_instruction *out)
{
	struct cursor in = cursor_over(code.data, MIN(code.size, LONGEST), HOST_IS_BIG_ENDIAN);
	struct x86_fields fields = { .rm = UNTRACKED };

	*out = (struct decoded_instruction){ .flow = FLOW_STOP };
	if (!code.size || !x86_fields_read(&in, &fields))
		return;
	out->flow = FLOW_NEXT;
	out->length = (unsigned)(MIN(code.size, LONGEST) - cursor_left(&in));
	if (fields.map == MAP_PLAIN)
		decode_plain(&fields, out);
	else if (fields.map == MAP_0F && !fields.is_vector && fields.opcode >> 4 == 8)
		out->flow = FLOW_BRANCH;
	if (out->flow == FLOW_JUMP || out->flow == FLOW_BRANCH)
		out->distance = out->length + fields.immediate;
}
