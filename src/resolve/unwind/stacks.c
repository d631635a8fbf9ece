#include "resolve/unwind/stacks.h"

#include "arch/registers.h"

enum { WORD = sizeof(uint64_t), BRANCH_WORDS = 3, KERNEL_DEPTH_LIMIT = 127 };

static enum cpu_mode mode_of_marker(uint64_t marker, enum cpu_mode former)
{
	switch (marker) {
	case CONTEXT_HYPERVISOR:
		return MODE_HYPERVISOR;
	case CONTEXT_KERNEL:
		return MODE_KERNEL;
	case CONTEXT_USER:
	case CONTEXT_USER_DEFERRED:
		return MODE_USER;
	case CONTEXT_GUEST_KERNEL:
		return MODE_GUEST_KERNEL;
	case CONTEXT_GUEST:
	case CONTEXT_GUEST_USER:
		return MODE_GUEST_USER;
	default:
		return former;
	}
}

/* The caller has reserved room. */
static inline void add(struct stack *stack, uint64_t address, enum cpu_mode mode, bool is_return)
{
	stack->entries.items[stack->entries.count++] =
		(struct stack_entry){ .address = address, .mode = mode, .is_return = is_return };
}

/* Returns how many user markers there were. */
static unsigned add_chain(struct stack *stack, struct cursor chain, enum cpu_mode mode)
{
	struct stack_entry *out = stack->entries.items + stack->entries.count;
	unsigned user_markers = 0, closing_markers = 0;
	bool is_return = false;

	while (cursor_left(&chain) >= WORD) {
		uint64_t address = cursor_u64(&chain);

		if (LIKELY(address < CONTEXT_LOWEST)) {
			*out++ = (struct stack_entry){ .address = address,
						       .mode = mode,
						       .is_return = is_return };
			is_return = true;
			closing_markers = 0;
			continue;
		}
		if (address == CONTEXT_USER_DEFERRED)
			cursor_skip(&chain, WORD); /* a cookie, not an address */
		if (address == CONTEXT_USER && user_markers++)
			closing_markers++;
		mode = mode_of_marker(address, mode);
		is_return = false;
	}
	stack->entries.count = (size_t)(out - stack->entries.items);
	if (closing_markers)
		stack->end =
			closing_markers < STACK_END_KINDS ? closing_markers : STACK_CUT_NO_RULE;
	return user_markers;
}

static void drop_user_part(struct stack *stack)
{
	while (stack->entries.count && vec_last(&stack->entries).mode == MODE_USER)
		stack->entries.count--;
}

static size_t first_in_user(const struct stack *stack)
{
	size_t first = 0;

	while (first < stack->entries.count && stack->entries.items[first].mode != MODE_USER)
		first++;
	return first;
}

bool stack_chain_top(const struct stack *stack, const struct stack_input *input,
		     struct chain_top *out)
{
	uint64_t mask = input->attr->user_regs;
	struct cursor registers = input->tail->user_regs;

	if (stack->arch != ARCH_ARM64 || input->tail->user_abi != REGS_ABI_64 ||
	    !(mask & BIT(ARM64_LINK)))
		return false;

	size_t first = first_in_user(stack);
	if (first == stack->entries.count)
		return false;
	cursor_skip(&registers, (size_t)__builtin_popcountll(mask & (BIT(ARM64_LINK) - 1)) * WORD);
	*out = (struct chain_top){ .pc = stack->entries.items[first].address,
				   .link = cursor_u64(&registers) };
	if (first + 1 < stack->entries.count)
		out->next = stack->entries.items[first + 1].address;
	return !registers.overrun;
}

/* stack_read has reserved room for one more than the chain. */
void stack_add_leaf_caller(struct stack *stack, uint64_t address)
{
	size_t place = first_in_user(stack) + 1;
	struct stack_entry *entry = stack->entries.items + place;

	memmove(entry + 1, entry, (stack->entries.count++ - place) * sizeof(*entry));
	*entry = (struct stack_entry){ .address = address, .mode = MODE_USER, .is_return = true };
}

static bool has_chain_cache(struct stack *stack)
{
	if (!stack->chains)
		stack->chains = calloc(1, sizeof(*stack->chains));
	return stack->chains;
}

static MUST_USE struct error *mend_leaf(struct stack *stack, const struct stack_input *input)
{
	struct chain_top top;

	if (!input->snapshot || !stack_chain_top(stack, input, &top))
		return NULL;
	TRY_ALLOC(has_chain_cache(stack));

	uint64_t caller = chain_leaf_caller(stack->chains, input->snapshot->user, top);
	if (caller)
		stack_add_leaf_caller(stack, caller);
	return NULL;
}

