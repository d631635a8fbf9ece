#include "resolve/unwind/rules.h"

#include "object/elf/file.h"
#include "resolve/dso/code.h"
#include "resolve/unwind/code.h"
#include "resolve/unwind/go.h"

/* The start-up code of glibc's loader and of musl has no rules, and is shorter than this. */
enum { ENTRY_CODE_BYTES = 96 };

/* A file for another processor, such as this process's vdso for a 32-bit one, is no use. */
static struct elf_file *usable_file(const struct frame_layout *layout, struct dso *dso)
{
	static const uint16_t machines[] = {
		[ARCH_X86_64] = EM_X86_64, [ARCH_I386] = EM_386, [ARCH_ARM64] = EM_AARCH64
	};
	struct elf_file *file = dso_file(dso);
	const struct elf_facts *facts = file ? elf_file_facts(file) : NULL;

	if (!facts || facts->machine != machines[layout->arch] ||
	    facts->is_64_bit != (layout->word_size == 8))
		return NULL;
	return file;
}

static bool find_row(const struct frame_layout *layout, struct dso *dso,
		     const struct elf_file *file, uint64_t address, struct cfi_row *out)
{
	bool found = go_find_row(layout, dso, file, address, out) ||
		     dso_find_cfi(dso, address, out) || code_stub_row(layout, file, address, out);

	if (found && !out->signal_frame)
		code_mend_return_row(layout, file, address, out);
	/* A handler returns to a first byte, and not all rules reach back to the one before it. */
	if (!found)
		found = dso_find_cfi(dso, address + 1, out) && out->signal_frame;
	/* Some arm64 kernels describe their signal return too loosely: the code goes first. */
	if ((!found || (out->signal_frame && layout->arch == ARCH_ARM64)) &&
	    code_is_signal_return(layout, file, address)) {
		code_signal_row(layout, out);
		return true;
	}
	return found && out->return_column < layout->count;
}

static bool fits_compactly(int64_t offset)
{
	return offset == (int32_t)offset;
}

static bool compact_save(const struct cfi_rule *rule, int32_t *out)
{
	if (rule->how == CFI_UNSPECIFIED || rule->how == CFI_SAME)
		return true;
	if (rule->how != CFI_AT_OFFSET || !rule->offset || !fits_compactly(rule->offset))
		return false;
	*out = (int32_t)rule->offset;
	return true;
}

static enum rule_kind compact(const struct frame_layout *layout, const struct cfi_row *row,
			      struct unwind_rule *out)
{
	const struct cfi_rule *cfa = &row->cfa, *link = &row->registers[row->return_column];

	if (link->how == CFI_UNDEFINED)
		return RULE_OUTERMOST;
	if (row->signal_frame || row->return_column != layout->link ||
	    row->registers[layout->sp].how != CFI_UNSPECIFIED)
		return RULE_ROW;
	if (cfa->how != CFI_IS_REGISTER || !fits_compactly(cfa->offset) ||
	    (cfa->number != layout->sp && cfa->number != layout->fp))
		return RULE_ROW;
	if (!compact_save(link, &out->return_offset) ||
	    !compact_save(&row->registers[layout->fp], &out->fp_offset) ||
	    (!out->return_offset && layout->link == layout->pc))
		return RULE_ROW;
	out->cfa_offset = (int32_t)cfa->offset;
	return cfa->number == layout->sp ? RULE_FROM_SP : RULE_FROM_FP;
}

/*
 * Go, and runtimes with no tables at all, start a thread with a null frame pointer and keep the
 * chain from there on. In other code the register may merely not have been used yet.
 */
static bool relies_on_frame_pointers(struct dso *dso, const struct elf_file *file)
{
	return !dso_cfi(dso, CFI_EH_FRAME) || elf_file_find_section(file, ".go.buildinfo");
}

const struct unwind_rule *rules_learn(struct unwind_rules *rules, const struct mapping *mapping,
				      uint64_t address, struct unwind_rule *slot)
{
	/* These two are not kept: JIT code moves, and a live process may yet lead to the file. */
	static const struct unwind_rule generated = { .kind = RULE_NONE };
	static const struct unwind_rule no_file = { .kind = RULE_NO_FILE };
	struct dso *dso = mapping->dso;
	uint64_t offset = address - mapping->bias, link_address;
	struct cfi_row row;

	if (mapping->generated)
		return &generated;

	struct elf_file *file = usable_file(rules->layout, dso);
	if (!file)
		return &no_file;
	*slot = (struct unwind_rule){ .dso = dso, .offset = offset, .kind = RULE_NONE };
	if (!elf_file_address_of(file, offset, &link_address))
		return slot;

	uint64_t entry = elf_file_facts(file)->entry;
	if (find_row(rules->layout, dso, file, link_address, &row)) {
		slot->kind = compact(rules->layout, &row, slot);
		slot->in_entry = entry && row.start == entry;
	} else {
		slot->in_entry = entry && link_address - entry < ENTRY_CODE_BYTES &&
				 !dso_find_cfi(dso, entry, &row);
		slot->may_end_chain = relies_on_frame_pointers(dso, file);
		slot->before_function =
			dso_find_cfi(dso, link_address + 1, &row) && row.start == link_address + 1;
	}
	go_complete_rule(rules->layout, file, link_address, slot);
	return slot;
}

const struct frame_shape *rules_shape(struct unwind_rules *rules, const struct mapping *mapping,
				      uint64_t address, bool is_return)
{
	struct dso *dso = mapping->dso;
	uint64_t offset = address - mapping->bias, link_address;
	struct cached_shape *slot = &rules->shapes[rules_hash(dso, offset) % CACHED_SHAPES];

	if (mapping->generated)
		return NULL;
	if (slot->dso != dso || slot->offset != offset || slot->is_return != is_return) {
		struct elf_file *file = usable_file(rules->layout, dso);

		if (!file || !elf_file_address_of(file, offset, &link_address))
			return NULL;

		struct code_reader reader = code_reader_of(rules->layout->arch, file);
		*slot = (struct cached_shape){ .dso = dso,
					       .offset = offset,
					       .is_return = is_return };
		slot->found = lookahead_frame(&reader, link_address, is_return, &slot->shape);
	}
	return slot->found ? &slot->shape : NULL;
}

const struct cfi_row *rules_row(struct unwind_rules *rules, struct dso *dso, uint64_t offset)
{
	struct cached_row *slot = &rules->rows[rules_hash(dso, offset) % CACHED_ROWS];
	uint64_t address;

	if (slot->dso == dso && slot->offset == offset)
		return &slot->row;

	struct elf_file *file = usable_file(rules->layout, dso);
	slot->dso = NULL;
	if (!file || !elf_file_address_of(file, offset, &address) ||
	    !find_row(rules->layout, dso, file, address, &slot->row))
		return NULL;
	slot->dso = dso;
	slot->offset = offset;
	return &slot->row;
}
