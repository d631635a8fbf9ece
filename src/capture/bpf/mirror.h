/*
 * The recorder's side of one CPU's slots: see messages.h. It must be given all of that CPU's
 * messages, in order, by one thread at a time. A zeroed one is empty. What it gives out lasts until
 * the next message.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"
#include "base/memory_piece.h"
#include "base/vec.h"
#include "capture/bpf/messages.h"
#include "capture/bpf/python_mirror.h"

/* What the program has read for one sample. */
struct copied_stack {
	VEC(struct memory_piece) pieces; /* by address */
	struct stack_summary summary;
	struct python_mirror python;
};

struct stack_mirror {
	uint8_t *slots;
	struct copied_stack stack;
	bool awaits_sample; /* `stack` is complete, and is that of the next sample */
	int32_t tid;
};

/* `message` starts with its header, and was sent for the thread `tid`. */
MUST_USE struct error *stack_mirror_apply(struct stack_mirror *mirror, struct cursor message,
					  int32_t tid);
/* Call it for each sample of the program's events. NULL if no stack came with it. */
const struct copied_stack *stack_mirror_take(struct stack_mirror *mirror, int32_t tid);
void stack_mirror_release(struct stack_mirror *mirror);

/* Call it where records were lost: the awaited sample may be among them. */
static inline void stack_mirror_note_loss(struct stack_mirror *mirror)
{
	mirror->awaits_sample = false;
}
