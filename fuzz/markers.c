/* An input is the contents of a .note.stapsdt. */
#include "fuzz.h"

#include "resolve/probe/marker_arguments.h"

static void read_arguments(const char *rest)
{
	const char *end = rest + strlen(rest), *before = rest;

	for (struct sdt_argument argument; sdt_read_argument(&rest, &argument); before = rest)
		if (rest <= before || rest > end || argument.size > sizeof(uint64_t) ||
		    (const char *)argument.operand.data + argument.operand.size != rest)
			abort();
}

static void spell_arguments(enum arch arch, const char *arguments, struct cursor bytes)
{
	struct sample_tail tail = { .user_regs = bytes, .user_stack = bytes };
	SCOPED(buffer) text = { 0 };
	struct marker_point point;

	marker_point_parse(arch, arguments, &point);
	marker_point_spell(&point, arch, UINT32_MAX, &tail, &text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	for (int is_64_bit = 0; is_64_bit < 2; is_64_bit++) {
		struct sdt_reader reader = { .notes = cursor_over(data, size, false),
					     .base = size,
					     .is_64_bit = is_64_bit };

		for (struct sdt_marker marker; sdt_read(&reader, &marker);) {
			if (strlen(marker.provider) + strlen(marker.name) > size)
				abort();
			read_arguments(marker.arguments);
			spell_arguments(ARCH_X86_64, marker.arguments,
					cursor_over(data, size, false));
			spell_arguments(ARCH_ARM64, marker.arguments,
					cursor_over(data, size, false));
		}
	}
	return 0;
}
