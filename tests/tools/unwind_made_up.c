/*
 * unwind_made_up MACHINE PROGRAM: unwinds the samples on standard input, and prints for each why
 * it ended and its addresses. PROGRAM is mapped at 0x400000, a file that does not exist at
 * 0x500000 and JIT code at 0x600000. A sample is 64-bit words: the room for frames, the register
 * ABI and mask, whether the copy filled its room, then the registers, the kernel's chain and the
 * stack, each after its size in bytes.
 */
#include <inttypes.h>
#include <stdio.h>

#include "base/buffer.h"
#include "resolve/dso/dsos.h"
#include "resolve/unwind/unwind.h"

enum { FIRST_MAPPING = 0x400000, MAPPING_BYTES = 0x100000, MAX_FRAMES = 64 };

static struct error *map_all(struct dsos *dsos, struct addr_space_editor *editor,
			     const char *program, const struct addr_space **space)
{
	const char *paths[] = { program, "/no/such/file", "//anon" };

	for (size_t i = 0; i < COUNT_OF(paths); i++) {
		struct mmap_record record = { .start = FIRST_MAPPING + i * MAPPING_BYTES,
					      .length = MAPPING_BYTES,
					      .mode = MODE_USER,
					      .executable = true,
					      .path = paths[i] };
		struct mapping mapping;

		TRY(dsos_map(dsos, &record, 0, &mapping));
		*space = addr_space_map(editor, *space, &mapping);
	}
	return NULL;
}

static void unwind_one(struct unwinder *unwinder, const struct addr_space *space, struct cursor *in)
{
	uint64_t addresses[MAX_FRAMES], room = cursor_u64(in);
	struct unwound found = { .addresses = addresses, .capacity = MIN(room, MAX_FRAMES) };
	struct sample_tail sample = { .user_abi = (enum regs_abi)cursor_u64(in) };
	uint64_t mask = cursor_u64(in);

	sample.user_stack_filled = cursor_u64(in);
	sample.user_regs = cursor_split(in, cursor_u64(in));
	sample.callchain = cursor_split(in, cursor_u64(in));
	sample.user_stack = cursor_split(in, cursor_u64(in));
	unwind(unwinder, space, mask, &sample, &found);
	printf("%d", found.end);
	for (size_t i = 0; i < found.count; i++)
		printf(" %" PRIu64, addresses[i]);
	putchar('\n');
}

static struct error *run(enum arch arch, const char *program)
{
	struct recording_origin origin = { .arch = arch };
	struct symbol_options sources = { 0 };
	SCOPED(arena) arena = { 0 };
	SCOPED(buffer) input = { 0 };
	AUTO(dsos) *dsos = NULL;
	AUTO(unwinder) *unwinder = unwinder_new(arch);
	const struct addr_space *space = NULL;
	char block[4096];

	TRY_ALLOC(unwinder);
	TRY(dsos_new(&sources, &origin, &dsos));
	TRY(map_all(dsos, &(struct addr_space_editor){ .arena = &arena }, program, &space));
	for (size_t size; (size = fread(block, 1, sizeof(block), stdin));)
		buffer_add(&input, block, size);
	for (struct cursor in = cursor_over(input.data, input.size, false); cursor_left(&in);)
		unwind_one(unwinder, space, &in);
	return NULL;
}

int main(int argc, char **argv)
{
	AUTO(error) *error = argc == 3 ? run(arch_from_name(argv[1]), argv[2])
				       : error_new(ERROR_USAGE, "give a machine and a program");

	if (error)
		fprintf(stderr, "%s\n", error->text);
	return error != NULL;
}
