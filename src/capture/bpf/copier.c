#include "capture/bpf/copier.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/random.h>

#include "arch/arch.h"
#include "capture/bpf/messages.h"
#include "os/capabilities.h"
#include "perfdata/compose.h"

#define ID_FIELDS (SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_IDENTIFIER)
/* Those that every event's samples start with, or that end its other records. */
#define SHARED_FIELDS (ID_FIELDS | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_CPU)

bool stack_copier_is_allowed(void)
{
	return capability_is_held(CAPABILITY_SYS_ADMIN) ||
	       (capability_is_held(CAPABILITY_PERFMON) && capability_is_held(CAPABILITY_BPF));
}

static struct event_attr output_attr(void)
{
	return (struct event_attr){ .type = EVENT_TYPE_SOFTWARE,
				    .size = ATTR_SIZE_PORTABLE,
				    .config = SOFTWARE_BPF_OUTPUT,
				    .period = 1,
				    .sample_type = SAMPLE_RAW };
}

/* It counts nothing by itself. Only an event of the CPU can serve all the tasks that run there. */
static struct event_scope output_scope(int cpu)
{
	return (struct event_scope){ .pid = -1, .cpu = cpu, .group_fd = -1 };
}

struct error *stack_copier_load(struct stack_copier *copier, const struct system *system)
{
	copier->tried = true;
	if (arch_of_host() != ARCH_X86_64 && arch_of_host() != ARCH_ARM64)
		return error_new(ERROR_UNSUPPORTED, "the BPF program is for x86-64 and arm64");
	if (!stack_copier_is_allowed())
		return error_new(ERROR_UNSUPPORTED, "this process may not load a BPF program\n"
						    "It takes root, or CAP_BPF and CAP_PERFMON.");
	if (!system_has(system, "/sys/kernel/btf/vmlinux"))
		return error_new(ERROR_UNSUPPORTED,
				 "the kernel does not describe its types to BPF programs\n"
				 "It takes CONFIG_DEBUG_INFO_BTF, and /sys mounted.");

	AUTO(loaded_bpf) *bpf = NULL;
	TRY(loaded_bpf_new(BPF_FOR_STACKS, &bpf));

	int code = system_try_event(system, output_attr(), output_scope(sched_getcpu()));
	if (code)
		return error_system(code, "the kernel gives the BPF program no output");
	copier->system = system;
	copier->bpf = TAKE(bpf);
	return NULL;
}

struct error *stack_copier_add_ring(struct stack_copier *copier, const struct event_attr *like,
				    int cpu, int ring_fd)
{
	const struct system *system = copier->system;
	struct event_attr attr = output_attr();
	struct copier_output *output = vec_add(&copier->outputs);

	TRY_ALLOC(output);
	attr.sample_type |= like->sample_type & SHARED_FIELDS;
	attr.read_format = like->read_format & READ_LOST;
	attr.flags = like->flags & (ATTR_SAMPLE_ID_ALL | ATTR_USE_CLOCKID);
	attr.clockid = like->clockid;
	sample_layout_init(&copier->layout, &attr);
	output->fd = system->open_event(system, &attr, output_scope(cpu));

	int result = output->fd < 0
			     ? output->fd
			     : system->control_event(system, output->fd, PERF_EVENT_IOC_SET_OUTPUT,
						     (uintptr_t)ring_fd);
	/* The CPU has gone offline. Should it return, its stacks are marked as cut. */
	if (result == -ENODEV)
		return NULL;
	if (result < 0)
		return error_explain(error_system(-result,
						  "cannot open the BPF program's output on CPU %d",
						  cpu),
				     "To do without it, use --call-graph unwind,65528.");
	system->control_event(system, output->fd, PERF_EVENT_IOC_ID, (uintptr_t)&output->id);
	return loaded_bpf_set(copier->bpf, "outputs", (uint32_t)cpu, &output->fd);
}

