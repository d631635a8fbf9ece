/*
 * Runs the call-frame instructions (DW_CFA_*) of an FDE, which build a function's rules row by row.
 */
#include "dwarf/cfi_entry.h"

#include "dwarf/numbers.h"

enum {
	CFA_NOP,
	CFA_SET_LOC,
	CFA_ADVANCE_LOC1,
	CFA_ADVANCE_LOC2,
	CFA_ADVANCE_LOC4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEF_CFA,
	CFA_DEF_CFA_REGISTER,
	CFA_DEF_CFA_OFFSET,
	CFA_DEF_CFA_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_EXTENDED_SF,
	CFA_DEF_CFA_SF,
	CFA_DEF_CFA_OFFSET_SF,
	CFA_VAL_OFFSET,
	CFA_VAL_OFFSET_SF,
	CFA_VAL_EXPRESSION,
	CFA_ARM64_NEGATE_RA_STATE_WITH_PC = 0x2c,
	CFA_ARM64_NEGATE_RA_STATE,
	CFA_GNU_ARGS_SIZE,
	CFA_GNU_NEGATIVE_OFFSET_EXTENDED,
	/* These three carry an operand in their low six bits. */
	CFA_ADVANCE_LOC = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_OPERAND = 0x3f,
};

enum { MAX_REMEMBERED = 8, MAX_PROGRAM_BYTES = 1 << 20 };

struct cfi_machine {
	const struct cfi_input *input;
	const struct cfi_entry *entry;
	uint64_t location;
	struct cfi_row *row;
	const struct cfi_row *initial; /* NULL while the CIE's program runs */
	/*
	 * The last register rule for the CFA. An instruction may amend it even after an expression.
	 */
	uint64_t cfa_register, cfa_offset;
	struct cfi_row *remembered;
	size_t depth;
};

static void set_rule(struct cfi_machine *machine, uint64_t number, struct cfi_rule rule)
{
	if (number < DWARF_REGISTERS)
		machine->row->registers[number] = rule;
}

static void set_offset(struct cfi_machine *machine, uint64_t number, enum cfi_how how,
		       uint64_t factor)
{
	int64_t offset = (int64_t)(factor * machine->entry->data_alignment);

	set_rule(machine, number, (struct cfi_rule){ .how = how, .offset = offset });
}

static struct cfi_rule register_rule(uint64_t number, uint64_t offset)
{
	return (struct cfi_rule){ .how = number < DWARF_REGISTERS ? CFI_IS_REGISTER
								  : CFI_UNSPECIFIED,
				  .number = (uint8_t)number,
				  .offset = (int64_t)offset };
}

static struct cfi_rule expression_rule(enum cfi_how how, struct cursor *in)
{
	struct cursor code = cursor_split(in, read_uleb(in));

	return (struct cfi_rule){ .how = how,
				  .expression = code.at,
				  .expression_size = (uint32_t)cursor_left(&code) };
}

static void set_cfa(struct cfi_machine *machine, uint64_t number, uint64_t offset)
{
	machine->cfa_register = number;
	machine->cfa_offset = offset;
	machine->row->cfa = register_rule(number, offset);
}

static void restore(struct cfi_machine *machine, uint64_t number)
{
	if (machine->initial && number < DWARF_REGISTERS)
		machine->row->registers[number] = machine->initial->registers[number];
}

static bool remember_state(struct cfi_machine *machine)
{
	if (machine->depth == MAX_REMEMBERED)
		return false;
	machine->remembered[machine->depth++] = *machine->row;
	return true;
}

static bool restore_state(struct cfi_machine *machine)
{
	if (!machine->depth)
		return false;
	*machine->row = machine->remembered[--machine->depth];
	if (machine->row->cfa.how == CFI_IS_REGISTER)
		set_cfa(machine, machine->row->cfa.number, (uint64_t)machine->row->cfa.offset);
	return true;
}

