/*
 * Code that a runtime generated, as pieces with names and times: one address may hold different
 * code at different times. A jit_code owns the names and lines that its readers add. One thread
 * reads and finishes it; then any thread may search.
 */
#pragma once

#include "base/arena.h"
#include "base/cursor.h"
#include "base/error.h"
#include "base/vec.h"

/* Holds from `offset` bytes into the code up to the next line's offset. */
struct jit_line {
	uint64_t offset;
	const char *file;
	uint32_t line;
};

/* What else a jitdump says of a piece. The bytes lie in the dump. */
struct jit_origin {
	uint64_t index; /* the runtime's number for it, which stays when it moves */
	struct bytes code;
	struct bytes frames, frame_index; /* .eh_frame and .eh_frame_hdr, or empty */
	bool frames_are_mapped; /* they follow the code in the process too */
};

struct jit_piece {
	uint64_t since, address, size;
	const char *name;
	const struct jit_line *lines; /* sorted */
	size_t line_count;
	const struct jit_origin *origin; /* NULL unless the code `keeps_origins` */
};

/* A zeroed one is empty. */
struct jit_code {
	VEC(struct jit_piece) pieces; /* when finished, in order of time and then of arrival */
	struct arena arena;
	uint64_t bad_entries; /* each may have held code that replaced other code */
	bool cut_short; /* a jitdump ends inside an entry */
	bool keeps_origins; /* set before reading a jitdump, which must then stay mapped */
	uint16_t machine; /* a jitdump's EM_* */

	/* A segment tree over the stretches between bounds. A node lists the pieces across it. */
	VEC(uint64_t) bounds;
	uint32_t *node_ends, *listed;
};

enum { JIT_MOST_PIECES = 1 << 26 };

/* An empty piece is passed over. One that is huge, or wraps around, is counted as bad. */
MUST_USE struct error *jit_code_add(struct jit_code *code, struct jit_piece piece);
MUST_USE struct error *jit_code_finish(struct jit_code *code);
void jit_code_release(struct jit_code *code);

/* The newest piece that held `address` by `time`, or NULL. */
const struct jit_piece *jit_code_find(const struct jit_code *code, uint64_t address, uint64_t time);
/* The first piece that ever held it, or NULL. */
const struct jit_piece *jit_code_find_first(const struct jit_code *code, uint64_t address);
/* NULL before the piece's first line. */
const struct jit_line *jit_piece_line(const struct jit_piece *piece, uint64_t offset);

/* Both readers append, and keep what came before an error. */

/* perf-PID.map: lines of START SIZE NAME, without times. */
MUST_USE struct error *perf_map_read(struct jit_code *code, int fd, const char *path);

/* How the times in a dump relate to the recording's. */
struct jitdump_clock {
	bool monotonic; /* the recording's clock is CLOCK_MONOTONIC, as a dump's usually is */
	uint64_t mapped_at; /* when the runtime mapped the dump, in the recording; 0 if unknown */
};

/* jit-PID.dump. After a bad entry it goes on with the next code that it can make out. */
MUST_USE struct error *jitdump_read(struct jit_code *code, struct bytes dump, const char *path,
				    struct jitdump_clock clock);
