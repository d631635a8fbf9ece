#include <math.h>

#include "analysis/profile/stable_names.h"
#include "analysis/profile/statistics.h"
#include "support/unit.h"

#define assert_near(value, expected) assert_true(fabs((value) / (expected)-1) < 1e-3)

TEST(critical_values_are_those_of_the_tables)
{
	assert_near(normal_critical(0.05), 1.95996);
	assert_near(normal_critical(1e-6), 4.89164);
	assert_near(student_critical(0.05, 1), 12.706);
	assert_near(student_critical(0.001, 1), 636.62);
	assert_near(student_critical(0.05, 2), 4.3027);
	assert_near(student_critical(0.01, 3), 5.8409);
	assert_near(student_critical(0.05, 8), 2.3060);
	assert_near(student_critical(0.001, 9), 4.7809);
	assert_near(student_critical(0.05, 120), 1.9799);
}

TEST(even_periods_give_wilsons_interval)
{
	struct weight whole = { 250 * 100, 100 };
	struct confidence_interval half = share_interval((struct weight){ 250 * 50, 50 }, whole, 0),
				   none = share_interval((struct weight){ 0 }, whole, 0),
				   all = share_interval(whole, whole, 0);

	assert_near(half.low, 0.40383);
	assert_near(half.high, 0.59617);
	assert_true(none.low == 0 && all.high == 1);
	assert_near(none.high, 0.036993);
	assert_near(all.low, 0.963007);
}

TEST(uneven_periods_are_covered)
{
	enum { TRIALS = 2000, SAMPLES = 400 };
	uint64_t seed = 1;
	unsigned covered = 0;

	for (int trial = 0; trial < TRIALS; trial++) {
		struct weight part = { 0 }, whole = { 0 };
		double squares = 0;

		for (int i = 0; i < SAMPLES; i++) {
			struct weight sample = { random_below(&seed, 5) ? 10 : 1000, 1 };

			weight_add(&whole, sample);
			squares += (double)(sample.period * sample.period);
			if (!random_below(&seed, 4))
				weight_add(&part, sample);
		}

		struct confidence_interval interval = share_interval(part, whole, squares);
		covered += interval.low <= 0.25 && 0.25 <= interval.high;
	}
	assert_in_range(covered, TRIALS * 93 / 100, TRIALS * 97 / 100);
}

TEST(names_lose_only_what_changes_between_builds)
{
	static const char *const pairs[][2] = {
		{ "parse.isra.0", "parse" },
		{ "parse.part.3.constprop.12.cold", "parse" },
		{ "parse.cold.1", "parse" },
		{ "parse.__uniq.1234.llvm.98765", "parse" },
		{ "parse.lto_priv.0.1", "parse" },
		{ "memcpy@@GLIBC_2.14", "memcpy" },
		{ "app::parse::h0123456789abcdef", "app::parse" },
		{ "_ZN3app5parse17h0123456789abcdefE.llvm.7", "_ZN3app5parseE" },
		{ "bpf_prog_0123456789abcdef_filter", "bpf_prog_filter" },
		{ "memcpy@plt" },
		{ "main.part" },
		{ "main.main.func1.2" },
		{ "_ZN3app5parseE" },
		{ "app::hash" },
		{ ".cold" },
		{ ".1" },
		{ "" },
	};

	for (size_t i = 0; i < COUNT_OF(pairs); i++) {
		SCOPED(buffer) name = { 0 };

		stable_function_name(pairs[i][0], &name);
		assert_string_equal(buffer_as_text(&name), pairs[i][pairs[i][1] != NULL]);
	}
}

RUN_TESTS(cmocka_unit_test(critical_values_are_those_of_the_tables),
	  cmocka_unit_test(even_periods_give_wilsons_interval),
	  cmocka_unit_test(uneven_periods_are_covered),
	  cmocka_unit_test(names_lose_only_what_changes_between_builds))
