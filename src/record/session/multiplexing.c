#include "record/session/multiplexing.h"

#include "base/text.h"

#define SHORTEST_GAP (10 * NS_PER_MS)

enum { ENOUGH_PERCENT = 95, MOST_NAMED = 4 };

/* In nanoseconds, summed over threads, or over CPUs for an event of whole CPUs. */
struct event_times {
	uint64_t enabled, running;
};

/*
 * Only on `cpus`, unless that is NULL. A thread's event is enabled on all CPUs at once, but the
 * kernel misses some of that time where the thread or a child does not run. So the longest counts.
 */
static struct event_times times_of(const struct session *session, size_t event,
				   const struct cpus *cpus)
{
	struct event_times sum = { 0 };
	struct counter_reading reading;
	uint64_t of_earlier = 0;
	int32_t thread = -1;

	vec_for_each(descriptor, &session->opened.of[event].descriptors) {
		if ((cpus && !cpus_has(cpus, descriptor->cpu)) ||
		    !opened_event_read(&session->opened, event, descriptor, &reading))
			continue;
		if (thread < 0 || descriptor->thread.tid != thread)
			of_earlier = sum.enabled;
		thread = descriptor->thread.tid;
		sum.enabled = MAX(sum.enabled, of_earlier + reading.enabled);
		sum.running += reading.running;
	}
	return sum;
}

/*
 * For how long the event would have run, at least, with a counter of its own. For tasks the dummy
 * event knows best, as it needs no counter. Nothing else tells their time on a part of the CPUs.
 */
static uint64_t time_due(const struct session *session, size_t index, uint64_t enabled)
{
	const struct target *target = &session->target;
	const struct record_settings *settings = session->settings;
	const struct cpus *own = session->list->events.items[index].cpus,
			  *chosen = target->cpus_chosen ? &target->cpus : NULL;

	if (target->kind == TARGET_CPUS)
		return enabled;
	if (session->plan.has_dummy && !settings->one_ring && !settings->delay.starts_off &&
	    !settings->control && !(own && chosen))
		return times_of(session, session->plan.sideband_event, own ?: chosen).running;
	return own || chosen ? 0 : enabled;
}

void multiplexing_explain(const struct session *session, struct notes *notes)
{
	SCOPED(buffer) list = { 0 };
	size_t count = 0;

	for (size_t i = 0; i < session->opened.count; i++) {
		const struct event *event = &session->list->events.items[i];

		if (!event_needs_counter(event))
			continue;

		struct event_times times = times_of(session, i, NULL);
		uint64_t due = times.enabled ? time_due(session, i, times.enabled) : 0;
		double share = percent_of(times.running, due);
		if (due >= times.running + SHORTEST_GAP && share < ENOUGH_PERCENT &&
		    count++ < MOST_NAMED)
			buffer_printf(&list, "%s%s for at most %.0f%%", list.size ? ", " : "",
				      event->name, share);
	}
	if (count)
		notes_add(
			notes,
			"events took turns on the counters, and were sampled for a part of the time: %s%s\n"
			"Their totals are that much too low, and their shares hold only if the work was steady.\n"
			"Record fewer events at once. Another profiler, or kernel.nmi_watchdog, may hold counters too.",
			buffer_as_text(&list), count > MOST_NAMED ? ", and more" : "");
}
