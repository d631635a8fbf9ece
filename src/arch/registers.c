#include "arch/registers.h"

/* The kernel's order of sampled registers on x86. */
enum { AX, BX, CX, DX, SI, DI, BP, SP, IP, FLAGS, CS, SS, DS, ES, FS, GS, R8 };

static const char *const x86_names[] = {
	"AX", "BX", "CX", "DX", "SI", "DI", "BP",  "SP",  "IP",	 "FLAGS", "CS",	 "SS",
	"DS", "ES", "FS", "GS", "R8", "R9", "R10", "R11", "R12", "R13",	  "R14", "R15",
};

static const char *const arm64_names[] = {
	"x0",  "x1",
	"x2",  "x3",
	"x4",  "x5",
	"x6",  "x7",
	"x8",  "x9",
	"x10", "x11",
	"x12", "x13",
	"x14", "x15",
	"x16", "x17",
	"x18", "x19",
	"x20", "x21",
	"x22", "x23",
	"x24", "x25",
	"x26", "x27",
	"x28", "x29",
	"lr",  "sp",
	"pc",  [ARM64_VECTOR_GRANULES] = "vg",
};

static const char *const arm_names[] = {
	"r0", "r1", "r2",  "r3", "r4", "r5", "r6", "r7",
	"r8", "r9", "r10", "fp", "ip", "sp", "lr", "pc",
};

#define BITS(first, last) (BIT((last) + 1) - BIT(first))

static const struct {
	const char *const *names;
	size_t name_count;
	uint64_t all, for_unwinding;
} tables[] = {
	/*
	 * Any general register may hold the frame's address: in the loader's trampolines, in
	 * functions that realign the stack, and in hand-written ciphers.
	 */
	[ARCH_X86_64] = { x86_names, COUNT_OF(x86_names), BITS(AX, SS) | BITS(R8, R8 + 7),
			  BITS(AX, IP) | BITS(R8, R8 + 7) },
	[ARCH_I386] = { x86_names, COUNT_OF(x86_names), BITS(AX, GS), BITS(AX, IP) },
	[ARCH_ARM64] = { arm64_names, COUNT_OF(arm64_names), BITS(0, 32), BITS(0, 32) },
	[ARCH_ARM] = { arm_names, COUNT_OF(arm_names), BITS(0, 15), 0 },
};

uint64_t registers_all(enum arch arch)
{
	return arch < COUNT_OF(tables) ? tables[arch].all : 0;
}

uint64_t registers_for_unwinding(enum arch arch)
{
	return arch < COUNT_OF(tables) ? tables[arch].for_unwinding : 0;
}

uint64_t registers_for_arguments(enum arch arch)
{
	uint64_t mask = 0;

	for (unsigned i = 0; i < 2 && registers_all(arch); i++)
		mask |= BIT(register_of_argument(arch, false, i)) |
			BIT(register_of_argument(arch, true, i));
	return mask;
}

unsigned register_of_argument(enum arch arch, bool is_32_bit, unsigned argument)
{
	if (arch == ARCH_X86_64 && !is_32_bit)
		return argument ? SI : DI;
	return arch == ARCH_X86_64 || arch == ARCH_I386 ? BX + argument : argument;
}

const char *register_name(enum arch arch, unsigned bit)
{
	if (arch >= COUNT_OF(tables) || bit >= tables[arch].name_count)
		return NULL;
	return tables[arch].names[bit];
}

static const struct frame_layout x86_64_layout = {
	.arch = ARCH_X86_64,
	.word_size = 8,
	.count = 17,
	.sp = 7,
	.fp = 6,
	.link = 16,
	.pc = 16,
	.preserved = BIT(3) | BIT(6) | BITS(12, 15),
	.sample_bit = { AX, DX, CX, BX, SI, DI, BP, SP, R8, R8 + 1, R8 + 2, R8 + 3, R8 + 4, R8 + 5,
			R8 + 6, R8 + 7, IP },
};

static const struct frame_layout i386_layout = {
	.arch = ARCH_I386,
	.word_size = 4,
	.count = 9,
	.sp = 4,
	.fp = 5,
	.link = 8,
	.pc = 8,
	.preserved = BIT(3) | BITS(5, 7),
	.sample_bit = { AX, CX, DX, BX, SP, BP, SI, DI, IP },
};

static const struct frame_layout arm64_layout = {
	.arch = ARCH_ARM64,
	.word_size = 8,
	.count = 33,
	.sp = 31,
	.fp = 29,
	.link = ARM64_LINK,
	.pc = 32,
	.preserved = BITS(19, 29),
	.sample_bit = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10, 11, 12, 13, 14, 15, 16,
			17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 },
};

const struct frame_layout *frame_layout_of(enum arch arch, bool is_32_bit)
{
	if (arch == ARCH_I386 || arch == ARCH_X86_64)
		return is_32_bit ? &i386_layout : &x86_64_layout;
	return arch == ARCH_ARM64 && !is_32_bit ? &arm64_layout : NULL;
}
