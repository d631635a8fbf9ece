#include "base/histogram.h"
#include "support/unit.h"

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

RUN_TESTS(cmocka_unit_test(percentiles_are_values_that_were_added),
	  cmocka_unit_test(rounded_values_take_few_bins_and_keep_their_sums))
