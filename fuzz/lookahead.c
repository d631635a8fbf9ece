/* Machine code, read as that of each architecture. */
#include "fuzz.h"

#include "arch/lookahead.h"
#include "arch/operand.h"

static struct bytes read_code(void *context, uint64_t address)
{
	const struct bytes *code = context;

	return address < code->size ? (struct bytes){ code->data + address, code->size - address }
				    : (struct bytes){ 0 };
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct bytes code = { data, size };
	struct code_reader reader = { .arch = ARCH_X86_64, .context = &code, .read = read_code };
	struct frame_shape shape;

	lookahead_frame(&reader, 0, size & 1, &shape);
	reader.arch = ARCH_ARM64;
	lookahead_frame(&reader, 0, size & 1, &shape);
	lookahead_caller(&reader, 0);
	operand_decode_x86_64(code, 0);
	operand_decode_arm64(code, 0);
	return 0;
}
