#include "record/unwind/joiner.h"

#include <sys/mman.h>

#include "abi/joined_frame.h"

enum { REMEMBERED_THREADS = 251 };

struct caller {
	uint64_t sp, address;
};

struct last_stack {
	int32_t tid;
	VEC(struct caller) callers; /* the outermost first */
	uint64_t mark_named_at; /* or 0 */
};

void stack_joiner_begin_file(struct stack_joiner *joiner)
{
	for (size_t i = 0; joiner->threads && i < REMEMBERED_THREADS; i++)
		joiner->threads[i].mark_named_at = 0;
}

void stack_joiner_release(struct stack_joiner *joiner)
{
	for (size_t i = 0; joiner->threads && i < REMEMBERED_THREADS; i++)
		vec_release(&joiner->threads[i].callers);
	free(TAKE(joiner->threads));
	vec_release(&joiner->chain);
}

static struct caller caller_in(const struct unwound *stack, size_t frame)
{
	return (struct caller){ stack->places[frame].sp, stack->addresses[frame] };
}

/* The stack's callers take the place of all but the `kept` outermost. */
static MUST_USE struct error *remember(struct last_stack *last, size_t kept,
				       const struct unwound *stack)
{
	last->callers.count = kept;
	TRY_ALLOC(vec_reserve(&last->callers, stack->count));
	for (size_t frame = stack->count; --frame;)
		last->callers.items[last->callers.count++] = caller_in(stack, frame);
	return NULL;
}

/* How many callers the frame had, or 0 if the stack lacked it. */
static size_t callers_above(const struct last_stack *last, struct caller frame)
{
	vec_for_each(caller, &last->callers)
		if (caller->sp == frame.sp && caller->address == frame.address)
			return (size_t)(caller - last->callers.items);
	return 0;
}

/* Rings are unwound one after another, so a sample may be older than the last. */
static void name_mark(struct last_stack *last, const struct join_site *site)
{
	if (last->mark_named_at && last->mark_named_at <= site->trailer.time)
		return;
	last->mark_named_at = site->trailer.time;
	compose_mmap(site->records,
		     &(struct mmap_record){ .pid = site->task.pid,
					    .tid = site->task.tid,
					    .start = JOINED_FRAME_START,
					    .length = JOINED_FRAME_SIZE,
					    .protection = PROT_READ | PROT_EXEC,
					    .flags = MAP_PRIVATE,
					    .mode = MODE_USER,
					    .executable = true,
					    .path = JOINED_FRAME_NAME },
		     site->trailer);
}

static MUST_USE struct error *join(struct stack_joiner *joiner, const struct last_stack *last,
				   size_t guessed, struct unwound *stack)
{
	joiner->chain.count = 0;
	TRY_ALLOC(vec_reserve(&joiner->chain, stack->count + 1 + guessed));

	uint64_t *chain = memcpy(joiner->chain.items, stack->addresses,
				 stack->count * sizeof(*stack->addresses));
	chain[stack->count++] = JOINED_FRAME_ADDRESS;
	while (guessed--)
		chain[stack->count++] = last->callers.items[guessed].address;
	stack->addresses = chain;
	stack->end = STACK_WHOLE;
	return NULL;
}

struct error *stack_joiner_run(struct stack_joiner *joiner, const struct join_site *site,
			       struct unwound *stack)
{
	if (stack->count < 2)
		return NULL;
	if (!joiner->threads)
		TRY_ALLOC(joiner->threads = calloc(REMEMBERED_THREADS, sizeof(*joiner->threads)));

	struct last_stack *last = &joiner->threads[(uint32_t)site->task.tid % REMEMBERED_THREADS];
	if (stack->end == STACK_WHOLE) {
		/* It may have run another program since, which has no such mapping. */
		last->mark_named_at = 0;
		last->tid = site->task.tid;
		return remember(last, 0, stack);
	}
	if ((stack->end != STACK_CUT_COPY && stack->end != STACK_CUT_GAP) ||
	    last->tid != site->task.tid)
		return NULL;

	size_t guessed = callers_above(last, caller_in(stack, stack->count - 1));
	if (!guessed || stack->count + guessed >= stack->capacity)
		return NULL;
	name_mark(last, site);
	TRY(remember(last, guessed, stack));
	return join(joiner, last, guessed, stack);
}
