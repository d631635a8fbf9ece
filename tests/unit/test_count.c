/* The arithmetic of counts and of metrics' formulas. */
#include <math.h>

#include "count/counts.h"
#include "count/formula.h"
#include "support/unit.h"

/* The first event that the text names counted 6, and the second 4. */
static double value_of(const char *text)
{
	SCOPED(arena) arena = { 0 };
	const struct operand_value operands[] = { { .count = 6, .boxes = 3 }, { .count = 4 } };
	struct formula formula;

	assert_ok(formula_parse(&(struct formula_source){ .text = text }, NULL, &arena, &formula));
	return formula_evaluate(&formula, operands).value;
}

TEST(formulas_follow_the_usual_precedence)
{
	assert_float_equal(value_of("a + b * 2"), 14, 0);
	assert_float_equal(value_of("(a + b) * -2"), -20, 0);
	assert_float_equal(value_of("a - b - 1"), 1, 0);
	assert_float_equal(value_of("a / b / 2"), 0.75, 0);
	assert_float_equal(value_of("max(a, b) * min(a, b + 1)"), 30, 0);
	assert_true(isnan(value_of("a / (b - 4)")));
}

TEST(conditions_bind_more_loosely_than_arithmetic)
{
	assert_float_equal(value_of("a if b > 3 + 1 else b * 2"), 8, 0);
	assert_float_equal(value_of("1 if a < b else 2 if a < 7 & b >= 4 else 3"), 2, 0);
	assert_float_equal(value_of("a > 0 | b > 0 ^ 1"), 1, 0);
	assert_float_equal(value_of("a < 0 | b > 0 ^ 1"), 0, 0);
	assert_float_equal(value_of("a > 0 | b < 0 & 0"), 1, 0);
	assert_float_equal(value_of("a % b + d_ratio(a, b - 4) + source_count(a) * .5"), 3.5, 0);
	assert_float_equal(value_of("a / (b - 4) if b < 4 else 7"), 7, 0);
	assert_true(isnan(value_of("1 if a / (b - 4) else 7")));
}

TEST(a_branch_that_cannot_be_taken_needs_no_events)
{
	const struct formula_source source = { .text = "a-b if 2 < 1 else c-duration_time",
					       .threshold = "d > c",
					       .of_vendor = true };
	const struct operand_value operands[] = { { .raw = 5 }, { .raw = 2e9 }, { .raw = 6 } };
	SCOPED(arena) arena = { 0 };
	struct formula formula;

	assert_ok(formula_parse(&source, NULL, &arena, &formula));
	assert_int_equal(formula.value_operand_count, 2);
	assert_int_equal(formula.operand_count, 3);
	assert_float_equal(formula_evaluate(&formula, operands).value, 3, 1e-6);
	assert_float_equal(formula_evaluate(&formula, operands).past_threshold, 1, 0);
}

TEST(a_dash_before_a_letter_is_part_of_a_name)
{
	SCOPED(arena) arena = { 0 };
	const char *text = "cache-misses-1 + cpu@event=0x3c@ / cache-misses";
	struct formula formula;

	assert_ok(formula_parse(&(struct formula_source){ .text = text }, NULL, &arena, &formula));
	assert_int_equal(formula.operand_count, 2);
	assert_string_equal(formula.operands[0], "cache-misses");
	assert_string_equal(formula.operands[1], "cpu/event=0x3c/");
}

TEST(multiplexed_counts_are_scaled_without_overflow)
{
	assert_int_equal(stretch(100, 30, 10), 300);
	assert_int_equal(stretch(1, 5, 3), 2);
	assert_int_equal(stretch(7, 10, 0), 7);
	assert_int_equal(stretch(BIT(60), BIT(40), BIT(39)), BIT(61));
	assert_int_equal(stretch(BIT(63), 4, 1), UINT64_MAX);
}

TEST(rounds_are_averaged_by_aggregate)
{
	struct event event = { .name = "cycles", .written = "cycles", .scale = 1 };
	const struct event_list list = { .events = { .items = &event, .count = 1 } };
	const struct counts_rules rules = { .grouping = BY_SOCKET, .scale = true };
	SCOPED(counts) counts = { 0 };

	assert_ok(counts_init(&counts, rules, &list, NULL));
	for (uint64_t round = 1; round <= 2; round++) {
		/* CPU 0 had a counter for half of the time, and CPU 2 is alone on its socket. */
		for (int cpu = 0; cpu < 3; cpu++) {
			struct reading_origin origin = { .cpu = cpu, .position.socket = cpu / 2 };
			struct counter_reading rise = { .value = 100 * round,
							.enabled = 10,
							.running = cpu ? 10 : 5 };

			counts_add(&counts, 0, counts_aggregate(&counts, &origin), rise, false);
		}
		counts_close_round(&counts, 10, 10);
	}
	assert_int_equal(counts.aggregates.count, 2);
	assert_string_equal(counts.aggregates.items[1].label, "S1");
	assert_float_equal(counts_value(&counts, 0, 0), 450, 0);
	assert_float_equal(counts_value(&counts, 1, 0), 150, 0);
	assert_float_equal(series_error(&counts_cell(&counts, 1, 0)->value), 50, 1e-6);
}

RUN_TESTS(cmocka_unit_test(formulas_follow_the_usual_precedence),
	  cmocka_unit_test(conditions_bind_more_loosely_than_arithmetic),
	  cmocka_unit_test(a_branch_that_cannot_be_taken_needs_no_events),
	  cmocka_unit_test(a_dash_before_a_letter_is_part_of_a_name),
	  cmocka_unit_test(multiplexed_counts_are_scaled_without_overflow),
	  cmocka_unit_test(rounds_are_averaged_by_aggregate))
