#include "perfdata/unpacker.h"

#include <zstd.h>

enum { UNPACKED_BYTES = 256 * 1024 };

struct unpacker {
	ZSTD_DStream *zstd;
	ZSTD_inBuffer packed;
	bool may_hold_more; /* zstd filled the buffer last time */
	struct cursor records;
	uint8_t bytes[UNPACKED_BYTES];
};

struct unpacker *unpacker_new(bool swapped)
{
	struct unpacker *unpacker = calloc(1, sizeof(*unpacker));

	if (!unpacker)
		return NULL;
	unpacker->records = cursor_over(unpacker->bytes, 0, swapped);
	unpacker->zstd = ZSTD_createDStream();
	if (unpacker->zstd)
		return unpacker;
	free(unpacker);
	return NULL;
}

void unpacker_free(struct unpacker *unpacker)
{
	if (unpacker)
		ZSTD_freeDStream(unpacker->zstd);
	free(unpacker);
}

void unpacker_feed(struct unpacker *unpacker, const struct record *compressed)
{
	struct cursor in = compressed->body;

	assert(unpacker->packed.pos == unpacker->packed.size);
	if (compressed->type == RECORD_COMPRESSED2) {
		uint64_t size = cursor_u64(&in);

		in = cursor_split(&in, MIN(size, cursor_left(&in)));
	}
	unpacker->packed = (ZSTD_inBuffer){ .src = in.at, .size = cursor_left(&in) };
}

static MUST_USE struct error *start_afresh(struct unpacker *unpacker, const char *why)
{
	ZSTD_DCtx_reset(unpacker->zstd, ZSTD_reset_session_only);
	unpacker->packed.pos = unpacker->packed.size;
	unpacker->may_hold_more = false;
	unpacker->records.at = unpacker->records.end;
	return error_new(ERROR_DAMAGED, "%s", why);
}

struct error *unpacker_next(struct unpacker *unpacker, struct framed_record *out)
{
	struct cursor *records = &unpacker->records;
	uint64_t needed;

	for (;;) {
		enum framing_result result = framing_take(records, out, &needed);

		if (result == FRAMING_TAKEN)
			return NULL;
		out->at = NULL;
		if (result == FRAMING_DAMAGED || needed > UNPACKED_BYTES)
			return start_afresh(unpacker, "what unpacks is not a record");
		if (unpacker->packed.pos == unpacker->packed.size && !unpacker->may_hold_more)
			return NULL;

		ZSTD_outBuffer room = { .dst = unpacker->bytes,
					.size = UNPACKED_BYTES,
					.pos = cursor_left(records) };
		memmove(unpacker->bytes, records->at, room.pos);
		size_t code = ZSTD_decompressStream(unpacker->zstd, &room, &unpacker->packed);
		if (ZSTD_isError(code))
			return start_afresh(unpacker, ZSTD_getErrorName(code));
		unpacker->may_hold_more = room.pos == room.size;
		*records = cursor_over(unpacker->bytes, room.pos, records->swapped);
	}
}

bool unpacker_holds_part(const struct unpacker *unpacker)
{
	return cursor_left(&unpacker->records);
}
