#include "perfdata/frames.h"

enum {
	/* Android's recorder numbers its records from here, and keeps the size's high half in misc.
	 */
	ANDROID_TYPES = 32768,
	TYPES_END = ANDROID_TYPES + 256,
	RECORDS_THAT_CONVINCE = 4,
};

enum frame_result frames_take(struct frames *in, struct framed *out, uint64_t *needed)
{
	struct cursor all = { in->at, in->end, in->swapped, false }, header = all;
	uint32_t type = cursor_u32(&header), misc = cursor_u16(&header), size = cursor_u16(&header);

	*needed = RECORD_HEADER_SIZE;
	if (header.overrun)
		return FRAME_PARTIAL;
	if (type >= ANDROID_TYPES)
		size |= misc << 16;
	if (!type || type >= TYPES_END || size < RECORD_HEADER_SIZE)
		return FRAME_DAMAGED;
	*needed = size;

	struct cursor body = cursor_split(&all, size);
	if (all.overrun)
		return FRAME_PARTIAL;
	cursor_skip(&body, RECORD_HEADER_SIZE);

	uint64_t trailing = type == RECORD_TRACING_DATA ? cursor_u32(&body)
			    : type == RECORD_AUXTRACE	? cursor_u64(&body)
							: 0;
	if (__builtin_add_overflow(*needed, trailing, needed))
		return FRAME_DAMAGED;

	const uint8_t *payload = cursor_take(&all, trailing);
	if (!payload)
		return FRAME_PARTIAL;
	*out = (struct framed){ in->at, type, size, { payload, trailing } };
	in->at = all.at;
	return FRAME_TAKEN;
}

static bool starts_records(struct frames in)
{
	for (int i = 0; i < RECORDS_THAT_CONVINCE; i++) {
		struct framed record;
		uint64_t needed;

		if (i && in.at == in.end)
			break;
		if (frames_take(&in, &record, &needed) != FRAME_TAKEN ||
		    !record_type_name(record.type))
			return false;
	}
	return true;
}

void frames_resume(struct frames *in)
{
	while (in->at < in->end) {
		in->at++;
		if (starts_records(*in))
			return;
	}
}
