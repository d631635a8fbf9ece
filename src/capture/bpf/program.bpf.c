/*
 * The BPF program. The kernel runs it before it writes a sample of one of the recorder's events,
 * and it sends the thread's user stack ahead. It unwinds nothing. messages.h has the idea.
 */
#include "capture/bpf/chunks.bpf.h"
#include "capture/bpf/extent.bpf.h"
#include "capture/bpf/goroutine.bpf.h"
#include "capture/bpf/python.bpf.h"

enum { DROP_SAMPLE, KEEP_SAMPLE };

char program_license[] SEC("license") = "Dual MIT/GPL";

static __always_inline uint32_t choose_blind_size(const struct sample *sample)
{
	struct stack_summary *summary = &sample->state->stack.summary;

	summary->process = (uint32_t)sample->task->tgid;

	const uint32_t *raised = bpf_map_lookup_elem(&blind_sizes, &summary->process);
	summary->blind_size = raised ? *raised : FIRST_BLIND_COPY;
	return summary->blind_size;
}

static __always_inline struct region thread_region(const struct sample *sample, uint64_t sp)
{
	uint64_t top = stack_top(sample, sp), high = top ?: sp + choose_blind_size(sample);
	/* An address keeps its slot when `high` moves, and threads mostly get different slots. */
	uint64_t place = (high - 1) / CHUNK_SIZE + mix(0, (uint32_t)sample->task->pid);

	return (struct region){ .extent = { sp, high },
				.top_slot = LOWEST_TOP_SLOT + place % TOP_SLOTS,
				.is_whole = top };
}

/* A sample has room for one stack beside the thread's own. */
static __always_inline struct region second_region(uint64_t sp, uint64_t top)
{
	bool is_whole = top - sp <= DEEPEST_SIGNAL_COPY;

	return (struct region){ .extent = { sp, is_whole ? top : sp + DEEPEST_SIGNAL_COPY },
				.top_slot = SIGNAL_SLOTS,
				.is_whole = is_whole };
}

static __always_inline struct region signal_region(const struct task_struct *task, uint64_t sp)
{
	if (sp - task->sas_ss_sp >= task->sas_ss_size)
		return (struct region){ 0 };
	return second_region(sp, task->sas_ss_sp + task->sas_ss_size);
}

static __always_inline struct region goroutine_region(const struct sample *sample, uint64_t sp)
{
	uint64_t top = find_waiting_goroutine(sample, sp);

	if (!top)
		return (struct region){ 0 };
	return second_region(sample->state->stack.summary.goroutine_sp, top);
}

static __always_inline void copy_stacks(struct sample *sample)
{
	uint64_t sp = user_registers(sample->task)->sp;
	struct region second = signal_region(sample->task, sp), thread = { 0 };
	uint64_t thread_sp = second.extent.high ? interrupted_sp(sample) : sp;

	if (thread_sp)
		thread = thread_region(sample, thread_sp);
	/* A signal stack may be a local array of the thread's own. */
	if (sp >= thread.extent.low && second.extent.high <= thread.extent.high)
		second.extent.high = 0;
	if (thread_sp == sp)
		second = goroutine_region(sample, sp);
	copy_region(sample, &second);
	copy_region(sample, &thread);
	send_chunks(sample);
}

static __always_inline void read_scheduler(const struct sample *sample)
{
	struct scheduler_reading *reading = &sample->state->stack.summary.scheduler;
	const struct task_struct *task = sample->task;

	reading->in_iowait = (uint32_t)BPF_CORE_READ_BITFIELD_PROBED(task, in_iowait);
	if (bpf_core_field_exists(task->sched_info.run_delay)) {
		reading->run_delay = task->sched_info.run_delay;
		reading->has_run_delay = true;
	}
}

static __always_inline void send_stack(const struct sample *sample)
{
	struct stack_message *message = &sample->state->stack;
	uint64_t count = message->header.count;

	if (count <= MOST_RUNS)
		send_message(sample, MESSAGE_STACK, &message->header,
			     offsetof(struct stack_message, runs) + count * sizeof(*message->runs));
}

int tacho_stacks(void *context);

SEC("perf_event")
int tacho_stacks(void *context)
{
	uint32_t cpu = bpf_get_smp_processor_id(), first = 0;
	const struct copy_settings *current = bpf_map_lookup_elem(&settings, &first);
	struct cpu_state *state = bpf_map_lookup_elem(&states, &cpu);
	struct sample sample = { .context = context,
				 .state = state,
				 .task = bpf_get_current_task_btf() };

	if (!current || !state || !current->cookie)
		return DROP_SAMPLE;
	if (!sample.task->mm)
		return KEEP_SAMPLE;
	state->settings = *current;
	state->failure = 0;
	state->stack.header.count = 0;
	state->stack.summary = (struct stack_summary){ 0 };

	copy_stacks(&sample);
	read_scheduler(&sample);
	send_stack(&sample);
	send_python_frames(&sample);
	/* The kernel has counted the message that found no room, and that stands for the sample. */
	return state->failure == -NO_SPACE ? DROP_SAMPLE : KEEP_SAMPLE;
}
