/*
 * The integer types of C and of the kernel, by their spelling in a format. They are plain values,
 * for any thread.
 */
#pragma once

#include "base/macros.h"

struct trace_int {
	uint8_t size; /* 0 if the type is not known */
	bool is_signed;
};

/* Words that say nothing about the size, such as const and __data_loc, are passed over. */
struct trace_int trace_int_named(const char *text, size_t length, unsigned long_size);

/* The value as that type holds it, extended to 64 bits. */
static inline uint64_t trace_int_fit(struct trace_int type, uint64_t value)
{
	unsigned spare = (64 - 8 * (unsigned)type.size) & 63;

	value <<= spare;
	return type.is_signed ? (uint64_t)((int64_t)value >> spare) : value >> spare;
}

static inline bool is_name_character(char c)
{
	return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
	       c == '_';
}
