/* Finds where records begin and end in a run of bytes. */
#pragma once

#include "perfdata/record.h"

struct frames {
	const uint8_t *at, *end;
	bool swapped;
};

struct framed {
	const uint8_t *at;
	uint32_t type, size;
	struct bytes payload; /* what trails TRACING_DATA and AUXTRACE records */
};

/* Unlike record_at, this is right for Android's records too, whose size has more than 16 bits. */
static inline struct record record_of(const struct framed *framed, bool swapped)
{
	struct record record = record_at(framed->at, swapped);

	record.body.end = framed->at + framed->size;
	return record;
}

enum frame_result {
	FRAME_TAKEN,
	FRAME_PARTIAL, /* the bytes end before the record does */
	FRAME_DAMAGED,
};

/* The usual case: a whole record made by the kernel. */
static inline bool frames_take_plain(struct frames *in, struct framed *out)
{
	size_t left = (size_t)(in->end - in->at);

	if (UNLIKELY(left < RECORD_HEADER_SIZE))
		return false;

	uint32_t type = load_u32(in->at, in->swapped),
		 size = load_u16(in->at + RECORD_SIZE_AT, in->swapped);
	if (UNLIKELY(!type || type >= RECORD_ATTR || size < RECORD_HEADER_SIZE || size > left))
		return false;
	*out = (struct framed){ .at = in->at, .type = type, .size = size };
	in->at += size;
	return true;
}

/* Moves on only if a record is taken. Otherwise *needed is how many bytes it would take. */
enum frame_result frames_take(struct frames *in, struct framed *out, uint64_t *needed);
/* Moves past damage, to the next place where several records follow each other, or to the end. */
void frames_resume(struct frames *in, enum frame_result after);
