#include "resolve/stored/excerpts.h"

#include "arch/lookahead.h"
#include "base/keyset.h"
#include "base/sort.h"
#include "dwarf/cfi.h"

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

struct code_trail {
	const struct elf_file *file;
	struct keyset marks; /* addresses whose margins cover all that was read */
	bool failed;
};

static struct bytes read_and_mark(void *context, uint64_t address)
{
	struct code_trail *trail = context;
	struct bytes code = elf_file_loaded_at(trail->file, address);
	/* An instruction has at most 15 bytes. */
	uint64_t mark = address - address % 8 + MIN(code.size, MARGIN);

	if (code.size)
		trail->failed |= keyset_add(&trail->marks, &mark, 1) == KEY_NONE;
	return code;
}

static bool has_rule(struct dso *dso, uint64_t address)
{
	struct cfi_row row;

	for (enum cfi_kind kind = 0; kind < CFI_KINDS; kind++)
		if (dso_cfi(dso, kind) && cfi_find(dso_cfi(dso, kind), address, &row))
			return true;
	return false;
}

/* An offset is that of a sampled instruction, or of the last byte of a call. */
static void follow_code(struct code_trail *trail, uint64_t address)
{
	bool is_arm64 = elf_file_facts(trail->file)->machine == EM_AARCH64;
	struct code_reader reader = { .arch = is_arm64 ? ARCH_ARM64 : ARCH_X86_64,
				      .context = trail,
				      .read = read_and_mark };
	struct frame_shape shape;

	lookahead_frame(&reader, address, false, &shape);
	lookahead_frame(&reader, address + 1, true, &shape);
}

bool excerpts_choose(struct dso *dso, const struct elf_file *file, const uint64_t *offsets,
		     size_t count, struct excerpts *out)
{
	AUTO_VEC(uint64_t) addresses = { 0 };
	struct code_trail trail = { .file = file };
	bool fits = true;

	for (size_t i = 0; i < count; i++) {
		uint64_t address;

		if (!elf_file_address_of(file, offsets[i], &address))
			continue;
		fits &= vec_push(&addresses, address);
		if (!has_rule(dso, address))
			follow_code(&trail, address);
	}
	for (uint32_t i = 0; i < trail.marks.count; i++)
		fits &= vec_push(&addresses, *keyset_key(&trail.marks, i, 1));
	keyset_release(&trail.marks);
	for (size_t i = 0; i < elf_file_section_count(file); i++) {
		const struct elf_section_header *section = elf_file_section_header(file, i);

		if (section->flags & SHF_EXECINSTR)
			fits &= vec_push(&addresses, section->address);
	}
	if (!fits || trail.failed ||
	    !sort_by_first_word(addresses.items, addresses.count, sizeof(uint64_t)))
		return false;
	vec_for_each(address, &addresses)
		fits &= add_around(file, *address, out);
	return fits;
}