struct error *stack_copier_start(struct stack_copier *copier, size_t ring_size)
{
	if (getrandom(&copier->cookie, sizeof(copier->cookie), 0) < 0)
		return error_system(errno, "cannot draw a random number");
	/* No address, count or size has the upper bits 01. */
	copier->cookie = copier->cookie >> 2 | BIT(62);

	/* A stack that no ring could take at once comes in parts, with samples marked as cut. */
	struct copy_settings settings = {
		.cookie = copier->cookie,
		.chunk_budget = ring_size / 4 * 3 / sizeof(struct sent_chunk),
	};
	return loaded_bpf_set(copier->bpf, "settings", 0, &settings);
}

void stack_copier_close(struct stack_copier *copier)
{
	vec_for_each(output, &copier->outputs) {
		cleanup_descriptor(&output->fd);
		output->fd = -1;
	}
	if (copier->bpf)
		loaded_bpf_free(TAKE(copier->bpf));
}

void stack_copier_release(struct stack_copier *copier)
{
	stack_copier_close(copier);
	vec_for_each(output, &copier->outputs)
		stack_mirror_release(&output->mirror);
	vec_release(&copier->outputs);
}

void stack_copier_note_cut(const struct stack_copier *copier, const struct copied_stack *stack,
			   uint64_t depth)
{
	uint32_t size = stack->summary.blind_size;

	/* A walk that ended early has followed a stray pointer, and would gain nothing. */
	if (!size || size >= DEEPEST_BLIND_COPY || depth < size / 2)
		return;
	size *= 2;
	error_free(loaded_bpf_set(copier->bpf, "blind_sizes", stack->summary.process, &size));
}

uint64_t stack_copier_lost(const struct stack_copier *copier)
{
	uint64_t lost = 0;

	vec_for_each(output, &copier->outputs) {
		struct {
			uint64_t value, lost;
		} reading = { 0 };

		copier->system->read_event(copier->system, output->fd, &reading, sizeof(reading));
		lost += reading.lost;
	}
	return lost;
}

struct error *stack_copier_read(const struct stack_copier *copier, size_t ring,
				const struct record *record, bool *is_message)
{
	struct stack_mirror *mirror = &copier->outputs.items[ring].mirror;
	struct cursor in = record->body;
	struct sample sample;

	*is_message = false;
	if (record->type == RECORD_LOST)
		stack_mirror_note_loss(mirror);
	if (record->type != RECORD_SAMPLE || !sample_read(&copier->layout, record, &sample))
		return NULL;
	cursor_skip(&in, copier->layout.head_size);

	struct cursor message = cursor_split(&in, cursor_u32(&in)), header = message;
	*is_message = cursor_u64(&header) == copier->cookie;
	return *is_message ? stack_mirror_apply(mirror, message, sample.tid) : NULL;
}

void stack_copier_copy_loss(const struct stack_copier *copier, size_t ring,
			    const struct record *record, uint64_t id, struct buffer *out)
{
	/* The fields of a trailer, in their order. */
	static const uint64_t fields[] = { SAMPLE_TID,	     SAMPLE_TIME, SAMPLE_ID,
					   SAMPLE_STREAM_ID, SAMPLE_CPU,  SAMPLE_IDENTIFIER };
	struct cursor in = record->body;
	uint64_t named = cursor_u64(&in);
	bool renamed = named == copier->outputs.items[ring].id;
	size_t start = record_begin(out, RECORD_LOST, record->misc);

	buffer_u64(out, renamed ? id : named);
	buffer_u64(out, cursor_u64(&in));
	for (size_t i = 0; renamed && i < COUNT_OF(fields); i++) {
		if (!(copier->layout.type & fields[i]))
			continue;

		uint64_t value = cursor_u64(&in);
		buffer_u64(out, fields[i] & ID_FIELDS ? id : value);
	}
	buffer_add(out, in.at, cursor_left(&in));
	record_end(out, start);
}
