#include "record/python/sleeper.h"

#include <sys/syscall.h>

#include "arch/arch.h"
#include "capture/bpf/python_state.h"
#include "os/process_view.h"

typedef struct {
	struct python_sleeper *sleeper;
	const struct system *system;
	int32_t tid;
	struct error *error;
} python_reader;

static struct python_state *python_state_of(const python_reader *reader)
{
	return reader->sleeper->state;
}

static bool python_read(const python_reader *reader, void *into, size_t size, uint64_t address)
{
	return !size || process_read_memory(reader->system, reader->tid, address, into, size);
}

static bool python_send(python_reader *reader, enum message_kind kind,
			const struct message_header *header, size_t size)
{
	struct cursor in = cursor_from((struct bytes){ (const uint8_t *)header, size },
				       sizeof(*header), false);

	if (!reader->error)
		reader->error =
			python_mirror_apply(&reader->sleeper->mirror, kind, header->count, &in);
	return !reader->error;
}

static void python_loop(uint32_t count, long (*body)(uint32_t turn, python_reader *reader),
			python_reader *reader)
{
	for (uint32_t turn = 0; turn < count && !body(turn, reader); turn++)
		continue;
}

#define PYTHON_STEP
#include "capture/bpf/python_walk.bpf.h"

struct error *python_sleeper_read(struct python_sleeper *sleeper, const struct system *system,
				  int32_t pid, int32_t tid)
{
	python_reader reader = { .sleeper = sleeper, .system = system, .tid = tid };
	uint64_t header = arch_of_host() == ARCH_X86_64 ? X86_THREAD_HEADER : ARM64_THREAD_HEADER;
	uintptr_t robust_list;
	size_t size;

	python_mirror_drop_frames(&sleeper->mirror);
	/* Only a tracer gets the thread pointer. But the kernel tells of this part of the
	 * descriptor. */
	if (syscall(SYS_get_robust_list, tid, &robust_list, &size))
		return NULL;
	if (!sleeper->state)
		TRY_ALLOC(sleeper->state = calloc(1, sizeof(*sleeper->state)));
	sleeper->state->process = (uint32_t)pid;
	sleeper->state->budget = UINT64_MAX;
	if (python_read_keys(&reader, robust_list - ROBUST_LIST_AT - header, header))
		python_send_frames(&reader);
	return reader.error;
}

void python_sleeper_release(struct python_sleeper *sleeper)
{
	python_mirror_release(&sleeper->mirror);
	free(TAKE(sleeper->state));
}
