#include "perfdata/framing.h"

enum {
	TYPES_END = RECORD_ANDROID_FIRST + 256,
	RECORDS_THAT_CONVINCE = 4,
	LONGEST_TRACING_HEADER = 16,
	AUXTRACE_SIZE = 48,
};

/* Android's recorder keeps tracing data inside the record, and one fork of perf reuses type 71. */
static uint64_t trailing_bytes(uint32_t type, uint32_t size, struct cursor body)
{
	if (type == RECORD_TRACING_DATA && size <= LONGEST_TRACING_HEADER)
		return cursor_u32(&body);
	return type == RECORD_AUXTRACE && size == AUXTRACE_SIZE ? cursor_u64(&body) : 0;
}

enum framing_result framing_take(struct cursor *in, struct framed_record *out, uint64_t *needed)
{
	struct cursor all = *in, header = *in;
	uint32_t type = cursor_u32(&header), misc = cursor_u16(&header), size = cursor_u16(&header);

	*needed = RECORD_HEADER_SIZE;
	if (header.overrun)
		return FRAMING_PARTIAL;
	if (type >= RECORD_ANDROID_FIRST)
		size |= misc << 16;
	if (!type || type >= TYPES_END || size < RECORD_HEADER_SIZE)
		return FRAMING_DAMAGED;
	*needed = size;

	struct cursor body = cursor_split(&all, size);
	if (all.overrun)
		return FRAMING_PARTIAL;
	cursor_skip(&body, RECORD_HEADER_SIZE);

	uint64_t trailing = trailing_bytes(type, size, body);
	if (__builtin_add_overflow(*needed, trailing, needed))
		return FRAMING_DAMAGED;

	const uint8_t *payload = cursor_take(&all, trailing);
	if (!payload)
		return FRAMING_PARTIAL;
	*out = (struct framed_record){
		.at = in->at, .type = type, .size = size, .payload = { payload, trailing }
	};
	in->at = all.at;
	return FRAMING_TAKEN;
}

static bool starts_records(struct cursor in, bool few_suffice)
{
	for (int i = 0; i < RECORDS_THAT_CONVINCE; i++) {
		struct framed_record record;
		uint64_t needed;

		if (few_suffice && i && in.at == in.end)
			break;
		if (framing_take(&in, &record, &needed) != FRAMING_TAKEN ||
		    !record_type_name(record.type))
			return false;
	}
	return true;
}

void framing_resume(struct cursor *in, enum framing_result after)
{
	/* The remains of a cut record may by chance end in something that looks like one. */
	bool few_suffice = after != FRAMING_PARTIAL;

	while (in->at < in->end) {
		in->at++;
		if (starts_records(*in, few_suffice))
			return;
	}
}
