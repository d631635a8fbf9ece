/* Tells the threads that wait who woke them, and who had their CPU. */
#include "stream/waiter.h"

/* NULL unless the thread with this id of the kernel's is being followed. */
static struct waiter *find_traced(const struct waits *waits, int32_t id)
{
	const int32_t *tid =
		waits->ids_differ ? map_find(&waits->tids, MAP_KEY((uint32_t)id)) : &id;
	struct waiter *thread = tid ? thread_table_find(&waits->threads, *tid) : NULL;

	return thread && !thread->base.ended ? thread : NULL;
}

static MUST_USE struct error *take_handover(struct waits *waits, int32_t tid,
					    struct handover handover)
{
	waits->ids_differ |= tid >= 0 && tid != handover.from.id;
	if (waits->ids_differ && tid > 0) {
		int32_t *known = map_add(&waits->tids, MAP_KEY((uint32_t)handover.from.id), NULL);

		TRY_ALLOC(known);
		*known = tid;
	}

	struct waiter *from = find_traced(waits, handover.from.id),
		      *to = find_traced(waits, handover.to.id);
	if (from)
		from->cause =
			(struct waiter_cause){ .sleeps = handover.sleeps,
					       .is_uninterruptible = handover.is_uninterruptible,
					       .has_rival = !handover.sleeps,
					       .rival = handover.to };
	if (to && !to->cause.has_rival) {
		to->cause.rival = handover.from;
		to->cause.has_rival = true;
	}
	return NULL;
}

struct error *waits_follow_cause(struct waits *waits, const struct record *record,
				 const uint8_t *at, uint32_t event)
{
	const struct sample_layout *layout = &waits->recording->events.items[event].layout;
	const struct wait_causes *causes = &waits->events.causes;
	struct sample where;
	struct sample_tail tail;

	if (!waits->recording->waits_have_causes || !waits->watching_since ||
	    !sample_read(layout, record, &where) || !sample_read_tail(layout, record, &tail))
		return NULL;
	if (event == causes->handovers)
		return take_handover(waits, where.tid, handover_read(causes, tail.raw));

	struct wakeup wakeup = wakeup_read(causes, tail.raw);
	struct wait_waker waker = {
		.sample = at, .event = event, .context = wakeup.context, .has_time = true
	};
	struct waiter *thread = find_traced(waits, wakeup.woken);
	return thread ? waiter_take_wakeup(waits, thread, where.time, waker) : NULL;
}

bool waits_record_is_cause(const struct waits *waits, const struct record *record, uint32_t event)
{
	const struct wait_causes *causes = &waits->events.causes;

	return record->type == RECORD_SAMPLE && event != KEY_NONE &&
	       (event == causes->handovers || event == causes->wakeups);
}
