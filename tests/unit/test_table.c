#include "support/unit.h"

#include <stdio.h>
#include <unistd.h>

#include "base/text.h"
#include "view/format/fixed.h"
#include "view/format/flame_layout.h"
#include "view/format/table.h"
#include "view/format/wrap.h"
#include "view/records/template.h"

struct lock_row {
	const char *name;
	uint64_t waits, time;
	int32_t holder;
};

static const struct lock_row locks[] = {
	{ "mütex", 3, 1500, -1 },
	{ "a,\"b\"\n", 123456789, 20, 7 },
	{ NULL, 0, 0, 0 },
};

static struct table_value share_of_waits(const struct table_cell *cell)
{
	const struct lock_row *row = cell->row;
	const uint64_t *all = cell->context;

	if (!row->waits)
		return TABLE_VALUE(ABSENT);
	return TABLE_VALUE(REAL, .real = percent_of(row->waits, *all), .color = COLOR_RED);
}

static void check_locks(struct table table, bool as_json, const char *expected)
{
	struct table_column columns[] = {
		{ "name", "Lock", .left = true, .fits = true, TABLE_FIELD(struct lock_row, name),
		  .missing = "?" },
		{ "waits", "Waits", 6, TABLE_FIELD(struct lock_row, waits) },
		{ "percent", "Share", .fits = true, .get = share_of_waits, .unit = &table_percent },
		{ "holder", TABLE_FIELD(struct lock_row, holder) },
		{ "never", "Never", .text = "x", .hidden = true },
		{ "time_ns", "Time", 7, TABLE_FIELD(struct lock_row, time),
		  .unit = &table_microseconds },
	};
	SCOPED(buffer) out = { 0 };
	struct json json = { .out = &out };
	uint64_t all = 200000000;

	table.out = &out;
	table.json = as_json ? &json : NULL;
	table_set_columns(&table, columns, &all);
	table_add(&table, NULL, TABLE_ROWS(locks, COUNT_OF(locks)));
	assert_string_equal(buffer_as_text(&out), expected);
}

TEST(text_is_aligned_and_printable_and_never_cut)
{
	check_locks((struct table){ .title_margin = "# ", .margin = "  " }, false,
		    "# Lock    Waits  Share    Time\n"
		    "  mütex       3  0.00%  1.50us\n"
		    "  a,\"b\"\\x0a 123456789 61.73%  0.02us\n"
		    "  ?           0         0.00us\n");
}

TEST(colours_take_no_room)
{
	check_locks((struct table){ .colored = true, .untitled = true }, false,
		    "mütex       3  \033[31m0.00%\033[m  1.50us\n"
		    "a,\"b\"\\x0a 123456789 \033[31m61.73%\033[m  0.02us\n"
		    "?           0         0.00us\n");
}

TEST(separated_values_are_raw_and_escaped)
{
	check_locks((struct table){ .separator = ",", .colored = true }, false,
		    "Lock,Waits,Share,Time\n"
		    "mütex,3,0.00,1500\n"
		    "\"a,\"\"b\"\"\\x0a\",123456789,61.73,20\n"
		    "?,0,,0\n");
	check_locks((struct table){ .separator = ",", .escape = ESCAPE_DOTS, .untitled = true },
		    false,
		    "mütex,3,0.00,1500\n"
		    "a.\"b\"\\x0a,123456789,61.73,20\n"
		    "?,0,,0\n");
}

TEST(json_has_null_for_the_unknown_and_leaves_out_the_absent)
{
	check_locks(
		(struct table){ 0 }, true,
		"[{\"name\": \"mütex\", \"waits\": 3, \"percent\": 0.0000, \"holder\": -1, \"time_ns\": 1500}, "
		"{\"name\": \"a,\\\"b\\\"\\u000a\", \"waits\": 123456789, \"percent\": 61.7284, \"holder\": 7, \"time_ns\": 20}, "
		"{\"name\": null, \"waits\": 0, \"holder\": 0, \"time_ns\": 0}]\n");
}

TEST(a_long_table_is_written_as_it_fills)
{
	enum { ROWS = 5000, WIDTH = 99 };
	struct table_column columns[] = { { NULL, "", WIDTH, .text = "x" } };
	AUTO_FREE char *rows = calloc(ROWS, 1);
	SCOPED(buffer) out = { 0 };
	struct table table = { .out = &out, .untitled = true };
	FILE *file = tmpfile();

	assert_non_null(file);
	table_set_columns(&table, columns, NULL);
	assert_ok(table_write(&table, NULL, TABLE_ROWS(rows, ROWS), fileno(file), "a file"));
	assert_true(out.size < BUFFER_FULL);
	assert_int_equal((size_t)lseek(fileno(file), 0, SEEK_END) + out.size, ROWS * (WIDTH + 1));
	assert_int_equal(fclose(file), 0);
}

