/* An input is messages of the BPF program, each after its size in two bytes. */
#include "fuzz.h"

#include "capture/bpf/mirror.h"

enum { TID = 1 };

static void check(const struct stack_mirror *mirror, const struct copied_stack *stack)
{
	const uint8_t *end = mirror->slots + (size_t)SLOT_COUNT * CHUNK_SIZE;

	vec_for_each(piece, &stack->pieces) {
		struct cursor found = memory_pieces_at(stack->pieces.items, stack->pieces.count,
						       piece->address + 1);

		if (piece->bytes.data + piece->bytes.size > end ||
		    (cursor_left(&found) && (found.at < mirror->slots || found.end > end)))
			abort();
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct cursor in = cursor_over(data, size, false);
	SCOPED(stack_mirror) mirror = { 0 };

	while (cursor_left(&in)) {
		AUTO(error) *error =
			stack_mirror_apply(&mirror, cursor_split(&in, cursor_u16(&in)), TID);
		const struct copied_stack *stack = stack_mirror_take(&mirror, TID);

		if (error && stack)
			abort();
		if (stack)
			check(&mirror, stack);
	}
	return 0;
}
