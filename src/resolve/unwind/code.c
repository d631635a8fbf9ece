#include "resolve/unwind/code.h"

#include "dwarf/numbers.h"
#include "object/elf/plt.h"

/* The stack pointer of a signal return points at the kernel's record of the interrupted code. */
static const struct signal_return {
	enum arch arch;
	uint8_t size, code[9];
	uint16_t saved_at;
	uint8_t order[DWARF_REGISTERS]; /* the DWARF number of each saved register */
} signal_returns[] = {
	/* mov $15,%rax; syscall */
	{ ARCH_X86_64,
	  9,
	  { 0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05 },
	  40,
	  { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 } },
	/* mov $173,%eax; int $0x80 */
	{ ARCH_I386, 7, { 0xb8, 0xad, 0, 0, 0, 0xcd, 0x80 }, 176, { 7, 6, 5, 4, 3, 2, 1, 0, 8 } },
	/* mov x8,#139; svc #0 */
	{ ARCH_ARM64,
	  8,
	  { 0x68, 0x11, 0x80, 0xd2, 0x01, 0, 0, 0xd4 },
	  312,
	  { 0,	1,  2,	3,  4,	5,  6,	7,  8,	9,  10, 11, 12, 13, 14, 15, 16,
	    17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 } },
};

/* On i386, a trap's number and its error code lie before the program counter. */
enum { I386_TRAP_BYTES = 8 };

static const uint8_t *code_at(const struct elf_file *file, uint64_t address, size_t size)
{
	struct cursor in = elf_file_cursor(file, elf_file_loaded_at(file, address));

	return cursor_take(&in, size);
}

static struct bytes read_file(void *file, uint64_t address)
{
	return elf_file_loaded_at(file, address);
}

struct code_reader code_reader_of(enum arch arch, struct elf_file *file)
{
	return (struct code_reader){ .arch = arch, .context = file, .read = read_file };
}

static const struct signal_return *signal_return_of(const struct frame_layout *layout)
{
	const struct signal_return *known = signal_returns;

	while (known->arch != layout->arch)
		known++;
	return known;
}

bool code_is_signal_return(const struct frame_layout *layout, const struct elf_file *file,
			   uint64_t address)
{
	const struct signal_return *known = signal_return_of(layout);

	for (uint64_t back = 0; back <= known->size + 1U; back++) {
		const uint8_t *code = code_at(file, address + 1 - back, known->size);

		if (code && memcmp(code, known->code, known->size) == 0)
			return true;
	}
	return false;
}

void code_signal_row(const struct frame_layout *layout, struct cfi_row *out)
{
	const struct signal_return *known = signal_return_of(layout);

	*out = (struct cfi_row){ .cfa = { .how = CFI_IS_REGISTER, .number = layout->sp },
				 .return_column = layout->pc,
				 .signal_frame = true };
	for (int64_t i = 0; i < layout->count; i++)
		out->registers[known->order[i]] =
			(struct cfi_rule){ .how = CFI_AT_OFFSET,
					   .offset = known->saved_at + i * layout->word_size };
	if (layout->arch == ARCH_I386)
		out->registers[layout->pc].offset += I386_TRAP_BYTES;
}

/*
 * The signature is in the bits that the kernel's addresses do not use. A recording does not say
 * which those are, so the widths that Linux offers are tried in turn.
 */
bool code_find_signed(const struct addr_space *space, uint64_t *address)
{
	static const uint8_t widths[] = { 52, 48, 47, 42, 39, 36 };

	for (size_t i = 0; i < COUNT_OF(widths); i++) {
		*address &= BIT(widths[i]) - 1;
		if (addr_space_find(space, *address - 1))
			return true;
	}
	return false;
}

/* Instructions are little-endian, whatever the order of data. */
static uint32_t load_code_word(const uint8_t *at)
{
	return load_u32(at, HOST_IS_BIG_ENDIAN);
}

/* The length of an x86 call through a register or memory, from its first three bytes; or 0. */
static unsigned x86_indirect_length(const uint8_t *code, unsigned available)
{
	unsigned mode = code[1] >> 6, base = code[1] & 7, length = 2;

	if (code[0] != 0xff || (code[1] >> 3 & 7) != 2)
		return 0;
	if (mode == 3)
		return length;
	if (base == 4 && available > length++)
		base = code[2] & 7;
	if (mode == 1)
		return length + 1;
	return mode == 2 || base == 5 ? length + 4 : length;
}

