#include "base/histogram.h"
#include "support/unit.h"
#include "timing/spans.h"

TEST(percentiles_are_values_that_were_added)
{
	SCOPED(histogram) odd = { 0 };
	SCOPED(histogram) even = { 0 };

	assert_int_equal(histogram_percentile(&odd, 50), 0);
	for (uint64_t i = 1; i <= 200; i++)
		assert_true(histogram_add(i % 2 ? &odd : &even, i * 1000));
	assert_true(histogram_merge(&odd, &even));
	assert_int_equal(odd.count, 200);
	assert_int_equal(odd.total, 20100 * 1000);
	assert_int_equal(odd.least, 1000);
	assert_int_equal(odd.most, 200000);
	assert_int_equal(histogram_percentile(&odd, 50), 100000);
	assert_int_equal(histogram_percentile(&odd, 99), 198000);
	assert_int_equal(histogram_count_up_to(&odd, 4095), 4);
}

TEST(rounded_values_take_few_bins_and_keep_their_sums)
{
	SCOPED(histogram) all = { 0 };

	assert_true(histogram_add_rounded(&all, 1001));
	assert_null(all.others);
	assert_int_equal(histogram_percentile(&all, 50), 1001);
	for (uint64_t i = 1002; i <= 101000; i++)
		assert_true(histogram_add_rounded(&all, i));
	assert_in_range(all.used, 400, 450);
	assert_in_range(histogram_percentile(&all, 99), 99000, 101000);
	assert_int_equal(histogram_percentile(&all, 100), 101000);
}

struct account {
	struct tracked_thread base;
	uint64_t time_in[THREAD_PREEMPTED + 1], broken, dropped[SPAN_UNFINISHED + 1];
};

static void add_state(void *context, void *entry, const struct state_span *span)
{
	struct account *account = entry;

	(void)context;
	*(span->outcome == SPAN_BROKEN ? &account->broken : &account->time_in[span->state]) +=
		span->duration;
}

static void add_dropped(void *context, void *entry, enum span_outcome why)
{
	(void)context;
	((struct account *)entry)->dropped[why]++;
}

static struct span_tracker new_tracker(void)
{
	static const struct account blank;

	return (struct span_tracker){ .state_ended = add_state,
				      .span_dropped = add_dropped,
				      .sees_switches = true,
				      .threads = THREAD_TABLE_OF(blank) };
}

static struct account *take(struct span_tracker *tracker, uint64_t time, uint32_t cpu,
			    enum thread_event_kind kind)
{
	struct thread_event event = { .time = time, .task = { 7, 8 }, .cpu = cpu, .kind = kind };
	struct tracked_thread *thread;

	assert_null(span_tracker_take(tracker, &event, &thread));
	return (struct account *)thread;
}

TEST(all_of_a_threads_time_is_in_one_state)
{
	SCOPED(span_tracker) tracker = new_tracker();
	const struct account *account = take(&tracker, 100, 0, THREAD_IS_BORN);

	take(&tracker, 103, 0, THREAD_SWITCHES_IN);
	take(&tracker, 110, 1, THREAD_IS_WOKEN);
	take(&tracker, 120, 0, THREAD_BLOCKS);
	take(&tracker, 170, 1, THREAD_IS_WOKEN);
	take(&tracker, 175, 0, THREAD_SWITCHES_IN);
	take(&tracker, 180, 0, THREAD_IS_PREEMPTED);
	take(&tracker, 191, 0, THREAD_SWITCHES_IN);
	take(&tracker, 200, 0, THREAD_BLOCKS);
	take(&tracker, 240, 0, THREAD_RUNS);
	assert_int_equal(account->time_in[THREAD_RUNNING], 17 + 5 + 9);
	assert_int_equal(account->time_in[THREAD_BLOCKED], 50);
	assert_int_equal(account->time_in[THREAD_RUNNABLE], 3 + 5);
	assert_int_equal(account->time_in[THREAD_PREEMPTED], 11);
	assert_int_equal(account->broken, 40);
}

TEST(only_a_loss_where_the_thread_could_be_drops_its_span)
{
	SCOPED(span_tracker) tracker = new_tracker();
	struct account *account = take(&tracker, 100, 0, THREAD_SWITCHES_IN);

	span_begin(&tracker, &account->base, (struct span){ .start = 100 });
	assert_null(take(&tracker, 110, 1, THREAD_EVENTS_LOST));
	take(&tracker, 120, 0, THREAD_RUNS);
	assert_int_equal(span_end(&tracker, &account->base)->duration, 20);

	span_begin(&tracker, &account->base, (struct span){ .start = 120 });
	take(&tracker, 130, 0, THREAD_BLOCKS);
	take(&tracker, 140, 1, THREAD_EVENTS_LOST);
	take(&tracker, 150, 0, THREAD_SWITCHES_IN);
	assert_null(span_end(&tracker, &account->base));
	assert_int_equal(account->dropped[SPAN_LOST], 1);
	assert_int_equal(account->time_in[THREAD_BLOCKED], 0);
}

TEST(an_id_that_is_used_again_is_another_threads)
{
	SCOPED(span_tracker) tracker = new_tracker();
	struct account *account = take(&tracker, 100, 0, THREAD_RUNS);

	span_begin(&tracker, &account->base, (struct span){ .start = 100 });
	assert_int_equal(take(&tracker, 110, 0, THREAD_ENDS)->dropped[SPAN_UNFINISHED], 1);
	assert_null(take(&tracker, 111, 0, THREAD_BLOCKS));
	take(&tracker, 120, 0, THREAD_IS_BORN);
	assert_int_equal(take(&tracker, 121, 0, THREAD_IS_BORN)->dropped[SPAN_UNFINISHED], 0);
	assert_int_equal(tracker.threads.count, 2);
}

RUN_TESTS(cmocka_unit_test(all_of_a_threads_time_is_in_one_state),
	  cmocka_unit_test(only_a_loss_where_the_thread_could_be_drops_its_span),
	  cmocka_unit_test(an_id_that_is_used_again_is_another_threads),
	  cmocka_unit_test(percentiles_are_values_that_were_added),
	  cmocka_unit_test(rounded_values_take_few_bins_and_keep_their_sums))
