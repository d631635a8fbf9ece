/* Summing up a lane that is too long for a page, which no quick recording is. */
#include "analysis/export/lanes.h"
#include "support/unit.h"

enum { INTERVALS = 100000, STALL_ROW = 7 };

#define STALL_NS (50 * NS_PER_MS)

static void make_lane(struct lanes *lanes)
{
	struct lane *lane = vec_add(&lanes->list);
	uint64_t seed = 1, time = 0;

	assert_non_null(lane);
	for (size_t i = 0; i < INTERVALS; i++) {
		bool stalls = i == INTERVALS / 2;
		struct lane_interval interval = {
			.start = time + random_below(&seed, 2) * 100,
			.row = stalls ? STALL_ROW : 0,
			.state = stalls ? LANE_BLOCKED
					: (enum lane_state)random_below(&seed, LANE_CALLING),
		};

		interval.end = time =
			interval.start + (stalls ? STALL_NS : 1 + random_below(&seed, 9000));
		assert_true(vec_push(&lane->intervals.list, interval));
	}
	lanes->range.last = time;
}

static void add_up(const struct lanes *lanes, uint64_t *spent)
{
	uint64_t time = 0;

	vec_for_each(interval, &lanes->list.items->intervals.list) {
		assert_true(time <= interval->start && interval->start < interval->end);
		spent[interval->state] += interval->end - interval->start;
		time = interval->end;
	}
}

TEST(summing_up_keeps_each_states_time_and_the_long_waits)
{
	SCOPED(lanes) lanes = { 0 };
	uint64_t before[LANE_STATES] = { 0 }, after[LANE_STATES] = { 0 }, stalled = 0;

	make_lane(&lanes);
	add_up(&lanes, before);
	lanes_sum_up(&lanes, INTERVALS);
	assert_int_equal(lanes.summed_grain, 0);
	lanes_sum_up(&lanes, INTERVALS / 20);
	assert_int_not_equal(lanes.summed_grain, 0);
	assert_in_range(lanes.list.items->intervals.list.count, 100, INTERVALS / 20);
	add_up(&lanes, after);
	assert_memory_equal(before, after, sizeof(before));
	vec_for_each(interval, &lanes.list.items->intervals.list)
		stalled += interval->row == STALL_ROW ? interval->end - interval->start : 0;
	assert_int_equal(stalled, STALL_NS);
}

RUN_TESTS(cmocka_unit_test(summing_up_keeps_each_states_time_and_the_long_waits))
