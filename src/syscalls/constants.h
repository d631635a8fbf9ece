/* The names of the flags and numbers that system calls take. Any thread may read them. */
#pragma once

#include "syscalls/table.h"

#define WHOLE_VALUE UINT32_MAX

struct constant {
	char name[31];
	uint32_t value;
	uint8_t abis; /* a bit for each that has it; 0 for all */
};

/* A name of several flags stands before those of its parts. */
struct constant_list {
	const struct constant *names;
	size_t count;
	uint32_t field; /* the bits that hold one number of several; the others are flags */
	char prefix[16]; /* which perf leaves out */
};

/* By enum argument_type. A type without names has an empty list. */
extern const struct constant_list constant_lists[ARGUMENT_TYPES];