/* The instructions whose first operand is a register. */
static bool run_on_register(struct cfi_machine *machine, uint8_t opcode, struct cursor *in)
{
	uint64_t number = read_uleb(in);

	switch (opcode) {
	case CFA_OFFSET_EXTENDED:
	case CFA_OFFSET_EXTENDED_SF:
		set_offset(machine, number, CFI_AT_OFFSET,
			   read_leb(in, opcode == CFA_OFFSET_EXTENDED_SF));
		return true;
	case CFA_GNU_NEGATIVE_OFFSET_EXTENDED:
		set_offset(machine, number, CFI_AT_OFFSET, -read_uleb(in));
		return true;
	case CFA_VAL_OFFSET:
	case CFA_VAL_OFFSET_SF:
		set_offset(machine, number, CFI_IS_OFFSET,
			   read_leb(in, opcode == CFA_VAL_OFFSET_SF));
		return true;
	case CFA_RESTORE_EXTENDED:
		restore(machine, number);
		return true;
	case CFA_UNDEFINED:
		set_rule(machine, number, (struct cfi_rule){ .how = CFI_UNDEFINED });
		return true;
	case CFA_SAME_VALUE:
		set_rule(machine, number, (struct cfi_rule){ .how = CFI_SAME });
		return true;
	case CFA_REGISTER: {
		uint64_t holder = read_uleb(in);

		/*
		 * If the holder is not tracked, as with a vector register, the value stays unknown.
		 */
		set_rule(machine, number,
			 (struct cfi_rule){ .how = CFI_IS_REGISTER,
					    .number = (uint8_t)MIN(holder, UINT8_MAX) });
		return true;
	}
	case CFA_EXPRESSION:
		set_rule(machine, number, expression_rule(CFI_AT_EXPRESSION, in));
		return true;
	case CFA_VAL_EXPRESSION:
		set_rule(machine, number, expression_rule(CFI_IS_EXPRESSION, in));
		return true;
	case CFA_DEF_CFA:
		set_cfa(machine, number, read_uleb(in));
		return true;
	case CFA_DEF_CFA_SF:
		set_cfa(machine, number, read_sleb(in) * machine->entry->data_alignment);
		return true;
	case CFA_DEF_CFA_REGISTER:
		set_cfa(machine, number, machine->cfa_offset);
		return true;
	default:
		return false;
	}
}

static bool run_extended(struct cfi_machine *machine, uint8_t opcode, struct cursor *in)
{
	const struct cfi_entry *entry = machine->entry;

	switch (opcode) {
	case CFA_NOP:
	/* The unwinder strips pointer authentication from any return address, marked or not. */
	case CFA_ARM64_NEGATE_RA_STATE:
	case CFA_ARM64_NEGATE_RA_STATE_WITH_PC:
		return true;
	case CFA_GNU_ARGS_SIZE:
		read_uleb(in);
		return true;
	case CFA_SET_LOC:
		machine->location = cfi_entry_pointer(machine->input, entry, in);
		return true;
	case CFA_ADVANCE_LOC1:
	case CFA_ADVANCE_LOC2:
	case CFA_ADVANCE_LOC4:
		machine->location += read_unsigned(in, 1U << (opcode - CFA_ADVANCE_LOC1)) *
				     entry->code_alignment;
		return true;
	case CFA_REMEMBER_STATE:
		return remember_state(machine);
	case CFA_RESTORE_STATE:
		return restore_state(machine);
	case CFA_DEF_CFA_OFFSET:
		set_cfa(machine, machine->cfa_register, read_uleb(in));
		return true;
	case CFA_DEF_CFA_OFFSET_SF:
		set_cfa(machine, machine->cfa_register, read_sleb(in) * entry->data_alignment);
		return true;
	case CFA_DEF_CFA_EXPRESSION:
		machine->row->cfa = expression_rule(CFI_IS_EXPRESSION, in);
		return true;
	default:
		return run_on_register(machine, opcode, in);
	}
}

static bool run(struct cfi_machine *machine, struct cursor in, uint64_t address)
{
	if (cursor_left(&in) > MAX_PROGRAM_BYTES)
		return false;
	while (cursor_left(&in) && machine->location <= address) {
		uint8_t opcode = cursor_u8(&in), operand = opcode & CFA_OPERAND;

		switch (opcode & ~CFA_OPERAND) {
		case CFA_ADVANCE_LOC:
			machine->location += operand * machine->entry->code_alignment;
			break;
		case CFA_OFFSET:
			set_offset(machine, operand, CFI_AT_OFFSET, read_uleb(&in));
			break;
		case CFA_RESTORE:
			restore(machine, operand);
			break;
		default:
			if (!run_extended(machine, opcode, &in))
				return false;
		}
	}
	return !in.overrun;
}

bool cfi_entry_run(const struct cfi_input *input, const struct cfi_entry *entry, uint64_t address,
		   struct cfi_row *out)
{
	struct cfi_row remembered[MAX_REMEMBERED], initial;
	struct cfi_machine machine = { .input = input,
				       .entry = entry,
				       .location = entry->start,
				       .row = out,
				       .cfa_register = DWARF_REGISTERS,
				       .remembered = remembered };

	*out = (struct cfi_row){ .start = entry->start,
				 .end = entry->end,
				 .return_column = (uint8_t)entry->return_column,
				 .signal_frame = entry->signal_frame,
				 .swapped = input->swapped };
	if (!run(&machine, entry->cie_program, address))
		return false;
	initial = *out;
	machine.initial = &initial;
	if (!run(&machine, entry->program, address))
		return false;
	return out->cfa.how != CFI_UNSPECIFIED ||
	       out->registers[out->return_column].how == CFI_UNDEFINED;
}
