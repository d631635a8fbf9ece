/* An input is a byte of flags, the size of an index in two bytes, that index, and a frame table. */
#include "fuzz.h"

#include "dwarf/frame.h"

enum { FRAMES_ADDRESS = 0x2100, INDEX_ADDRESS = 0x2000, CODE_ADDRESS = 0x1000, CODE_BYTES = 512 };

static void step(const struct frame_layout *layout, const struct cfi_row *row, struct cursor memory)
{
	struct stack_copy stack = { .start = 0x7000, .bytes = memory };
	struct frame_registers registers = { 0 }, caller;

	for (unsigned number = 1; number < layout->count; number++)
		frame_set(&registers, number, stack.start + number);
	if (frame_step(&(struct frame_context){ layout, &stack, &registers }, row, &caller) ==
		    STEP_DONE &&
	    !(frame_knows(&caller, layout->pc) && frame_knows(&caller, layout->sp)))
		abort();
}

static struct bytes as_bytes(struct cursor in)
{
	return (struct bytes){ in.at, cursor_left(&in) };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	uint8_t flags = cursor_u8(&in);
	struct cursor index = cursor_split(&in, cursor_u16(&in));
	struct cfi_input source = { .kind = flags & 1 ? CFI_DEBUG_FRAME : CFI_EH_FRAME,
				    .is_32_bit = flags & 2,
				    .swapped = flags & 4,
				    .frames = as_bytes(in),
				    .frames_address = FRAMES_ADDRESS,
				    .index = as_bytes(index),
				    .index_address = INDEX_ADDRESS };
	const struct frame_layout *layout =
		frame_layout_of(flags & 8 ? ARCH_ARM64 : ARCH_X86_64, source.is_32_bit);
	AUTO(cfi) *cfi = NULL;
	AUTO(error) *error = cfi_new(&source, &cfi);
	struct cfi_row row;

	for (uint64_t at = CODE_ADDRESS; !error && at < CODE_ADDRESS + CODE_BYTES; at += 7) {
		if (!cfi_find(cfi, at, &row))
			continue;
		if (at < row.start || at >= row.end || row.return_column >= DWARF_REGISTERS)
			abort();
		if (layout)
			step(layout, &row, in);
	}
	return 0;
}
