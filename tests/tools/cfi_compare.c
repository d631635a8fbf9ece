/*
 * cfi_compare FILE: compares the call-frame rules with libdw's, at each hexadecimal address on
 * standard input. Prints the differences, then how many addresses had rules.
 */
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "dwarf/cfi.h"
#include "object/elf/file.h"

static bool same_cfa(Dwarf_Frame *frame, const struct cfi_rule *ours)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) || !count)
		return ours->how == CFI_UNSPECIFIED;
	if (ours->how == CFI_IS_EXPRESSION)
		return ops[0].atom == ours->expression[0];
	return count == 1 && ops[0].atom == DW_OP_bregx && ops[0].number == ours->number &&
	       (int64_t)ops[0].number2 == ours->offset;
}

static bool same_register(Dwarf_Frame *frame, int number, const struct cfi_rule *ours)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return false;

	bool is_value = count && ops[count - 1].atom == DW_OP_stack_value;
	switch (ours->how) {
	case CFI_UNSPECIFIED: /* libdw fills in the conventions, with the CFA for the stack pointer
			       */
		return !count || (is_value && count == 2);
	case CFI_UNDEFINED:
	case CFI_SAME:
		return !count && !ops == (ours->how == CFI_SAME);
	case CFI_AT_OFFSET:
	case CFI_IS_OFFSET:
		return count && ops == room && ops[0].atom == DW_OP_call_frame_cfa &&
		       is_value == (ours->how == CFI_IS_OFFSET) &&
		       ours->offset == (count - is_value == 2 ? (int64_t)ops[1].number : 0);
	case CFI_IS_REGISTER:
		return count == 1 && ops[0].atom == DW_OP_regx && ops[0].number == ours->number;
	default:
		return count > 1 && ops[1].atom == ours->expression[0] &&
		       is_value == (ours->how == CFI_IS_EXPRESSION);
	}
}

static bool same_row(Dwarf_Frame *frame, const struct cfi_row *row)
{
	bool signal_frame;
	int return_column = dwarf_frame_info(frame, NULL, NULL, &signal_frame);

	for (int number = 0; number < DWARF_REGISTERS; number++)
		if (!same_register(frame, number, &row->registers[number]))
			return false;
	return return_column == row->return_column && signal_frame == row->signal_frame &&
	       same_cfa(frame, &row->cfa);
}

static void compare(const struct cfi *ours, Dwarf_CFI *theirs)
{
	size_t found = 0;

	for (char line[32]; fgets(line, sizeof(line), stdin);) {
		uint64_t address = strtoull(line, NULL, 16);
		AUTO_FREE Dwarf_Frame *frame = NULL;
		struct cfi_row row;
		bool has_ours = cfi_find(ours, address, &row);
		bool has_theirs = dwarf_cfi_addrframe(theirs, address, &frame) == 0;

		if (has_ours != has_theirs || (has_ours && !same_row(frame, &row)))
			printf("differs at %" PRIx64 "\n", address);
		found += has_ours;
	}
	printf("%zu\n", found);
}

static void compare_with_libdw(const char *path, enum cfi_kind kind, const struct cfi *ours)
{
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

	elf_version(EV_CURRENT);

	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	Dwarf *dwarf = kind == CFI_DEBUG_FRAME ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;
	Dwarf_CFI *theirs = dwarf ? dwarf_getcfi(dwarf) : dwarf_getcfi_elf(elf);
	compare(ours, theirs);
	if (dwarf)
		dwarf_end(dwarf);
	else
		dwarf_cfi_end(theirs);
	elf_end(elf);
}

static struct error *run(const char *path)
{
	AUTO(elf_file) *file = NULL;
	AUTO(cfi) *cfi = NULL;

	TRY(elf_file_open(path, &file));

	bool is_debug = elf_file_has_section(file, ".debug_frame");
	struct elf_section frames = elf_file_section(file, is_debug ? ".debug_frame" : ".eh_frame");
	struct elf_section index = elf_file_section(file, ".eh_frame_hdr");
	struct cfi_input source = { .kind = is_debug ? CFI_DEBUG_FRAME : CFI_EH_FRAME,
				    .swapped = elf_file_facts(file)->swapped,
				    .is_32_bit = !elf_file_facts(file)->is_64_bit,
				    .frames = frames.bytes,
				    .frames_address = frames.address,
				    .index = index.bytes,
				    .index_address = index.address };
	TRY(cfi_new(&source, &cfi));
	compare_with_libdw(path, source.kind, cfi);
	return NULL;
}

int main(int argc, char **argv)
{
	AUTO(error) *error = argc == 2 ? run(argv[1]) : error_new(ERROR_USAGE, "give one file");

	if (error)
		fprintf(stderr, "%s\n", error->text);
	return error != NULL;
}