static enum call_kind x86_call_before(const struct elf_file *file, uint64_t address,
				      uint64_t *target)
{
	enum { LONGEST_CALL = 7, DIRECT_CALL = 5 };
	const uint8_t *code = code_at(file, address - LONGEST_CALL, LONGEST_CALL);

	if (!code)
		return CALL_NONE;

	const uint8_t *end = code + LONGEST_CALL;
	if (end[-DIRECT_CALL] == 0xe8) {
		*target = address + sign_extend(load_code_word(end - 4), 4);
		return CALL_DIRECT;
	}
	for (unsigned length = 2; length <= LONGEST_CALL; length++)
		if (x86_indirect_length(end - length, length) == length)
			return CALL_INDIRECT;
	return CALL_NONE;
}

static enum call_kind arm64_call_before(const struct elf_file *file, uint64_t address,
					uint64_t *target)
{
	const uint8_t *code = code_at(file, address - 4, 4);
	uint32_t instruction = code ? load_code_word(code) : 0;

	if ((instruction & 0xfc000000) == 0x94000000) { /* bl, with 26 signed bits of words */
		*target = address - 4 + (uint64_t)((int32_t)(instruction << 6) / 16);
		return CALL_DIRECT;
	}
	/* blr, and its forms that authenticate the pointer */
	return (instruction & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE;
}

enum call_kind code_call_before(const struct frame_layout *layout, const struct elf_file *file,
				uint64_t address, uint64_t *target)
{
	return layout->arch == ARCH_ARM64 ? arm64_call_before(file, address, target)
					  : x86_call_before(file, address, target);
}

/*
 * To bind lazily, an x86 stub pushes its number and jumps to the table's head, which pushes once
 * more. `head` and `code` are the first bytes of the table and of the instruction.
 */
static int64_t x86_words_pushed(const uint8_t *head, const uint8_t *code, uint64_t offset)
{
	enum { HEAD_BYTES = 16, PUSH_FROM_MEMORY = 6, JUMP = 0xe9, BND_PREFIX = 0xf2 };

	if (head[0] == 0xff && (head[1] >> 3 & 7) == PUSH_FROM_MEMORY && offset < HEAD_BYTES)
		return offset ? 2 : 1;
	return code[code[0] == BND_PREFIX] == JUMP;
}

/* Only the head of an arm64 table pushes: stp x16, x30, [sp, #-16]!, perhaps after a bti. */
static int64_t arm64_words_pushed(const uint8_t *head, uint64_t offset)
{
	enum { HEAD_BYTES = 32 };

	for (uint64_t at = 0; at < MIN(offset, 8) && offset < HEAD_BYTES; at += 4)
		if (load_code_word(head + at) == 0xa9bf7bf0)
			return 2;
	return 0;
}

bool code_follows_system_call(const struct frame_layout *layout, const struct elf_file *file,
			      uint64_t address)
{
	static const uint8_t system_call[] = { 0x0f, 0x05 };
	const uint8_t *code = code_at(file, address - sizeof(system_call), sizeof(system_call));

	return layout->arch == ARCH_X86_64 && code &&
	       !memcmp(code, system_call, sizeof(system_call));
}

void code_mend_return_row(const struct frame_layout *layout, const struct elf_file *file,
			  uint64_t address, struct cfi_row *out)
{
	const uint32_t ret = 0xd65f03c0;
	const uint8_t *code = layout->arch == ARCH_ARM64 && address % sizeof(ret) == 0
				      ? code_at(file, address, sizeof(ret))
				      : NULL;

	if (code && load_u32(code, false) == ret)
		*out = (struct cfi_row){ .start = out->start,
					 .end = out->end,
					 .cfa = { .how = CFI_IS_REGISTER, .number = layout->sp },
					 .return_column = layout->link };
}

bool code_stub_row(const struct frame_layout *layout, const struct elf_file *file, uint64_t address,
		   struct cfi_row *out)
{
	const struct elf_section_header *section = plt_section_at(file, address);
	const uint8_t *head = section ? code_at(file, section->address, 8) : NULL;
	const uint8_t *code = code_at(file, address, 2);

	if (!head || !code)
		return false;

	uint64_t offset = address - section->address;
	int64_t word = layout->word_size;
	*out = (struct cfi_row){ .cfa = { .how = CFI_IS_REGISTER, .number = layout->sp },
				 .return_column = layout->link };
	if (layout->arch == ARCH_ARM64) {
		out->cfa.offset = arm64_words_pushed(head, offset) * word;
	} else {
		out->cfa.offset = (1 + x86_words_pushed(head, code, offset)) * word;
		out->registers[layout->link] =
			(struct cfi_rule){ .how = CFI_AT_OFFSET, .offset = -word };
	}
	return true;
}
