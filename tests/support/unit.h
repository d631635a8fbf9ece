/* What every unit test includes. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

/* Ends a test file: RUN_TESTS(cmocka_unit_test(a), cmocka_unit_test(b)) */
#define RUN_TESTS(...)                                             \
	int main(void)                                             \
	{                                                          \
		const struct CMUnitTest tests[] = { __VA_ARGS__ }; \
		return cmocka_run_group_tests(tests, NULL, NULL);  \
	}

#define assert_ok(call) check_ok(call, __FILE__, __LINE__)
/* The call fails, and its text contains `part`. */
#define assert_fails(call, part) check_fails(call, part, __FILE__, __LINE__)

void check_ok(struct error *error, const char *file, int line);
void check_fails(struct error *error, const char *part, const char *file, int line);

/* The next number below `limit` of a sequence that depends only on the first *seed. */
uint64_t random_below(uint64_t *seed, uint64_t limit);
