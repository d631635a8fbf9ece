/*
 * How the stacks that were read end, by number and by weight: one long wait can outweigh thousands
 * of samples. It owns its list, and a zeroed one is empty. One thread at a time may use it.
 */
#pragma once

#include "abi/stack_end.h"
#include "base/notes.h"
#include "perfdata/recording.h"

struct event_stack_ends {
	uint64_t stacks[STACK_END_KINDS], period[STACK_END_KINDS];
};

struct stack_ends {
	VEC(struct event_stack_ends) of_event; /* the periods of two events do not add up */
};

/* False without memory. */
MUST_USE bool stack_ends_reach(struct stack_ends *ends, size_t event);
MUST_USE bool stack_ends_add_all(struct stack_ends *ends, const struct stack_ends *more);

static inline MUST_USE bool stack_ends_add(struct stack_ends *ends, uint32_t event,
					   enum stack_end end, uint64_t period)
{
	if (UNLIKELY(event >= ends->of_event.count) && !stack_ends_reach(ends, event))
		return false;
	ends->of_event.items[event].stacks[end]++;
	ends->of_event.items[event].period[end] += period;
	return true;
}

uint64_t stack_ends_count_cut(const struct stack_ends *ends);
/* Adds a note for each cause of cuts. */
void stack_ends_explain(const struct stack_ends *ends, const struct recording *recording,
			struct notes *notes);
DEFINE_RELEASE(stack_ends, vec, of_event)
