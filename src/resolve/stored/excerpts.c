#include "resolve/stored/excerpts.h"

#include "base/sort.h"

/* Longer than a call, and than the code that returns from a signal handler. */
enum { MARGIN = 12 };

static bool add_around(const struct elf_file *file, uint64_t address, struct excerpts *out)
{
	struct elf_excerpt *last = out->list.count ? &vec_last(&out->list) : NULL;
	uint64_t start = address - MIN(address, MARGIN);

	if (last && start <= last->address + last->bytes.size) {
		size_t loaded = elf_file_loaded_at(file, last->address).size;

		last->bytes.size = MIN(loaded, address + MARGIN - last->address);
		if (address < last->address + last->bytes.size)
			return true;
		start = last->address + last->bytes.size;
	}
	/* The address may lie near the start of its segment. */
	while (start < address && elf_file_loaded_at(file, start).size <= address - start)
		start++;

	struct bytes bytes = elf_file_loaded_at(file, start);
	bytes.size = MIN(bytes.size, address + MARGIN - start);
	return !bytes.size || vec_push(&out->list, (struct elf_excerpt){ start, bytes });
}

bool excerpts_choose(const struct elf_file *file, const uint64_t *offsets, size_t count,
		     struct excerpts *out)
{
	AUTO_VEC(uint64_t) addresses = { 0 };
	bool fits = true;

	for (size_t i = 0; i < count; i++) {
		uint64_t address;

		if (elf_file_address_of(file, offsets[i], &address))
			fits &= vec_push(&addresses, address);
	}
	for (size_t i = 0; i < elf_file_section_count(file); i++) {
		const struct elf_section_header *section = elf_file_section_header(file, i);

		if (section->flags & SHF_EXECINSTR)
			fits &= vec_push(&addresses, section->address);
	}
	if (!fits || !sort_by_first_word(addresses.items, addresses.count, sizeof(uint64_t)))
		return false;
	vec_for_each(address, &addresses)
		fits &= add_around(file, *address, out);
	return fits;
}
