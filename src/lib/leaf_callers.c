#include "lib/leaf_callers.h"

#include <sys/uio.h>

#include "arch/lookahead.h"

/* A window is aligned, so it never reaches into a page that is not mapped. */
enum { WINDOW_BYTES = 256, ADDRESS_BITS = 48 };

struct code_window {
	int32_t pid;
	uint64_t start;
	bool is_filled;
	uint8_t bytes[WINDOW_BYTES];
};

/* By a system call, since the code may have been unloaded. */
static struct bytes read_code(void *context, uint64_t address)
{
	struct code_window *window = context;
	uint64_t offset = address % WINDOW_BYTES, start = address - offset;

	if (!window->is_filled || window->start != start) {
		struct iovec copy = { window->bytes, WINDOW_BYTES };
		// NOLINTNEXTLINE(performance-no-int-to-ptr): an address in the sampled process
		struct iovec original = { (void *)(uintptr_t)start, WINDOW_BYTES };

		window->start = start;
		window->is_filled =
			process_vm_readv(window->pid, &copy, 1, &original, 1, 0) == WINDOW_BYTES;
	}
	return (struct bytes){ window->bytes + offset,
			       window->is_filled ? WINDOW_BYTES - offset : 0 };
}

uint64_t leaf_callers_find(struct leaf_callers *callers, int32_t pid, struct chain_top top)
{
	size_t slot = top.pc / sizeof(uint32_t) % CACHED_LEAVES;

	if (callers->known[slot].pc != top.pc) {
		struct code_window window = { .pid = pid };
		struct code_reader reader = { .arch = ARCH_ARM64,
					      .context = &window,
					      .read = read_code };

		callers->known[slot].pc = top.pc;
		callers->known[slot].in_link = lookahead_caller(&reader, top.pc) == CALLER_IN_LINK;
	}
	/* The bits above may hold a signature. */
	return callers->known[slot].in_link ? top.link & (BIT(ADDRESS_BITS) - 1) : 0;
}
