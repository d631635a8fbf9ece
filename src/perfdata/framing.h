/*
 * Framing: finds where records begin and end in a run of bytes. What is found points into those
 * bytes. The functions move only the caller's cursor, and never make it overrun.
 */
#pragma once

#include "perfdata/record.h"

struct framed_record {
	const uint8_t *at;
	uint32_t type, size;
	struct bytes payload; /* what trails TRACING_DATA and AUXTRACE records */
};

/* Unlike record_at, this is right for Android's records too, whose size has more than 16 bits. */
static inline struct record record_of(const struct framed_record *framed, bool swapped)
{
	struct record record = record_at(framed->at, swapped);

	record.body.end = framed->at + framed->size;
	return record;
}

enum framing_result {
	FRAMING_TAKEN,
	FRAMING_PARTIAL, /* the bytes end before the record does */
	FRAMING_DAMAGED,
};

enum { FRAMING_AHEAD = 4096, FRAMING_LINE = 64 };

/* The fast path, for a whole record made by the kernel. If it is false, try framing_take. */
static inline bool framing_take_plain(struct cursor *in, struct framed_record *out)
{
	size_t left = cursor_left(in);

	if (UNLIKELY(left < RECORD_HEADER_SIZE))
		return false;

	uint32_t type = load_u32(in->at, in->swapped),
		 size = load_u16(in->at + RECORD_SIZE_AT, in->swapped);
	if (UNLIKELY(!type || type >= RECORD_ATTR || size < RECORD_HEADER_SIZE || size > left))
		return false;
	*out = (struct framed_record){ .at = in->at, .type = type, .size = size };
	in->at += size;
	/* Each header tells where the next is, so nothing else could overlap the cache misses. */
	if (LIKELY(left > FRAMING_AHEAD + 2 * FRAMING_LINE + size)) {
		__builtin_prefetch(in->at + FRAMING_AHEAD);
		__builtin_prefetch(in->at + FRAMING_AHEAD + FRAMING_LINE);
	}
	return true;
}

/* Moves on only if a record is taken. Otherwise *needed is how many bytes it would take. */
enum framing_result framing_take(struct cursor *in, struct framed_record *out, uint64_t *needed);
/* Moves past damage, to where several records next follow each other, or to the end. */
void framing_resume(struct cursor *in, enum framing_result after);
