#include "capture/bpf/mirror.h"

void stack_mirror_release(struct stack_mirror *mirror)
{
	free(mirror->slots);
	vec_release(&mirror->stack.pieces);
	python_mirror_release(&mirror->stack.python);
	*mirror = (struct stack_mirror){ 0 };
}

static MUST_USE struct error *damaged(void)
{
	return error_new(ERROR_DAMAGED, "the BPF program wrote a message that makes no sense");
}

static MUST_USE struct error *take_chunks(struct stack_mirror *mirror, struct cursor *in,
					  uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		uint64_t slot = cursor_u64(in);
		const uint8_t *bytes = cursor_take(in, CHUNK_SIZE);

		if (!bytes || slot >= SLOT_COUNT)
			return damaged();
		/* GCC makes this memcpy a `rep movsq`, which is slow on unaligned bytes. */
		memmove(mirror->slots + slot * CHUNK_SIZE, bytes, CHUNK_SIZE);
	}
	return NULL;
}

static MUST_USE struct error *take_stack(struct stack_mirror *mirror, struct cursor *in,
					 uint32_t count)
{
	struct copied_stack *stack = &mirror->stack;

	stack->summary.truncated = cursor_u64(in);
	stack->summary.blind_size = cursor_u32(in);
	stack->summary.process = cursor_u32(in);
	stack->summary.goroutine_sp = cursor_u64(in);
	stack->summary.goroutine_pc = cursor_u64(in);
	stack->summary.goroutine_link = cursor_u64(in);
	stack->summary.scheduler.run_delay = cursor_u64(in);
	stack->summary.scheduler.has_run_delay = cursor_u32(in);
	stack->summary.scheduler.in_iowait = cursor_u32(in);
	python_mirror_drop_frames(&stack->python);
	stack->pieces.count = 0;
	for (uint32_t i = 0; i < count; i++) {
		uint64_t address = cursor_u64(in), slot = cursor_u32(in), chunks = cursor_u32(in);

		if (in->overrun || slot + chunks > SLOT_COUNT)
			return damaged();

		struct bytes bytes = { mirror->slots + slot * CHUNK_SIZE, chunks * CHUNK_SIZE };
		TRY_ALLOC(vec_push(&stack->pieces, (struct memory_piece){ address, bytes }));
	}
	TRY_ALLOC(sort_by_first_word(stack->pieces.items, count, sizeof(*stack->pieces.items)));
	mirror->awaits_sample = true;
	return NULL;
}

struct error *stack_mirror_apply(struct stack_mirror *mirror, struct cursor message, int32_t tid)
{
	cursor_skip(&message, offsetof(struct message_header, kind));

	uint32_t kind = cursor_u32(&message), count = cursor_u32(&message);

	if (kind == MESSAGE_PYTHON_CODE || kind == MESSAGE_PYTHON_FRAMES)
		return python_mirror_apply(&mirror->stack.python, kind, count, &message);
	/* Large, but only the pages that come into use take memory. */
	if (!mirror->slots)
		TRY_ALLOC(mirror->slots = calloc(SLOT_COUNT, CHUNK_SIZE));
	mirror->awaits_sample = false;
	mirror->tid = tid;
	switch (kind) {
	case MESSAGE_CHUNKS:
		return take_chunks(mirror, &message, count);
	case MESSAGE_STACK:
		return take_stack(mirror, &message, count);
	default:
		return damaged();
	}
}

const struct copied_stack *stack_mirror_take(struct stack_mirror *mirror, int32_t tid)
{
	bool came = mirror->awaits_sample && mirror->tid == tid;

	mirror->awaits_sample = false;
	return came ? &mirror->stack : NULL;
}
