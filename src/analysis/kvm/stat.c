#include "analysis/kvm/stat.h"

struct error *kvm_stat_begin(struct kvm_stat *stat, const struct pipeline *pipeline)
{
	kvm_follow_vcpus(stat);
	TRY(kvm_events_open(&stat->events, pipeline, stat->query->subject));
	stat->tracker.sees_switches = stat->events.reader.has_switches;
	return NULL;
}

struct error *kvm_stat_read(struct kvm_stat *stat, struct pipeline *pipeline)
{
	TRY(ordered_events_read(&stat->events.reader, pipeline));
	thread_table_for_each(struct kvm_thread, thread, &stat->tracker.threads) {
		if (!thread->base.ended)
			kvm_catch_up(stat, thread);
		thread->name_source = NULL;
	}
	return NULL;
}

static void tally_release(struct kvm_tally *tally)
{
	span_sums_release(&tally->sums);
	vec_release(&tally->slow);
	*tally = (struct kvm_tally){ 0 };
}

struct error *kvm_stat_next_interval(struct kvm_stat *stat)
{
	uint64_t now = stat->tracker.now;

	tally_release(&stat->tallies[TALLY_INTERVAL]);
	if (stat->tallies[TALLY_WHOLE].start)
		stat->tallies[TALLY_INTERVAL].start = now;
	thread_table_for_each(struct kvm_thread, thread, &stat->tracker.threads)
		thread->times_before = thread->times;
	losses_forget(&stat->tracker.losses);
	/* A thread still switches for a moment after its end. */
	return kvm_threads_shrink(&stat->tracker.threads, now - MIN(now, NS_PER_SECOND));
}

void kvm_stat_release(struct kvm_stat *stat)
{
	for (size_t i = 0; i < TALLIES; i++)
		tally_release(&stat->tallies[i]);
	span_tracker_release(&stat->tracker);
	kvm_events_release(&stat->events);
}
