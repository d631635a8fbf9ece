/* The integer types of C and of the kernel, by their spelling in a format. */
#pragma once

#include "base/macros.h"

struct int_type {
	uint8_t size; /* 0 if the type is not known */
	bool is_signed;
};

/* Words that say nothing about the size, such as const and __data_loc, are passed over. */
struct int_type int_type_named(const char *text, size_t length, unsigned long_size);

/* The value as that type holds it, extended to 64 bits. */
static inline uint64_t int_type_fit(struct int_type type, uint64_t value)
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
