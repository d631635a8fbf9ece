/* A line of a disassembler's output. */
#include <stdlib.h>

#include "fuzz.h"
#include "object/source/disassembler.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct objdump_line instruction = { 0 };

	if (instruction_parse(cursor_over(data, size, false), &instruction) &&
	    instruction.text.size + instruction.rest.size >= size)
		abort();
	return 0;
}
