/* The time order of records, and the life of their copies. */
#include "stream/copies.h"
#include "stream/order.h"
#include "support/unit.h"

enum { RECORDS = 1000, TIMES = 50 };

TEST(records_of_equal_time_keep_their_order)
{
	static const uint8_t file[RECORDS];
	struct record_refs refs = { 0 }, spare = { 0 };
	uint64_t seed = 1;

	for (size_t i = 0; i < RECORDS; i++)
		assert_true(vec_push(&refs.list,
				     (struct record_ref){ random_below(&seed, TIMES), &file[i] }));
	assert_true(order_by_time(&refs, &spare));
	assert_int_equal(refs.list.count, RECORDS);
	for (const struct record_ref *at = refs.list.items + 1; at <= &vec_last(&refs.list); at++)
		assert_true(at[-1].time < at->time ||
			    (at[-1].time == at->time && at[-1].at < at->at));
	vec_release(&refs.list);
	vec_release(&spare.list);
}

TEST(later_records_are_held_back)
{
	static const uint64_t times[] = { 5, 9, 7, 8, 1 };
	struct record_refs held = { 0 }, out = { 0 };

	for (size_t i = 0; i < COUNT_OF(times); i++)
		assert_true(vec_push(&held.list, (struct record_ref){ .time = times[i] }));
	assert_true(order_take_until(&held, 7, &out));
	assert_int_equal(out.list.count, 3);
	assert_int_equal(out.list.items[1].time, 7);
	assert_true(order_take_until(&held, 8, &out));
	assert_int_equal(out.list.count, 1);
	assert_int_equal(out.list.items[0].time, 8);
	assert_int_equal(held.list.count, 1);
	assert_int_equal(held.list.items[0].time, 9);
	vec_release(&held.list);
	vec_release(&out.list);
}

TEST(records_in_order_are_cut_after_the_last_of_a_time)
{
	static const uint64_t times[] = { 1, 5, 5, 8, 9 };
	static const struct {
		uint64_t time;
		size_t taken, held;
	} cuts[] = {
		{ 0, 0, 5 }, { 5, 3, 2 }, { 8, 1, 1 }, { UINT64_MAX, 1, 0 }, { UINT64_MAX, 0, 0 }
	};
	struct record_refs held = { 0 }, out = { 0 };
	const uint64_t *next = times;

	for (size_t i = 0; i < COUNT_OF(times); i++)
		assert_true(vec_push(&held.list, (struct record_ref){ .time = times[i] }));
	for (size_t i = 0; i < COUNT_OF(cuts); i++) {
		assert_true(order_cut_at(&held, cuts[i].time, &out));
		assert_int_equal(out.list.count, cuts[i].taken);
		assert_int_equal(held.list.count, cuts[i].held);
		vec_for_each(ref, &out.list)
			assert_int_equal(ref->time, *next++);
	}
	vec_release(&held.list);
	vec_release(&out.list);
}

TEST(a_copy_outlives_its_window_by_one)
{
	static const uint8_t record[] = "record";
	SCOPED(copies) copies = { 0 };
	const uint8_t *copy = copies_keep(&copies, record, sizeof(record), 20);

	copies_pass(&copies, 1, 19);
	copies_drop_before(&copies, 2);
	copies_pass(&copies, 2, 20);
	copies_drop_before(&copies, 2);
	copies_pass(&copies, 3, 30);
	assert_true(copies_bytes(&copies) > 0);
	assert_int_equal(copies.blocks.count, 1);
	assert_memory_equal(copy, record, sizeof(record));
	copies_drop_before(&copies, 3);
	assert_int_equal(copies_bytes(&copies), 0);
	assert_int_equal(copies.blocks.count, 0);
}

RUN_TESTS(cmocka_unit_test(records_of_equal_time_keep_their_order),
	  cmocka_unit_test(later_records_are_held_back),
	  cmocka_unit_test(records_in_order_are_cut_after_the_last_of_a_time),
	  cmocka_unit_test(a_copy_outlives_its_window_by_one))
