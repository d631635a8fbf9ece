/*
 * Errors are returned values, and NULL is success. The text's first line says what happened;
 * further lines say why, and what to do. Whoever receives an error owns it, and returns or frees
 * it; it may pass between threads. Only src/cmd prints errors.
 */
#pragma once

#include "base/cleanup.h"
#include "base/macros.h"

enum error_kind {
	ERROR_NO_MEMORY,
	ERROR_SYSTEM, /* a system call failed: see `system_code` */
	ERROR_USAGE, /* the command line is wrong */
	ERROR_DAMAGED, /* input breaks its format */
	ERROR_UNSUPPORTED, /* valid, but not possible here or not built */
	ERROR_NOT_FOUND,
	ERROR_LIMIT, /* input is past a stated limit */
};

struct error {
	enum error_kind kind;
	int system_code;
	char *text;
};

#define RETURNS_ERROR __attribute__((returns_nonnull, warn_unused_result))

RETURNS_ERROR struct error *error_no_memory(void);
RETURNS_ERROR struct error *error_new(enum error_kind kind, const char *format, ...)
	PRINTF_LIKE(2, 3);
/* The text is followed by ": " and the meaning of the errno value. */
RETURNS_ERROR struct error *error_system(int code, const char *format, ...) PRINTF_LIKE(2, 3);
/* These two change `error` and return it: one adds a line, the other puts "TEXT: " in front. */
RETURNS_ERROR struct error *error_explain(struct error *error, const char *format, ...)
	PRINTF_LIKE(2, 3);
RETURNS_ERROR struct error *error_context(struct error *error, const char *format, ...)
	PRINTF_LIKE(2, 3);
void error_free(struct error *error);
DEFINE_AUTO(error)

/* Returns from the calling function if `call` fails. */
#define TRY(call)                                \
	do {                                     \
		struct error *failure_ = (call); \
		if (UNLIKELY(failure_))          \
			return failure_;         \
	} while (0)

/* The same for an allocation, which fails with NULL or false. */
#define TRY_ALLOC(result)                         \
	do {                                      \
		if (UNLIKELY(!(result)))          \
			return error_no_memory(); \
	} while (0)
