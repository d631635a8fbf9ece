/* Translates between offsets in an ELF file and its addresses, and finds the bytes loaded there. */
#include "base/sort.h"
#include "object/elf/internal.h"

const struct elf_segment *elf_file_segments(const struct elf_file *file, size_t *count)
{
	*count = file->segments.count;
	return file->segments.items;
}

bool elf_file_is_zero_filled(const struct elf_file *file, uint64_t offset)
{
	const struct elf_segment *last = file->segments.count ? &vec_last(&file->segments) : NULL;

	return last && offset - last->offset >= last->file_size &&
	       offset - last->offset < last->memory_size;
}

bool elf_file_address_of(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	bool found = false;

	/* Segments may share bytes of the file. Code is what gets sampled. */
	vec_for_each(segment, &file->segments) {
		if (offset - segment->offset >= segment->file_size ||
		    (found && !segment->executable))
			continue;
		*address = offset - segment->offset + segment->address;
		if (segment->executable)
			return true;
		found = true;
	}
	if (found || !elf_file_is_zero_filled(file, offset))
		return found;
	*address = offset - vec_last(&file->segments).offset + vec_last(&file->segments).address;
	return true;
}

static const struct elf_segment *segment_at(const struct elf_file *file, uint64_t address)
{
	vec_for_each(segment, &file->segments)
		if (address - segment->address < segment->file_size)
			return segment;
	return NULL;
}

bool elf_file_offset_of(const struct elf_file *file, uint64_t address, uint64_t *offset)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (segment)
		*offset = address - segment->address + segment->offset;
	return segment;
}

static struct bytes excerpt_at(const struct elf_file *file, uint64_t address)
{
	const struct elf_excerpt *all = file->excerpts.items;
	size_t before = count_up_to(all, file->excerpts.count, sizeof(*all), address);
	const struct elf_excerpt *excerpt = &all[before ? before - 1 : 0];
	uint64_t into = address - excerpt->address;

	if (into >= excerpt->bytes.size)
		return (struct bytes){ 0 };
	return (struct bytes){ excerpt->bytes.data + into, excerpt->bytes.size - into };
}

struct bytes elf_file_loaded_at(const struct elf_file *file, uint64_t address)
{
	const struct elf_segment *segment = segment_at(file, address);

	if (file->excerpts.count)
		return excerpt_at(file, address);
	if (!segment)
		return (struct bytes){ 0 };

	uint64_t into = address - segment->address;
	return part_of(file, segment->offset + into, segment->file_size - into);
}
