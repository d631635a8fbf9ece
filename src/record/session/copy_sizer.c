#include "record/session/copy_sizer.h"

#include "base/clock.h"
#include "capture/spares.h"

enum {
	/* How long the recorder may have to wait for a CPU, before a ring is full. */
	NEEDED_MS = 16,
	AMPLE_MS = 60,
	SHALLOW_TO_SHRINK = 250, /* stacks in a row; twice as many each time */
};

#define FIRST_PAUSE (250 * NS_PER_MS)

struct copy_sizes copy_sizes_for(size_t ring_size, uint64_t rate)
{
	uint64_t per_ms = MAX(rate / 1000, 1);
	uint64_t large = MIN(ring_size / (per_ms * NEEDED_MS), LARGEST_STACK_COPY) & -sizeof(large);

	if (large <= SMALL_STACK_COPY)
		return (struct copy_sizes){ 0 };
	return (struct copy_sizes){ (uint32_t)large, large * per_ms * AMPLE_MS <= ring_size };
}

static bool wants_large(struct copy_sizer *sizer)
{
	uint64_t deep = sizer->deep, losses = sizer->losses, now = monotonic_now();
	bool saw_deep = deep != sizer->deep_seen, saw_loss = losses != sizer->losses_seen;

	sizer->deep_seen = deep;
	sizer->losses_seen = losses;
	if (saw_deep)
		sizer->shallow_before = sizer->shallow;
	if (!sizer->is_large)
		return saw_deep && now >= sizer->small_until;
	if (saw_loss) {
		sizer->pause = sizer->pause ? 2 * sizer->pause : FIRST_PAUSE;
		sizer->small_until = now + sizer->pause;
		return false;
	}
	if (sizer->shallow - sizer->shallow_before < (uint64_t)SHALLOW_TO_SHRINK << sizer->shrinks)
		return true;
	sizer->shrinks++;
	return false;
}

void copy_sizer_adapt(struct copy_sizer *sizer, const struct opened_events *events)
{
	if (wants_large(sizer) == sizer->is_large)
		return;
	sizer->is_large = !sizer->is_large;
	spares_swap(events);
}
