#include "view/format/gzip.h"

#include <libdeflate.h>

struct error *gzip_buffer(struct buffer *bytes)
{
	enum { LEVEL = 3 };
	size_t bound = libdeflate_gzip_compress_bound(NULL, bytes->size);
	SCOPED(buffer) packed = { 0 };

	TRY_ALLOC(!bytes->failed && buffer_room(&packed, bound));

	struct libdeflate_compressor *state = libdeflate_alloc_compressor(LEVEL);
	TRY_ALLOC(state);
	packed.size = libdeflate_gzip_compress(state, bytes->data, bytes->size, packed.data, bound);
	libdeflate_free_compressor(state);
	bytes->size = 0;
	buffer_add(bytes, packed.data, packed.size);
	return NULL;
}