TEST(decimals_are_spelled_as_printf_does)
{
	uint64_t seed = 1;

	for (int i = 0; i < 50000; i++) {
		/* Small denominators give many values that lie at or near the middle. */
		double value =
			((double)(random_below(&seed, BIT(40)) >> random_below(&seed, 40)) - 2) /
			(double)(i % 2 ? 1000 : random_below(&seed, 400));
		int width = (int)random_below(&seed, 14), decimals = (int)random_below(&seed, 10);
		AUTO_FREE char *expected = text_format("%*.*f", width, decimals, value);
		SCOPED(buffer) out = { 0 };

		add_fixed(&out, value, (unsigned)width, (unsigned)decimals);
		assert_string_equal(buffer_as_text(&out), expected);
	}
}

/* Each box as "label:start-end". A stack is its labels' digits, from the leaf on. */
static void check_flame(bool inverted, struct flame_layout layout, const char *expected)
{
	static const char *const stacks[] = { "21", "31", "1", "4" };
	static const struct weight weights[] = { { 40, 1 }, { 2, 1 }, { 18, 1 }, { 40, 1 } };
	SCOPED(call_tree) tree = { 0 };
	SCOPED(buffer) out = { 0 };

	assert_ok(call_tree_init(&tree, NULL, inverted));
	for (size_t i = 0; i < COUNT_OF(stacks); i++) {
		for (const char *digit = stacks[i]; *digit; digit++)
			assert_true(vec_push(&tree.labels, (uint32_t)(*digit - '0')));
		assert_ok(call_tree_end_stack(&tree, &weights[i], false));
	}
	assert_ok(call_tree_divide(&tree, 0));
	assert_ok(flame_layout_make(&layout, &tree));
	vec_for_each(box, &layout.boxes)
		buffer_printf(&out, "%u:%d-%d ", tree.nodes.items[box->node].label, (int)box->start,
			      (int)box->end);
	flame_layout_release(&layout);
	assert_string_equal(buffer_as_text(&out), expected);
}

TEST(flame_boxes_are_scaled_pruned_and_zoomed)
{
	check_flame(false, (struct flame_layout){ .width = 100 },
		    "0:0-100 1:0-60 4:60-100 2:0-40 3:40-42 ");
	check_flame(false, (struct flame_layout){ .width = 10 }, "0:0-10 1:0-6 4:6-10 2:0-4 ");
	check_flame(false, (struct flame_layout){ .width = 30, .zoom = 1 },
		    "0:0-30 1:0-30 2:0-20 3:20-21 ");
	check_flame(true, (struct flame_layout){ .width = 100, .too_narrow = 2 },
		    "0:0-100 1:0-18 2:18-58 4:60-100 1:18-58 ");
}

TEST(a_template_reads_its_fields_in_turn)
{
	const uint32_t words[] = { 9, 2, 10, 11, 5 };
	struct cursor in = { .at = (const uint8_t *)words,
			     .end = (const uint8_t *)(words + COUNT_OF(words)) };
	SCOPED(buffer) out = { 0 };

	add_template(&out, "%_[%(%4,%)] %4", &in);
	assert_string_equal(buffer_as_text(&out), "[10,11,] 5");
	assert_false(in.overrun);
	add_template(&out, "%8", &in);
	assert_true(in.overrun);
}

TEST(only_the_arguments_of_a_format_are_made_printable)
{
	SCOPED(buffer) out = { 0 };

	format_printable(&out, "%s\t(%s)\n", "a\n%s", "\033");
	assert_string_equal(buffer_as_text(&out), "a\\x0a%s\t(\\x1b)\n");
}

RUN_TESTS(cmocka_unit_test(only_the_arguments_of_a_format_are_made_printable),
	  cmocka_unit_test(text_is_aligned_and_printable_and_never_cut),
	  cmocka_unit_test(colours_take_no_room),
	  cmocka_unit_test(separated_values_are_raw_and_escaped),
	  cmocka_unit_test(json_has_null_for_the_unknown_and_leaves_out_the_absent),
	  cmocka_unit_test(a_long_table_is_written_as_it_fills),
	  cmocka_unit_test(decimals_are_spelled_as_printf_does),
	  cmocka_unit_test(flame_boxes_are_scaled_pruned_and_zoomed),
	  cmocka_unit_test(a_template_reads_its_fields_in_turn))
