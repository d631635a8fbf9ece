/* Read before each file that tools/lint analyses, to keep clang 14 off impossible paths. */
#pragma once

/* The analyser loses what it knows of a condition that goes through this. */
#define __builtin_expect(value, expected) (value)

#include "base/error.h"

/* It ignores returns_nonnull. */
static inline struct error *never_null(struct error *error)
{
	if (!error)
		__builtin_unreachable();
	return error;
}

#define error_no_memory() never_null(error_no_memory())
#define error_new(...) never_null(error_new(__VA_ARGS__))
#define error_system(...) never_null(error_system(__VA_ARGS__))
#define error_explain(...) never_null(error_explain(__VA_ARGS__))
#define error_context(...) never_null(error_context(__VA_ARGS__))
