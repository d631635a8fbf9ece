#include "support/unit.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/buffer.h"
#include "base/cursor.h"
#include "base/map.h"
#include "base/pool.h"
#include "base/ranges.h"
#include "base/text.h"
#include "base/textset.h"

TEST(numbers_are_spelled_as_printf_does)
{
	uint64_t seed = 1;

	for (int i = 0; i < 20000; i++) {
		uint64_t value = random_below(&seed, UINT64_MAX) >> random_below(&seed, 64);
		int width = (int)random_below(&seed, 40);
		int64_t negative = -(int64_t)(value >> 1);
		SCOPED(buffer) out = { 0 };

		buffer_decimal(&out, value, (unsigned)width, '0');
		buffer_hex(&out, value, (unsigned)width, ' ');
		buffer_signed(&out, negative, (unsigned)width);
		AUTO_FREE char *expected = text_format("%0*" PRIu64 "%*" PRIx64 "%*" PRId64, width,
						       value, width, value, width, negative);
		assert_string_equal(buffer_as_text(&out), expected);
	}
}

TEST(control_characters_cannot_reach_a_terminal)
{
	static const char hostile[] = "a\033[2J\n\xc2\x9b\xff\xc3\xa9\xe2\x82";
	SCOPED(buffer) out = { 0 };

	buffer_printable(&out, hostile, strlen(hostile));
	assert_string_equal(buffer_as_text(&out),
			    "a\\x1b[2J\\x0a\\xc2\\x9b\\xff\xc3\xa9\\xe2\\x82");
}

TEST(a_cursor_stops_at_its_end)
{
	static const uint8_t bytes[] = { 1, 2, 3, 4, 5, 6 };
	struct cursor in = cursor_over(bytes, sizeof(bytes), true);

	assert_int_equal(cursor_u32(&in), 0x01020304);
	assert_false(in.overrun);
	assert_true(cursor_split_array(&in, UINT64_MAX / 2 + 2, 2).overrun);
	assert_int_equal(cursor_u8(&in), 0);
	assert_true(in.overrun);
}

TEST(texts_are_numbered_in_order_of_arrival)
{
	SCOPED(textset) set = { 0 };
	char text[16];

	for (uint32_t i = 0; i < 20000; i++) {
		size_t length = (size_t)snprintf(text, sizeof(text), "%u", i % 7000);

		assert_int_equal(textset_add(&set, text, length), i % 7000);
	}
	assert_string_equal(textset_text(&set, 6999), "6999");
	assert_int_equal(textset_find(&set, "7000", 4), KEY_NONE);
}

TEST(a_map_keeps_each_value_at_the_number_of_its_key)
{
	MAP(uint64_t) map = { 0 };
	bool is_new;

	assert_null(map_find(&map, MAP_KEY(0, 0)));
	for (uint64_t i = 0; i < 3000; i++) {
		uint64_t key[] = { i % 1000 / 10, i % 10 };
		uint64_t *value = map_add(&map, key, &is_new);

		assert_ptr_equal(value, &map.items[i % 1000]);
		assert_int_equal(is_new, i < 1000);
		assert_int_equal((*value)++, i / 1000);
	}
	assert_int_equal(map.count, 1000);
	assert_ptr_equal(map_find(&map, MAP_KEY(12, 3)), &map.items[123]);
	assert_null(map_find(&map, MAP_KEY(3, 12)));
	map_clear(&map);
	assert_null(map_find(&map, MAP_KEY(12, 3)));
	assert_int_equal(*map_add(&map, MAP_KEY(12, 3), NULL), 0);
	map_release(&map);
}

TEST(a_map_replaces_a_value_only_when_asked_to)
{
	MAP(int) map = { 0 };

	assert_int_equal(*map_find_or_put(&map, MAP_KEY(7), 1), 1);
	assert_int_equal(*map_find_or_put(&map, MAP_KEY(7), 2), 1);
	assert_true(map_put(&map, MAP_KEY(7), 3));
	assert_int_equal(*map_find(&map, MAP_KEY(7)), 3);
	assert_int_equal(map.count, 1);
	map_release(&map);
}

TEST(ranges_agree_with_a_bitmap)
{
	uint64_t seed = 2;

	for (int round = 0; round < 500; round++) {
		SCOPED(ranges) set = { 0 };
		uint64_t bitmap = 0;

		for (int i = 0; i < 8; i++) {
			uint32_t first = (uint32_t)random_below(&seed, 58),
				 length = 1 + (uint32_t)random_below(&seed, 5);

			assert_true(ranges_add(&set, first, first + length - 1));
			bitmap |= (BIT(length) - 1) << first;
		}
		for (uint32_t number = 0; number < 64; number++)
			assert_int_equal(ranges_contain(&set, number), bitmap >> number & 1);
	}
}

TEST(bad_ranges_are_refused)
{
	SCOPED(ranges) set = { 0 };

	assert_ok(ranges_parse(&set, "0-2, 7\n", 7));
	assert_fails(ranges_parse(&set, "3-1", 7), "not a list");
	assert_fails(ranges_parse(&set, "1,,2", 7), "not a list");
	assert_fails(ranges_parse(&set, "0-99999999999999999999", 7), "goes past 7");
}

TEST(decimals_are_scaled_exactly)
{
	uint64_t value = 0;

	assert_string_equal(text_scan_scaled("1234567.123456789s", NS_PER_SECOND, &value), "s");
	assert_int_equal(value, 1234567123456789);
	assert_null(text_scan_scaled(".", 1, &value));
	assert_null(text_scan_scaled("99999999999", NS_PER_SECOND, &value));
}

static struct error *add_item(void *sum, size_t item, unsigned worker)
{
	atomic_fetch_add((_Atomic size_t *)sum, worker < 5 ? item : 0);
	return item >= 1000 ? error_new(ERROR_LIMIT, "item %zu", item) : NULL;
}

TEST(the_pool_does_each_item_once_and_keeps_the_first_error)
{
	AUTO(pool) *pool = pool_new(5);

	for (size_t count = 0; count <= 1000; count += 50) {
		_Atomic size_t sum = 0;

		assert_ok(pool_run(pool, count, add_item, &sum));
		assert_int_equal(sum, count * (count - 1) / 2);
		assert_fails(pool_run(pool, 2000, add_item, &sum), "item 1000");
	}
}

RUN_TESTS(cmocka_unit_test(numbers_are_spelled_as_printf_does),
	  cmocka_unit_test(control_characters_cannot_reach_a_terminal),
	  cmocka_unit_test(a_cursor_stops_at_its_end),
	  cmocka_unit_test(texts_are_numbered_in_order_of_arrival),
	  cmocka_unit_test(a_map_keeps_each_value_at_the_number_of_its_key),
	  cmocka_unit_test(a_map_replaces_a_value_only_when_asked_to),
	  cmocka_unit_test(ranges_agree_with_a_bitmap), cmocka_unit_test(bad_ranges_are_refused),
	  cmocka_unit_test(decimals_are_scaled_exactly),
	  cmocka_unit_test(the_pool_does_each_item_once_and_keeps_the_first_error))
