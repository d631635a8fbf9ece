#include "dwarf/cfi.h"

#include "dwarf/address_map.h"
#include "dwarf/cfi_entry.h"
#include "dwarf/numbers.h"

/* Every linker writes the index as pairs of 32-bit distances from its own start. */
enum {
	INDEX_VERSION = 1,
	INDEX_ENCODING = POINTER_FROM_INDEX | POINTER_SIGNED | POINTER_U32,
	INDEX_PAIR_BYTES = 8,
};

struct index {
	uint64_t frames_address;
	struct cursor pairs; /* a function's start, and its entry; empty if there is no table */
};

struct cfi {
	struct cfi_source source;
	struct cursor pairs;
	struct address_map entries; /* made here where the file has no index; values are offsets */
};

static bool read_index(const struct cfi_source *source, struct index *out)
{
	struct cursor in = cursor_from(source->index, 0, source->swapped);
	uint8_t version = cursor_u8(&in), frames_encoding = cursor_u8(&in);
	uint8_t count_encoding = cursor_u8(&in), table_encoding = cursor_u8(&in);
	uint8_t address_size = source->is_32_bit ? 4 : 8;

	out->frames_address =
		cfi_read_pointer(&in, frames_encoding, address_size, source->index_address + 4);
	if (in.overrun || version != INDEX_VERSION)
		return false;

	uint64_t count = cfi_read_pointer(&in, count_encoding, address_size, 0);
	out->pairs = cursor_split_array(&in, table_encoding == INDEX_ENCODING ? count : 0,
					INDEX_PAIR_BYTES);
	return true;
}

bool cfi_frames_address(const struct cfi_source *source, uint64_t *out)
{
	struct index index;

	if (!read_index(source, &index))
		return false;
	*out = index.frames_address;
	return true;
}

static bool map_entries(struct cfi *cfi)
{
	for (uint64_t next = 0; next < ADDRESS_UNMAPPED;) {
		uint32_t offset = (uint32_t)next;
		struct cfi_entry entry;
		enum cfi_entry_kind kind = cfi_entry_read(&cfi->source, &next, &entry);

		if (kind == ENTRY_END)
			break;
		/* The linker leaves the entries of discarded functions at address 0. */
		if (kind == ENTRY_FUNCTION && entry.start &&
		    !address_map_add(&cfi->entries, entry.start, entry.end, offset))
			return false;
	}
	return address_map_finish(&cfi->entries);
}

struct error *cfi_new(const struct cfi_source *source, struct cfi **out)
{
	AUTO(cfi) *cfi = calloc(1, sizeof(*cfi));
	struct index index;

	TRY_ALLOC(cfi);
	cfi->source = *source;
	if (source->kind == CFI_EH_FRAME && read_index(source, &index))
		cfi->pairs = index.pairs;
	if (!cursor_left(&cfi->pairs))
		TRY_ALLOC(map_entries(cfi));
	*out = TAKE(cfi);
	return NULL;
}

void cfi_free(struct cfi *cfi)
{
	if (cfi)
		address_map_release(&cfi->entries);
	free(cfi);
}

static uint64_t index_field(const struct cfi *cfi, size_t pair, size_t field)
{
	const uint8_t *at = cfi->pairs.at + pair * INDEX_PAIR_BYTES + field * sizeof(uint32_t);
	uint64_t distance = sign_extend(load_u32(at, cfi->source.swapped), sizeof(uint32_t));

	return (cfi->source.index_address + distance) & all_ones(cfi->source.is_32_bit ? 4 : 8);
}

/* The offset of the only entry that can hold the address. */
static uint64_t find_entry(const struct cfi *cfi, uint64_t address)
{
	size_t low = 0, high = cursor_left(&cfi->pairs) / INDEX_PAIR_BYTES;

	if (!high)
		return address_map_find(&cfi->entries, address);
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (index_field(cfi, middle, 0) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? index_field(cfi, low - 1, 1) - cfi->source.frames_address : ADDRESS_UNMAPPED;
}

bool cfi_find(const struct cfi *cfi, uint64_t address, struct cfi_row *out)
{
	uint64_t offset = find_entry(cfi, address);
	struct cfi_entry entry;

	return cfi_entry_read(&cfi->source, &offset, &entry) == ENTRY_FUNCTION &&
	       address >= entry.start && address < entry.end &&
	       cfi_entry_run(&cfi->source, &entry, address, out);
}
