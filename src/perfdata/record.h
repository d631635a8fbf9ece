/*
 * One record, with its header read and its body not yet decoded. It points into the bytes that it
 * was found in, and any thread may read it while those last.
 */
#pragma once

#include "abi/records.h"
#include "base/cursor.h"

struct record {
	uint32_t type;
	uint16_t misc;
	struct cursor body;
};

/* Whoever framed the record at `at` has checked that its size is at least 8, and is all there. */
static inline struct record record_at(const uint8_t *at, bool swapped)
{
	/* With a member left out, gcc builds this on the stack, and the copy stalls each sample. */
	return (struct record){
		.type = load_u32(at, swapped),
		.misc = load_u16(at + RECORD_MISC_AT, swapped),
		.body = { .at = at + RECORD_HEADER_SIZE,
			  .end = at + load_u16(at + RECORD_SIZE_AT, swapped),
			  .swapped = swapped,
			  .overrun = false },
	};
}

static inline enum cpu_mode record_mode(const struct record *record)
{
	return record->misc & MISC_MODE_MASK;
}

/* As perf spells it, without PERF_RECORD_; NULL for an unknown type. */
const char *record_type_name(uint32_t type);
