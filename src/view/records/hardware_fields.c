#include "view/records/hardware_fields.h"

#include "arch/registers.h"
#include "perfdata/data_source.h"

static unsigned bits_of(uint64_t word, unsigned lowest, unsigned count)
{
	return (unsigned)(word >> lowest & (BIT(count) - 1));
}

void spell_data_source(uint64_t source, struct buffer *out)
{
	buffer_text(out, "|OP ");
	data_source_operation(source, out);
	buffer_text(out, "|LVL ");
	data_source_level(source, out);
	buffer_text(out, "|SNP ");
	data_source_snoop(source, out);
	buffer_text(out, "|TLB ");
	data_source_tlb(source, out);
	buffer_text(out, "|LCK ");
	data_source_lock(source, out);
	buffer_text(out, "|BLK ");
	data_source_blocked(source, out);
}

const char *branch_type_name(uint64_t flags)
{
	static const char *const types[] = {
		"",	  "COND",      "UNCOND",   "IND",  "CALL", "IND_CALL", "RET",	"SYSCALL",
		"SYSRET", "COND_CALL", "COND_RET", "ERET", "IRQ",  "SERROR",   "NO_TX",
	};
	static const char *const extended[] = {
		"FAULT_ALGN", "FAULT_DATA", "FAULT_INST", "ARCH_1",
		"ARCH_2",     "ARCH_3",	    "ARCH_4",	  "ARCH_5",
	};
	unsigned type = bits_of(flags, 20, 4), extension = bits_of(flags, 26, 4);

	if (type < COUNT_OF(types))
		return types[type];
	return extension < COUNT_OF(extended) ? extended[extension] : "";
}

void spell_branch_flags(uint64_t flags, struct buffer *out)
{
	static const char *const speculation[] = {
		"/- ",
		"/SPEC_WRONG_PATH ",
		"/NON_SPEC_CORRECT_PATH ",
		"/SPEC_CORRECT_PATH ",
	};
	char letters[] = "/-/-/-/";

	letters[1] = "-MPP"[bits_of(flags, 0, 2)];
	letters[3] = "-X"[bits_of(flags, 2, 1)];
	letters[5] = "-A"[bits_of(flags, 3, 1)];
	buffer_add(out, letters, sizeof(letters) - 1);
	buffer_decimal(out, bits_of(flags, 4, 16), 0, ' ');
	buffer_char(out, '/');
	buffer_text(out, branch_type_name(flags));
	buffer_text(out, speculation[bits_of(flags, 24, 2)]);
}

void spell_registers(enum arch arch, unsigned abi, uint64_t mask, struct cursor values,
		     struct buffer *out)
{
	enum { NAME_WIDTH = 5 };

	if (!cursor_left(&values))
		return;
	buffer_text(out, " ABI:");
	buffer_decimal(out, abi, 0, ' ');
	buffer_char(out, ' ');
	for (; mask; mask &= mask - 1) {
		const char *name = register_name(arch, (unsigned)__builtin_ctzll(mask));

		name = name ? name : "unknown";
		buffer_repeat(out, ' ', NAME_WIDTH - MIN(strlen(name), NAME_WIDTH));
		buffer_text(out, name);
		buffer_text(out, ":0x");
		buffer_hex(out, cursor_u64(&values), 0, ' ');
		buffer_char(out, ' ');
	}
}
