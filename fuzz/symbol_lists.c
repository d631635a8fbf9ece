/* The same bytes as kallsyms, as a perf map and as a jitdump. */
#include "fuzz.h"

#include <sys/mman.h>

#include "base/buffer.h"
#include "object/jit/code.h"
#include "object/kernel/kallsyms.h"

static void look_up(struct jit_code *code)
{
	error_free(jit_code_finish(code));
	vec_for_each(piece, &code->pieces) {
		if (jit_code_find(code, piece->address + piece->size - 1, piece->since) < piece ||
		    jit_code_find_first(code, piece->address) > piece)
			abort();
		jit_piece_line(piece, piece->size / 2);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("input", 0);
	SCOPED(kallsyms) kernel = { 0 };
	SCOPED(jit_code) listed = { 0 };
	SCOPED(jit_code) dumped = { 0 };
	atomic_bool stop = false;

	error_free(write_all(fd, data, size, "input"));
	lseek(fd, 0, SEEK_SET);
	error_free(kallsyms_read(&kernel, fd, "input", &stop));
	symtab_find(&kernel.image, kallsyms_address(&kernel, "other"));

	lseek(fd, 0, SEEK_SET);
	error_free(perf_map_read(&listed, fd, "input"));
	look_up(&listed);

	error_free(jitdump_read(&dumped, (struct bytes){ data, size }, "input",
				(struct jitdump_clock){ .mapped_at = size % 2 }));
	look_up(&dumped);
	return 0;
}
