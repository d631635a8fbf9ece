#include "capture/bpf/python_mirror.h"

#include "capture/bpf/python_messages.h"

void python_mirror_release(struct python_mirror *mirror)
{
	for (size_t i = 0; mirror->slots && i < PYTHON_SLOTS; i++)
		buffer_release(&mirror->slots[i].description);
	free(mirror->slots);
	vec_release(&mirror->items);
	*mirror = (struct python_mirror){ 0 };
}

static MUST_USE struct error *damaged(void)
{
	return error_new(ERROR_DAMAGED, "the BPF program wrote Python frames that make no sense");
}

static MUST_USE struct error *take_code(struct python_mirror *mirror, struct cursor *in,
					uint32_t slot)
{
	if (slot >= PYTHON_SLOTS)
		return damaged();
	if (!mirror->slots)
		TRY_ALLOC(mirror->slots = calloc(PYTHON_SLOTS, sizeof(*mirror->slots)));

	struct mirrored_code *code = &mirror->slots[slot];
	code->serial = ++mirror->arrivals;
	buffer_release(&code->description);
	buffer_add(&code->description, in->at, cursor_left(in));
	return code->description.failed ? error_no_memory() : NULL;
}

static MUST_USE struct error *take_frames(struct python_mirror *mirror, struct cursor *in,
					  uint32_t count)
{
	mirror->minor = cursor_u32(in);
	mirror->truncated = cursor_u32(in);
	python_mirror_drop_frames(mirror);
	for (uint32_t i = 0; i < count; i++) {
		uint64_t item = cursor_u64(in), slot = item >> 32;

		if (in->overrun ||
		    (!(item & PYTHON_CALL_MARK) && (slot >= PYTHON_SLOTS || !mirror->slots)))
			return damaged();
		TRY_ALLOC(vec_push(&mirror->items, item));
	}
	return NULL;
}

struct error *python_mirror_apply(struct python_mirror *mirror, enum message_kind kind,
				  uint32_t count, struct cursor *in)
{
	return kind == MESSAGE_PYTHON_CODE ? take_code(mirror, in, count)
					   : take_frames(mirror, in, count);
}