/* The records hold only the calls since sampling began, and none that deeper ones have pushed out.
 */
static MUST_USE struct error *check_root(struct stack *stack, const struct stack_input *input)
{
	if (!input->snapshot || stack->end != STACK_WHOLE)
		return NULL;
	TRY_ALLOC(has_chain_cache(stack));
	if (chain_lacks_root(stack->chains, input->snapshot->user,
			     vec_last(&stack->entries).address))
		stack->end = STACK_CUT_BRANCHES;
	return NULL;
}

/* Branch records hold the calls themselves, not the addresses after them. */
static void add_branch_calls(struct stack *stack, const struct stack_input *input)
{
	struct cursor branches = input->tail->branches, newest = branches;
	bool has_leaf = input->sample->mode == MODE_USER && input->attr->sample_type & SAMPLE_IP;

	cursor_u64(&newest);
	drop_user_part(stack);
	/* Once the processor's records are all in use, it forgets the outermost calls. */
	stack->end = cursor_left(&branches) >= (size_t)input->branch_depth * BRANCH_WORDS * WORD
			     ? STACK_CUT_DEPTH
			     : STACK_WHOLE;
	add(stack, has_leaf ? input->sample->ip : cursor_u64(&newest), MODE_USER, false);
	while (cursor_left(&branches)) {
		add(stack, cursor_u64(&branches), MODE_USER, false);
		cursor_skip(&branches, (size_t)(BRANCH_WORDS - 1) * WORD);
	}
}

static MUST_USE struct error *add_unwound(struct stack *stack, const struct stack_input *input,
					  size_t max_depth)
{
	if (!stack->unwound)
		stack->unwound = calloc(MAX_UNWOUND_FRAMES, WORD);
	if (!stack->unwinder)
		stack->unwinder = unwinder_new(stack->arch);
	TRY_ALLOC(stack->unwound && stack->unwinder);

	struct unwound found = { .addresses = stack->unwound,
				 .capacity = MIN(max_depth, MAX_UNWOUND_FRAMES) };
	unwind(stack->unwinder, input->snapshot->user, input->attr->user_regs, input->tail, &found);
	if (!found.count)
		return NULL;
	drop_user_part(stack);
	TRY_ALLOC(vec_reserve(&stack->entries, found.count));
	for (size_t i = 0; i < found.count; i++)
		add(stack, found.addresses[i], MODE_USER, i > 0);
	/* A stack that was cut at the depth that the user asked for does not count as cut. */
	stack->end = found.count == max_depth ? STACK_WHOLE : found.end;
	memcpy(stack->cut_by, found.cut_by, sizeof(stack->cut_by));
	return NULL;
}

struct error *stack_read(struct stack *stack, const struct stack_input *input, size_t max_depth)
{
	const struct sample_tail *tail = input->tail;
	const struct event_attr *attr = input->attr;
	size_t bytes = cursor_left(&tail->callchain) + cursor_left(&input->deferred_chain) +
		       cursor_left(&tail->branches);

	stack->entries.count = 0;
	memset(stack->cut_by, 0, sizeof(stack->cut_by));
	stack->end = STACK_WHOLE;
	TRY_ALLOC(vec_reserve(&stack->entries, bytes / WORD + 1));

	unsigned user_markers = add_chain(stack, tail->callchain, input->sample->mode);
	if (UNLIKELY(cursor_left(&input->deferred_chain)))
		add_chain(stack, input->deferred_chain, MODE_USER);
	if (stack->entries.count == (attr->max_stack ? attr->max_stack : KERNEL_DEPTH_LIMIT) &&
	    stack->end == STACK_WHOLE)
		stack->end = STACK_CUT_DEPTH;
	if (attr->branch_sample_type & BRANCH_CALL_STACK && user_markers &&
	    cursor_left(&tail->branches)) {
		add_branch_calls(stack, input);
		TRY(check_root(stack, input));
	} else if (!(attr->sample_type & SAMPLE_STACK_USER)) {
		if (UNLIKELY(tail->user_abi != REGS_ABI_NONE))
			TRY(mend_leaf(stack, input));
	} else if (input->snapshot && tail->user_abi != REGS_ABI_NONE &&
		   stack->entries.count < max_depth) {
		TRY(add_unwound(stack, input, max_depth));
	}
	if (stack->entries.count > max_depth) {
		stack->entries.count = max_depth;
		stack->end = STACK_WHOLE;
	}
	return NULL;
}

void stack_release(struct stack *stack)
{
	vec_release(&stack->entries);
	if (stack->unwinder)
		unwinder_free(TAKE(stack->unwinder));
	free(TAKE(stack->unwound));
	free(TAKE(stack->chains));
}
