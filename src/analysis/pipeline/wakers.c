#include "analysis/pipeline/wakers.h"

#include "analysis/pipeline/interpreter_frames.h"
#include "analysis/pipeline/worker.h"
#include "arch/registers.h"
#include "base/text.h"
#include "perfdata/user_registers.h"

/* What a function of the kernel says about the stacks that it is in. */
enum kernel_role { ROLE_NONE, ROLE_ENTERS_INTERRUPT, ROLE_RUNS_TIMERS, ROLE_FUTEX_CALL };

static enum kernel_role role_of_function(const char *name)
{
	if (text_starts(name, "asm_sysvec_") ||
	    text_has_word(
		    "asm_common_interrupt asm_fred_entrypoint_user asm_fred_entrypoint_kernel "
		    "el0t_32_irq el0t_64_irq el1h_64_irq",
		    name))
		return ROLE_ENTERS_INTERRUPT;
	if (text_has_word("hrtimer_wakeup hrtimer_interrupt hrtimer_run_queues hrtimer_run_softirq "
			  "call_timer_fn run_timer_softirq",
			  name))
		return ROLE_RUNS_TIMERS;
	return text_ends(name, "sys_futex") || text_ends(name, "sys_futex_time32") ||
			       text_equal(name, "futex_wait_restart")
		       ? ROLE_FUTEX_CALL
		       : ROLE_NONE;
}

static enum kernel_role role_at(const struct sample_ctx *ctx, uint64_t address)
{
	struct dso_offset location =
		dso_offset_in(addr_space_find(ctx->snapshot->kernel, address), address, ctx->time);
	uint64_t key[] = { (uintptr_t)location.dso, location.offset };
	const uint8_t *known = map_find(&ctx->state->kernel_roles, key);
	struct symbol symbol;

	if (known)
		return *known;

	uint8_t role = location.dso && dso_symbol(location.dso, location.offset, &symbol)
			       ? role_of_function(symbol.name)
			       : ROLE_NONE;
	/* Without memory it is only worked out again. */
	known = map_find_or_put(&ctx->state->kernel_roles, key, role);
	return known ? *known : role;
}

struct kernel_chain {
	uint64_t roles; /* a bit for each */
	size_t frames;
};

/* From the leaf, up to where the kernel or the latest interrupt was entered. */
static struct kernel_chain read_kernel_chain(const struct sample_ctx *ctx)
{
	struct kernel_chain chain = { 0 };
	struct cursor in = ctx->tail.callchain;

	if (cursor_u64(&in) != CONTEXT_KERNEL)
		return chain;
	while (cursor_left(&in) >= sizeof(uint64_t) &&
	       !(chain.roles & BIT(ROLE_ENTERS_INTERRUPT))) {
		uint64_t address = cursor_u64(&in);

		if (address >= CONTEXT_LOWEST)
			break;
		/* A return address may lie just behind its function. */
		chain.roles |= BIT(role_at(ctx, address - (chain.frames != 0)));
		chain.frames++;
	}
	return chain;
}

static bool read_waker_sample(const struct sample_ctx *wait, struct waker *out)
{
	const struct pipeline_worker *worker = wait->state;
	const struct wait_waker *stored = &wait->timed->waker;
	struct sample_ctx *ctx = &out->ctx;

	if (!stored->sample)
		return false;
	*ctx = (struct sample_ctx){ .worker = wait->worker,
				    .record = record_at(stored->sample, worker->recording->swapped),
				    .event_index = stored->event,
				    .event = &worker->recording->events.items[stored->event],
				    .snapshot = &out->snapshot,
				    .state = wait->state };
	if (!sample_read(&ctx->event->layout, &ctx->record, &ctx->sample) ||
	    !sample_read_tail(&ctx->event->layout, &ctx->record, &ctx->tail))
		return false;
	ctx->time = ctx->sample.time;
	map_history_at(worker->maps, (struct task_id){ ctx->sample.pid, ctx->sample.tid },
		       ctx->time, &out->snapshot);
	return true;
}

static enum waker_kind find_waker(const struct sample_ctx *ctx, struct waker *out)
{
	if (!ctx->timed || !time_is_sleep(ctx->timed->category))
		return WAKER_NONE;
	if (!read_waker_sample(ctx, out))
		return WAKER_NOT_SEEN;

