/*
 * lookahead_compare FILE: for each address on standard input, prints the length of the instruction
 * there, and whether reading on from it finds the CFA where .eh_frame has it: same,
 * differs, or none if either does not tell or they count from different registers.
 */
#include <stdio.h>

#include "arch/instruction.h"
#include "resolve/unwind/code.h"

static const char *judge(const struct code_reader *reader, const struct cfi *cfi, uint64_t address)
{
	const struct frame_layout *layout = frame_layout_of(reader->arch, false);
	struct frame_shape shape;
	struct cfi_row row;

	if (!cfi_find(cfi, address, &row) || !lookahead_frame(reader, address, false, &shape) ||
	    row.cfa.how != CFI_IS_REGISTER ||
	    row.cfa.number != (shape.from_fp ? layout->fp : layout->sp))
		return "none";
	return row.cfa.offset == shape.cfa_offset ? "same" : "differs";
}

static struct error *run(const char *path)
{
	AUTO(elf_file) *file = NULL;
	AUTO(cfi) *cfi = NULL;

	TRY(elf_file_open(path, &file));

	struct elf_section frames = elf_file_section(file, ".eh_frame");
	TRY(cfi_new(&(struct cfi_input){ .frames = frames.bytes, .frames_address = frames.address },
		    &cfi));

	bool is_arm64 = elf_file_facts(file)->machine == EM_AARCH64;
	struct code_reader reader = code_reader_of(is_arm64 ? ARCH_ARM64 : ARCH_X86_64, file);
	for (char line[32]; fgets(line, sizeof(line), stdin);) {
		uint64_t address = strtoull(line, NULL, 16);
		struct decoded_instruction instruction;

		(is_arm64 ? instruction_decode_arm64 : instruction_decode_x86_64)(
			elf_file_loaded_at(file, address), &instruction);
		printf("%u %s\n", instruction.length, judge(&reader, cfi, address));
	}
	return NULL;
}

int main(int argc, char **argv)
{
	AUTO(error) *error = argc == 2 ? run(argv[1]) : error_new(ERROR_USAGE, "give one file");

	if (error)
		fprintf(stderr, "%s\n", error->text);
	return error != NULL;
}
