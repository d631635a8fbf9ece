#include "dwarf/cfi.h"

#include "dwarf/address_map.h"
#include "dwarf/cfi_entry.h"
#include "dwarf/numbers.h"

/*
 * Every linker writes .eh_frame_hdr's table as pairs of 32-bit distances from the section's start.
 */
enum {
	INDEX_VERSION = 1,
	INDEX_ENCODING = DW_EH_PE_DATAREL | DW_EH_PE_SIGNED | DW_EH_PE_UDATA4,
	INDEX_PAIR_BYTES = 8,
};

struct cfi {
	struct cfi_input input;
	struct cursor pairs;
	struct address_map entries; /* made here where the file has no index; values are offsets */
};

/* The pairs of a function's start and its entry; empty if there is no such table. */
static struct cursor read_index(const struct cfi_input *input)
{
	struct cursor in = cursor_from(input->index, 0, input->swapped);
	uint8_t version = cursor_u8(&in), frames_encoding = cursor_u8(&in);
	uint8_t count_encoding = cursor_u8(&in), table_encoding = cursor_u8(&in);
	uint8_t address_size = input->is_32_bit ? 4 : 8;

	cfi_read_pointer(&in, frames_encoding, address_size, 0); /* where .eh_frame is */

	uint64_t count = cfi_read_pointer(&in, count_encoding, address_size, 0);
	bool usual = version == INDEX_VERSION && table_encoding == INDEX_ENCODING;
	return cursor_split_array(&in, usual ? count : 0, INDEX_PAIR_BYTES);
}

static bool map_entries(struct cfi *cfi)
{
	for (uint64_t next = 0; next < ADDRESS_UNMAPPED;) {
		uint32_t offset = (uint32_t)next;
		struct cfi_entry entry;
		enum cfi_entry_kind kind = cfi_entry_read(&cfi->input, &next, &entry);

		if (kind == CFI_ENTRY_END)
			break;
		/* The linker leaves the entries of discarded functions at address 0. */
		if (kind == CFI_ENTRY_FDE && entry.start &&
		    !address_map_add(&cfi->entries, entry.start, entry.end, offset))
			return false;
	}
	return address_map_finish(&cfi->entries);
}

struct error *cfi_new(const struct cfi_input *input, struct cfi **out)
{
	AUTO(cfi) *cfi = calloc(1, sizeof(*cfi));

	TRY_ALLOC(cfi);
	cfi->input = *input;
	if (input->kind == CFI_EH_FRAME)
		cfi->pairs = read_index(input);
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
	uint64_t distance = sign_extend(load_u32(at, cfi->input.swapped), sizeof(uint32_t));

	return (cfi->input.index_address + distance) & all_ones(cfi->input.is_32_bit ? 4 : 8);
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
	return low ? index_field(cfi, low - 1, 1) - cfi->input.frames_address : ADDRESS_UNMAPPED;
}

bool cfi_find(const struct cfi *cfi, uint64_t address, struct cfi_row *out)
{
	uint64_t offset = find_entry(cfi, address);
	struct cfi_entry entry;

	return cfi_entry_read(&cfi->input, &offset, &entry) == CFI_ENTRY_FDE &&
	       address >= entry.start && address < entry.end &&
	       cfi_entry_run(&cfi->input, &entry, address, out);
}