	enum wakeup_context context = ctx->timed->waker.context;
	out->own_frames = SIZE_MAX;
	if (context == WOKEN_BY_THREAD)
		return WAKER_THREAD;

	/* A soft interrupt that a thread runs itself is mostly its own doing: a packet that it
	 * sent. */
	struct kernel_chain chain = read_kernel_chain(&out->ctx);
	if (context == WOKEN_BY_INTERRUPT ||
	    chain.roles & (BIT(ROLE_ENTERS_INTERRUPT) | BIT(ROLE_RUNS_TIMERS)))
		out->own_frames = chain.frames;
	if (chain.roles & BIT(ROLE_RUNS_TIMERS))
		return WAKER_TIMER;
	return context == WOKEN_BY_INTERRUPT ? WAKER_INTERRUPT : WAKER_SOFT_INTERRUPT;
}

const struct waker *sample_ctx_waker(const struct sample_ctx *ctx)
{
	struct pipeline_worker *worker = ctx->state;

	worker->waker.kind = find_waker(ctx, &worker->waker);
	worker->counts.missed_a_waker |= worker->waker.kind == WAKER_NOT_SEEN;
	return &worker->waker;
}

const char *waker_kind_name(enum waker_kind kind)
{
	static const char *const names[] = {
		[WAKER_NONE] = "-",
		[WAKER_NOT_SEEN] = "[not seen]",
		[WAKER_THREAD] = "[unknown thread]", /* it is ending, or in another namespace */
		[WAKER_TIMER] = "[timer]",
		[WAKER_INTERRUPT] = "[interrupt]",
		[WAKER_SOFT_INTERRUPT] = "[soft interrupt]",
	};

	return names[kind];
}

struct error *sample_ctx_log_wakeup(const struct sample_ctx *ctx)
{
	struct pipeline_worker *worker = ctx->state;
	const struct waker *waker = &worker->waker;
	struct logged_wakeup wakeup = { .time = ctx->sample.time,
					.woken = ctx->sample.tid,
					.kind = find_waker(ctx, &worker->waker) };

	if (wakeup.kind >= WAKER_THREAD && waker->own_frames == SIZE_MAX)
		wakeup.waker = waker->ctx.sample.tid;
	TRY_ALLOC(vec_push(&worker->wakeups.list, wakeup));
	return NULL;
}

struct error *waker_stack(const struct waker *waker, const struct stack **out)
{
	const struct sample_ctx *ctx = &waker->ctx;
	struct pipeline_worker *worker = ctx->state;
	struct stack_input input = { .attr = &ctx->event->attr,
				     .sample = &ctx->sample,
				     .tail = &ctx->tail,
				     .snapshot = ctx->snapshot };
	size_t max_depth = MIN(waker->own_frames, worker->options->max_stack ?: SIZE_MAX);

	worker->waker_stack.arch = worker->stack.arch;
	*out = &worker->waker_stack;
	if (worker->options->hide_interpreter)
		return stack_read_hiding(&worker->waker_stack, &input, max_depth, ctx->time,
					 &(bool){ false });
	return stack_read(&worker->waker_stack, &input, max_depth);
}

bool sample_ctx_argument(const struct sample_ctx *ctx, unsigned argument, uint64_t *out)
{
	const struct pipeline_worker *worker = ctx->state;
	uint32_t event = ctx->timed ? ctx->timed->sample_event : ctx->event_index;
	uint64_t mask = worker->recording->events.items[event].attr.user_regs;
	bool is_32_bit = ctx->tail.user_abi == REGS_ABI_32;
	unsigned bit = register_of_argument(worker->stack.arch, is_32_bit, argument);

	return sample_user_register(&ctx->tail, mask, bit, out) &&
	       registers_for_arguments(worker->stack.arch) & BIT(bit);
}

bool sample_ctx_futex(const struct sample_ctx *ctx, struct futex_call *out)
{
	const struct timed_item *wait = ctx->timed;
	uint64_t operation;

	if (!wait || (wait->category != TIME_BLOCKED && wait->category != TIME_RUNNABLE) ||
	    wait->sample_event == KEY_NONE || !sample_ctx_argument(ctx, 0, &out->address) ||
	    !sample_ctx_argument(ctx, 1, &operation))
		return false;
	out->operation = (uint32_t)operation;
	return read_kernel_chain(ctx).roles & BIT(ROLE_FUTEX_CALL);
}
