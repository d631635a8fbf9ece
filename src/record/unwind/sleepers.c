#include "record/unwind/sleepers.h"

#include "arch/registers.h"
#include "capture/bpf/messages.h"
#include "os/process_view.h"
#include "record/python/sleeper.h"
#include "record/python/weaver.h"
#include "record/unwind/round_unwinder.h"

struct finder {
	const struct session *session;
	const struct map_history *maps;
	size_t largest_copy;

	struct unwinder *unwinder;
	uint8_t *stack;
	struct python_sleeper *python; /* NULL unless the samples have Python frames too */
	struct python_weaver *weaver;
};

/* Page by page, as the stack may end before the copy is full. */
static size_t copy_stack(const struct finder *finder, int32_t tid, uint64_t sp, size_t wanted)
{
	size_t page = (size_t)getpagesize(), done = 0;

	while (done < wanted) {
		size_t size = MIN(page - (sp + done) % page, wanted - done);

		if (!process_read_memory(finder->session->list->system, tid, sp + done,
					 finder->stack + done, size))
			break;
		done += size;
	}
	return done;
}

static void unwind_copy(const struct finder *finder, struct thread_id thread,
			struct parked_registers at, size_t wanted, struct unwound *out)
{
	bool narrow = at.sp <= UINT32_MAX && at.pc <= UINT32_MAX;
	const struct frame_layout *layout = frame_layout_of(arch_of_host(), narrow);
	size_t copied = copy_stack(finder, thread.tid, at.sp, wanted);
	/* In a register mask the stack pointer comes first, on every architecture. */
	const uint64_t registers[] = { at.sp, at.pc };
	struct sample_tail tail = {
		.user_regs = cursor_over(registers, sizeof(registers), false),
		.user_stack = cursor_over(finder->stack, copied, false),
		.user_abi = narrow ? REGS_ABI_32 : REGS_ABI_64,
		.user_stack_filled = copied == wanted,
	};
	struct thread_snapshot snapshot;

	if (!layout || !copied)
		return;
	map_history_at(finder->maps, (struct task_id){ thread.pid, thread.tid }, 0, &snapshot);
	unwind(finder->unwinder, snapshot.user,
	       BIT(layout->sample_bit[layout->sp]) | BIT(layout->sample_bit[layout->pc]), &tail,
	       out);
	if (out->end == STACK_CUT_NO_RULE)
		out->end = STACK_CUT_ASLEEP;
}

/* Most stacks are short, and the memory above one may go on for long. */
static void unwind_sleeper(const struct finder *finder, struct thread_id thread,
			   struct parked_registers at, struct unwound *out)
{
	for (size_t wanted = 16 * KIB;; wanted *= 4) {
		unwind_copy(finder, thread, at, MIN(wanted, finder->largest_copy), out);
		if (out->end != STACK_CUT_COPY || wanted >= finder->largest_copy)
			return;
	}
}

static MUST_USE struct error *add_python_frames(const struct finder *finder,
						struct thread_id thread, struct unwound *stack,
						struct sleepers *out)
{
	const struct session *session = finder->session;
	struct thread_snapshot snapshot;

	map_history_at(finder->maps, (struct task_id){ thread.pid, thread.tid }, 0, &snapshot);

	struct python_sample sample = { .mirror = &finder->python->mirror,
					.source = session->rings.all.count,
					.space = snapshot.user,
					.pid = thread.pid,
					.tid = thread.tid,
					.trailer = session_trailer(session,
								   session->plan.sideband_event) };
	TRY(python_sleeper_read(finder->python, session->list->system, thread.pid, thread.tid));
	return python_weave(finder->weaver, &sample, stack, &out->samples);
}

/* Its time is after the copy: a reader that has seen the thread run by then will not use it. */
static void add_sample(const struct finder *finder, struct thread_id thread,
		       const struct unwound *stack, struct sleepers *out)
{
	struct record_trailer trailer =
		session_trailer(finder->session, finder->session->plan.switch_event);
	size_t start = record_begin(&out->samples, RECORD_SAMPLE, MODE_USER);

	out->newest = session_now(finder->session);
	buffer_u64(&out->samples, trailer.id);
	buffer_u64(&out->samples, stack->addresses[0]);
	buffer_u32(&out->samples, (uint32_t)thread.pid);
	buffer_u32(&out->samples, (uint32_t)thread.tid);
	buffer_u64(&out->samples, out->newest);
	if (trailer.sample_type & SAMPLE_CPU)
		buffer_u64(&out->samples, 0);
	callchain_write(&out->samples, (struct cursor){ 0 }, stack);
	if (trailer.sample_type & SAMPLE_REGS_USER)
		buffer_u64(&out->samples, REGS_ABI_NONE);
	record_end(&out->samples, start);
}

static bool is_wanted(const struct session *session)
{
	size_t index = session->plan.switch_event;

	return session->settings->sampling.off_cpu && session->target.kind == TARGET_THREADS &&
	       !session->settings->delay.starts_off && session->plan.unwound_frames.items[index] &&
	       !(session->list->events.items[index].attr.flags & ATTR_EXCLUDE_KERNEL);
}

struct error *sleepers_find(const struct session *session, const struct map_history *maps,
			    struct sleepers *out)
{
	if (!is_wanted(session))
		return NULL;

	size_t most = session->plan.unwound_frames.items[session->plan.switch_event];
	const struct event_attr *attr =
		&session->list->events.items[session->plan.switch_event].attr;
	size_t largest_copy = attr->user_stack_size ?: DEEPEST_COPY;
	AUTO(unwinder) *unwinder = unwinder_new(arch_of_host());
	AUTO_FREE uint8_t *copy = malloc(largest_copy);
	AUTO_FREE uint64_t *addresses = calloc(most + 1, sizeof(*addresses));
	AUTO_FREE struct frame_place *places = calloc(most + 1, sizeof(*places));
	SCOPED(python_sleeper) python = { 0 };
	SCOPED(python_weaver) weaver = { 0 };
	struct finder finder = { .session = session,
				 .maps = maps,
				 .largest_copy = largest_copy,
				 .unwinder = unwinder,
				 .stack = copy,
				 .python = session_copies_by_bpf(session) ? &python : NULL,
				 .weaver = &weaver };

	TRY_ALLOC(unwinder && copy && addresses && places);
	vec_for_each(thread, &session->target.threads.ids) {
		struct unwound stack = { .addresses = addresses,
					 .places = places,
					 .capacity = most };
		struct parked_registers at;

		if (thread_parked_at(session->list->system, *thread, &at))
			unwind_sleeper(&finder, *thread, at, &stack);
		if (stack.count && finder.python)
			TRY(add_python_frames(&finder, *thread, &stack, out));
		if (stack.count)
			add_sample(&finder, *thread, &stack, out);
	}
	return out->samples.failed ? error_no_memory() : NULL;
}
