#include "object/common/inflate.h"

#include <inttypes.h>
#include <libdeflate.h>
#include <lzma.h>
#include <zstd.h>

#include "base/buffer.h"
#include "base/pages.h"

/* Deflate cannot do better than 1032 to 1; real tables stay far below that in any format. */
enum { MAX_RATIO = 1032 };
/* A damaged section may claim much more than it holds. */
#define MOST_ON_TRUST (64 * MIB)

static bool plausible(uint64_t size, struct bytes packed)
{
	return size <= MIB || (size / MAX_RATIO <= packed.size && size < SIZE_MAX);
}

static MUST_USE struct error *inflate_zlib(struct bytes packed, uint8_t *to, size_t size)
{
	struct libdeflate_decompressor *state = libdeflate_alloc_decompressor();

	TRY_ALLOC(state);
	enum libdeflate_result result =
		libdeflate_zlib_decompress(state, packed.data, packed.size, to, size, NULL);
	libdeflate_free_decompressor(state);
	return result == LIBDEFLATE_SUCCESS ? NULL : error_new(ERROR_DAMAGED, "damaged zlib data");
}

static MUST_USE struct error *inflate_zstd(struct bytes packed, uint8_t *to, size_t size)
{
	if (ZSTD_decompress(to, size, packed.data, packed.size) != size)
		return error_new(ERROR_DAMAGED, "damaged zstd data");
	return NULL;
}

struct error *inflate_exactly(enum packing packing, struct bytes packed, uint64_t size,
			      uint8_t **out)
{
	if (!plausible(size, packed))
		return error_new(ERROR_DAMAGED, "%zu compressed bytes claim to hold %" PRIu64,
				 packed.size, size);

	AUTO_FREE uint8_t *plain = malloc(size + 1);
	TRY_ALLOC(plain);
	pages_prepare(plain, MIN(size, MOST_ON_TRUST));
	TRY((packing == PACKING_ZLIB ? inflate_zlib : inflate_zstd)(packed, plain, size));
	*out = TAKE(plain);
	return NULL;
}

struct error *inflate_xz(struct bytes packed, uint8_t **out, size_t *size)
{
	const size_t chunk = 64 * KIB, dictionary_limit = 128 * MIB;
	SCOPED(buffer) plain = { 0 };
	lzma_stream stream = LZMA_STREAM_INIT;
	lzma_ret result = lzma_stream_decoder(&stream, dictionary_limit, 0);

	stream.next_in = packed.data;
	stream.avail_in = packed.size;
	while (result == LZMA_OK && plausible(plain.size, packed)) {
		stream.next_out = (uint8_t *)buffer_room(&plain, chunk);
		if (!stream.next_out)
			break;
		stream.avail_out = chunk;
		result = lzma_code(&stream, LZMA_FINISH);
		plain.size += chunk - stream.avail_out;
	}
	lzma_end(&stream);
	TRY_ALLOC(!plain.failed && result != LZMA_MEM_ERROR);
	if (result != LZMA_STREAM_END)
		return error_new(ERROR_DAMAGED, "damaged xz data");
	*size = plain.size;
	*out = (uint8_t *)TAKE(plain.data);
	return NULL;
}
