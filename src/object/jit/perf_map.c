/* Reads perf-PID.map, the plain list of a runtime's generated code. */
#include "object/common/lines.h"
#include "object/jit/code.h"

static MUST_USE struct error *read_line(void *context, struct cursor line)
{
	struct jit_code *code = context;
	struct jit_piece piece = { 0 };

	if (!line_take_hex(&line, &piece.address) || !line_take_hex(&line, &piece.size)) {
		code->bad_entries++;
		return NULL;
	}
	TRY_ALLOC(piece.name = arena_copy(&code->arena, line.at, cursor_left(&line)));
	return jit_code_add(code, piece);
}

struct error *perf_map_read(struct jit_code *code, int fd, const char *path)
{
	return lines_read(fd, path, read_line, code);
}
