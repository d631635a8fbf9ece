#include "view/script_hardware.h"

#include "arch/registers.h"

static unsigned bits_of(uint64_t word, unsigned lowest, unsigned count)
{
	return (unsigned)(word >> lowest & (BIT(count) - 1));
}

/* The names of the set bits, joined by " or ". False if none of them has a name. */
static bool add_alternatives(struct buffer *out, unsigned bits, const char *const *names,
			     size_t count)
{
	bool any = false;

	for (size_t i = 0; i < count; i++) {
		if (!(bits & BIT(i)) || !names[i])
			continue;
		if (any)
			buffer_text(out, " or ");
		buffer_text(out, names[i]);
		any = true;
	}
	return any;
}

/* The level and TLB fields begin alike. */
enum { NOT_AVAILABLE = 1, HIT = 2, MISS = 4 };

static void add_operation(uint64_t source, struct buffer *out)
{
	static const char *const names[] = { "N/A", "LOAD", "STORE", "PFETCH", "EXEC", "No" };

	buffer_text(out, names[__builtin_ctz(bits_of(source, 0, 5) | 1U << 5)]);
}

static bool add_numbered_level(uint64_t source, struct buffer *out)
{
	static const char *const levels[16] = {
		NULL,	"L1",	    "L2",  "L3",  "L4",	       "L2 MHB",  "Memory-side Cache",
		"L0",	"Uncached", "CXL", "I/O", "Any cache", "LFB/MAB", "RAM",
		"PMEM", NULL,
	};
	static const char *const hops[8] = {
		NULL, "core, same node ", "node, same socket ", "socket, same board ", "board ",
	};
	const char *level = levels[bits_of(source, 33, 4)], *hop = hops[bits_of(source, 43, 3)];

	if (!level)
		return false;
	if (source & BIT(37))
		buffer_text(out, "Remote ");
	if (hop)
		buffer_text(out, hop);
	buffer_text(out, level);
	return true;
}

static void add_level(uint64_t source, struct buffer *out)
{
	static const char *const names[] = {
		[3] = "L1",
		"LFB/MAB",
		"L2",
		"L3",
		"Local RAM",
		"Remote RAM (1 hop)",
		"Remote RAM (2 hops)",
		"Remote Cache (1 hop)",
		"Remote Cache (2 hops)",
		"I/O",
		"Uncached",
	};
	unsigned bits = bits_of(source, 5, 14);

	if (!add_numbered_level(source, out) &&
	    !add_alternatives(out, bits, names, COUNT_OF(names)))
		buffer_text(out, "N/A");
	else if (bits & (HIT | MISS))
		buffer_text(out, bits & HIT ? " hit" : " miss");
	else
		buffer_char(out, ' ');
}

static void add_snoop(uint64_t source, struct buffer *out)
{
	static const char *const names[] = { "N/A", "None", "Hit", "Miss", "HitM", "Fwd", "Peer" };
	unsigned bits = bits_of(source, 19, 5) | bits_of(source, 38, 2) << 5;

	if (!add_alternatives(out, bits, names, COUNT_OF(names)))
		buffer_text(out, "N/A");
}

static void add_tlb(uint64_t source, struct buffer *out)
{
	static const char *const names[] = { "N/A", NULL, NULL, "L1", "L2", "Walker", "Fault" };
	unsigned bits = bits_of(source, 26, 7);

	if (!add_alternatives(out, bits, names, COUNT_OF(names)))
		buffer_text(out, "N/A");
	if (bits & HIT)
		buffer_text(out, " hit");
	if (bits & MISS)
		buffer_text(out, " miss");
}

void spell_data_source(uint64_t source, struct buffer *out)
{
	static const char *const locks[] = { "No", "N/A", "Yes", "N/A" };
	static const char *const blocks[] = { "N/A", "Data", "Addr", "Data Addr" };

	buffer_text(out, "|OP ");
	add_operation(source, out);
	buffer_text(out, "|LVL ");
	add_level(source, out);
	buffer_text(out, "|SNP ");
	add_snoop(source, out);
	buffer_text(out, "|TLB ");
	add_tlb(source, out);
	buffer_text(out, "|LCK ");
	buffer_text(out, locks[bits_of(source, 24, 2)]);
	buffer_text(out, "|BLK  ");
	buffer_text(out, blocks[source & BIT(40) ? 0 : bits_of(source, 41, 2)]);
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

void spell_page_size(uint64_t size, struct buffer *out)
{
	const char *unit = "BKMG";

	if (!size) {
		buffer_text(out, "N/A");
		return;
	}
	for (; size / KIB > 1 && unit[1]; unit++)
		size /= KIB;
	buffer_decimal(out, size, 0, ' ');
	buffer_char(out, *unit);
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
