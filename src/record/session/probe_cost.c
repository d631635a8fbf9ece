#include "record/session/probe_cost.h"

#include "base/clock.h"
#include "events/probes.h"
#include "os/mappings.h"

enum { BATCHES = 8, CALLS_PER_BATCH = 32 };

/*
 * Returns the address of one of its instructions, which the kernel has to step through. Those that
 * it emulates cost a fraction of that, and a compiler could begin any function with one.
 */
static __attribute__((noinline)) uintptr_t pass_instruction(void)
{
	uintptr_t address = 0;

#if defined(__x86_64__)
	__asm__ volatile("1: lea 1b(%%rip), %0" : "=r"(address));
#elif defined(__aarch64__)
	__asm__ volatile("1: add %0, %0, #0\n\tadr %0, 1b" : "+r"(address));
#endif
	return address;
}

static bool find_own_offset(const struct system *system, uintptr_t address, uint64_t *out)
{
	SCOPED(mapping_list) list = { 0 };

	mapping_list_of_thread(system, (struct thread_id){ getpid(), getpid() }, &list);
	for (struct listed_mapping mapping; mapping_list_next(&list, &mapping);) {
		*out = address - mapping.start + mapping.file_offset;
		if (address >= mapping.start && address < mapping.end)
			return true;
	}
	return false;
}

uint32_t probe_cost_measure(const struct system *system, struct event_attr attr)
{
	uintptr_t (*volatile function)(void) = pass_instruction;
	struct probe_point point = { .name = "/proc/self/exe" };
	uint64_t least = UINT32_MAX, hits = 0;

	if (!find_own_offset(system, function(), &point.offset))
		return 0;
	probe_aim(&(struct event_probe){ .points = &point }, 0, &attr);

	AUTO_CLOSE int fd = system->open_event(system, &attr, THIS_THREAD);
	for (int batch = 0; batch < BATCHES && fd >= 0; batch++) {
		uint64_t start = monotonic_now();

		for (int call = 0; call < CALLS_PER_BATCH; call++)
			function();

		uint64_t each = (monotonic_now() - start) / CALLS_PER_BATCH;
		least = MIN(least, each);
	}
	return fd >= 0 && system->read_event(system, fd, &hits, sizeof(hits)) > 0 && hits
		       ? (uint32_t)least
		       : 0;
}
