/* Reads a jitdump file: a runtime's log of the code that it loads and moves, with lines and CFI. */
#include "base/map.h"
#include "base/sort.h"
#include "base/text.h"
#include "object/jit/code.h"

enum { MAGIC = 0x4a695444, HEADER_SIZE = 40, ENTRY_HEADER_SIZE = 16, FLAG_CYCLE_COUNTER = 1 };
enum { LINE_NUMBERS_SIZE = 16 }; /* what precedes a line's file name */
enum { LOAD_NAME_AT = 56, MOST_PADDING = 64 };
enum { ENTRY_LOAD, ENTRY_MOVE, ENTRY_LINES, ENTRY_FRAMES = 4 };

/* V8 adds to each line's address the size of the ELF header that `perf inject` puts before code. */
enum { V8_PADDING_MARK = 0xdeadbeef, V8_LINE_BIAS = 0x40 };

struct jitdump_reading {
	struct jit_code *code;
	uint64_t line_bias;
	struct cursor lines; /* the last ENTRY_LINES, which waits for its load */
	struct cursor frames; /* the same for ENTRY_FRAMES */
	MAP(size_t) pieces; /* by the runtime's number for the code */
};

static void jitdump_reading_release(struct jitdump_reading *reading)
{
	map_release(&reading->pieces);
}

static bool has_readable_files(struct cursor lines, uint64_t count)
{
	for (; count; count--) {
		cursor_skip(&lines, LINE_NUMBERS_SIZE);

		const char *file = cursor_text(&lines);
		for (size_t left = strlen(file), size; left; left -= size, file += size)
			if ((uint8_t)*file < ' ' || !(size = text_utf8_length(file, left)))
				return false;
	}
	return !lines.overrun && cursor_left(&lines) < 8;
}

/*
 * The V8 in node 20 writes stray bytes in position of each file name, but as many as the name has.
 * The code's own name ends in " FILE:LINE:COLUMN". That is the file, if it has the right length and
 * all lines have the same stray bytes. Empty otherwise.
 */
static struct bytes recover_file(struct cursor lines, uint64_t count, const char *name)
{
	const char *end = strrchr(name, ':');
	size_t length = cursor_left(&lines) / count - LINE_NUMBERS_SIZE - 1;

	end = end ? memrchr(name, ':', (size_t)(end - name)) : NULL;
	if (!end)
		return (struct bytes){ 0 };
	/* The lines are padded to a multiple of eight bytes, which may look like a longer name. */
	for (length = MIN(length, (size_t)(end - name) - 1); length && end > name; length--) {
		if (cursor_left(&lines) - count * (LINE_NUMBERS_SIZE + length + 1) >= 8)
			break;
		if (*(end - length - 1) != ' ')
			continue;

		const uint8_t *first = lines.at + LINE_NUMBERS_SIZE;
		for (uint64_t i = 1; i < count; i++)
			if (memcmp(first, first + i * (LINE_NUMBERS_SIZE + length + 1),
				   MIN(length, 6)) != 0)
				return (struct bytes){ 0 };
		return (struct bytes){ (const uint8_t *)end - length, length };
	}
	return (struct bytes){ 0 };
}

static MUST_USE struct error *attach_lines(struct jitdump_reading *reading, struct jit_piece *piece)
{
	struct arena *arena = &reading->code->arena;
	struct cursor in = reading->lines;
	uint64_t address = cursor_u64(&in), count = cursor_u64(&in);
	const char *file = "";

	if (address != piece->address || !count ||
	    count > cursor_left(&in) / (LINE_NUMBERS_SIZE + 1))
		return NULL;
	cursor_fail(&reading->lines);

	struct bytes recovered = { 0 };
	if (reading->line_bias && !has_readable_files(in, count)) {
		recovered = recover_file(in, count, piece->name);
		if (!recovered.size)
			return NULL;
		TRY_ALLOC(file = arena_copy(arena, recovered.data, recovered.size));
	}

	struct jit_line *lines = arena_array(arena, count, sizeof(*lines));
	TRY_ALLOC(lines);
	for (; count; count--) {
		uint64_t offset = cursor_u64(&in) - address - reading->line_bias;
		uint32_t line = cursor_u32(&in);

		cursor_skip(&in, 4); /* discriminator */

		const char *name = recovered.size ? "\xff" : cursor_text(&in);
		cursor_skip(&in, recovered.size ? recovered.size + 1 : 0);
		if (!text_equal(name, "\xff") && !text_equal(name, file))
			TRY_ALLOC(file = arena_text(arena, name));
		if (!in.overrun && offset < piece->size)
			lines[piece->line_count++] =
				(struct jit_line){ .offset = offset, .file = file, .line = line };
	}
	TRY_ALLOC(sort_by_first_word(lines, piece->line_count, sizeof(*lines)));
	piece->lines = lines;
	return NULL;
}

/* `load` is what follows the name; the code comes last in it. */
static MUST_USE struct error *attach_origin(struct jitdump_reading *reading, struct cursor load,
					    uint64_t index, struct jit_piece *piece)
{
	struct jit_origin *origin = arena_new(&reading->code->arena, struct jit_origin);
	struct cursor *in = &reading->frames;
	uint64_t size = cursor_u64(in), index_size = cursor_u64(in), mapped_size = cursor_u64(in);
	const uint8_t *frames = cursor_take(in, size);

	TRY_ALLOC(piece->origin = origin);
	origin->index = index;
	cursor_skip(&load, cursor_left(&load) - piece->size);
	origin->code = cursor_rest(&load);
	if (!in->overrun && index_size < size) {
		origin->frames = (struct bytes){ frames, size - index_size };
		origin->frame_index = (struct bytes){ frames + size - index_size, index_size };
		origin->frames_are_mapped = mapped_size;
	}
	cursor_fail(in);
	return NULL;
}

static MUST_USE struct error *read_load(struct jitdump_reading *reading, struct cursor *in,
					uint64_t time)
{
	struct jit_code *code = reading->code;
	struct jit_piece piece = { .since = time };

	cursor_skip(in, 16); /* pid, tid, vma */
	piece.address = cursor_u64(in);
	piece.size = cursor_u64(in);

	uint64_t index = cursor_u64(in);
	size_t position = code->pieces.count;
	TRY_ALLOC(piece.name = arena_text(&code->arena, cursor_text(in)));
	if (in->overrun)
		return NULL;
	TRY(attach_lines(reading, &piece));
	if (code->keeps_origins)
		TRY(attach_origin(reading, *in, index, &piece));
	TRY(jit_code_add(code, piece));
	if (code->pieces.count != position)
		TRY_ALLOC(map_put(&reading->pieces, MAP_KEY(index), position));
	return NULL;
}

static MUST_USE struct error *read_move(struct jitdump_reading *reading, struct cursor *in,
					uint64_t time)
{
	cursor_skip(in, 24); /* pid, tid, vma, the old address */

	uint64_t address = cursor_u64(in), size = cursor_u64(in), index = cursor_u64(in);
	const size_t *position = map_find(&reading->pieces, MAP_KEY(index));
	if (in->overrun || !position)
		return NULL;

	struct jit_piece piece = reading->code->pieces.items[*position];
	piece.since = time;
	piece.address = address;
	piece.size = size;
	return jit_code_add(reading->code, piece);
}

/* The size of a load by its own fields, without padding; 0 if no whole load starts here. */
static uint64_t size_of_load(struct cursor in)
{
	enum { LONGEST_NAME_SOUGHT = 1024 };

	if (cursor_u32(&in) != ENTRY_LOAD)
		return 0;
	cursor_skip(&in, 20); /* size, time, pid, tid */

	uint64_t vma = cursor_u64(&in), address = cursor_u64(&in), code_size = cursor_u64(&in);
	cursor_skip(&in, 8); /* index */
	if (in.overrun || !address || vma != address || code_size >= cursor_left(&in))
		return 0;

	const uint8_t *end =
		memchr(in.at, 0, MIN(cursor_left(&in) - code_size, LONGEST_NAME_SOUGHT));
	return end ? LOAD_NAME_AT + (uint64_t)(end - in.at) + 1 + code_size : 0;
}

static bool is_sound_load(struct cursor in)
{
	uint64_t size = size_of_load(in);

	cursor_skip(&in, 4);
	return size && cursor_u32(&in) - size <= MOST_PADDING;
}

/*
 * `entry` does not fit in the dump. Its size may be wrong, or that of the one before it, so the
 * search for more code starts at `from`, inside that one. Returns where to go on.
 */
static struct cursor recover(struct jit_code *code, struct cursor entry, struct cursor from)
{
	while (cursor_left(&from) && (from.at == entry.at || !is_sound_load(from)))
		cursor_skip(&from, 1);

	bool belies_size = size_of_load(entry) && !is_sound_load(entry);
	uint32_t kind = cursor_u32(&entry), size = cursor_u32(&entry);
	if (cursor_left(&from) || belies_size || kind > ENTRY_FRAMES ||
	    (size < ENTRY_HEADER_SIZE && !entry.overrun))
		code->bad_entries++;
	else
		code->cut_short = true;
	return from;
}

static MUST_USE struct error *read_entries(struct jitdump_reading *reading, struct cursor in,
					   uint64_t shift)
{
	struct cursor last_body = in;

	while (cursor_left(&in)) {
		struct cursor entry = in;
		uint32_t kind = cursor_u32(&in), size = cursor_u32(&in);
		uint64_t time = cursor_u64(&in) + shift;

		if (in.overrun || size < ENTRY_HEADER_SIZE ||
		    size - ENTRY_HEADER_SIZE > cursor_left(&in)) {
			in = last_body = recover(reading->code, entry, last_body);
			cursor_skip(&last_body, 1);
			continue;
		}
		last_body = in;

		struct cursor body = cursor_split(&in, size - ENTRY_HEADER_SIZE);
		if (kind == ENTRY_LOAD)
			TRY(read_load(reading, &body, time));
		else if (kind == ENTRY_MOVE)
			TRY(read_move(reading, &body, time));
		else if (kind == ENTRY_LINES)
			reading->lines = body;
		else if (kind == ENTRY_FRAMES)
			reading->frames = body;
		/* The format may gain a few kinds, but no more than that. */
		reading->code->bad_entries += body.overrun || kind > UINT8_MAX;
	}
	return NULL;
}

/* A runtime maps its dump as it writes the header, so that one event has a time on both clocks. */
static uint64_t clock_shift(struct jitdump_clock clock, uint64_t header_time, bool by_v8,
			    struct cursor entries)
{
	if (clock.monotonic || !clock.mapped_at)
		return 0;
	cursor_skip(&entries, 8);

	/* V8 and others put the time of day into the header, but a first entry follows at once. */
	uint64_t first_time = cursor_u64(&entries);
	bool on_one_clock = !by_v8 && first_time - header_time < 3600 * NS_PER_SECOND;
	return clock.mapped_at - (on_one_clock ? header_time : first_time);
}

struct error *jitdump_read(struct jit_code *code, struct bytes dump, const char *path,
			   struct jitdump_clock clock)
{
	struct cursor in = cursor_over(dump.data, dump.size, false);
	uint32_t magic = cursor_u32(&in);

	in.swapped = magic != MAGIC;
	cursor_skip(&in, 4); /* version */

	uint32_t header_size = cursor_u32(&in);
	code->machine = (uint16_t)cursor_u32(&in);
	uint32_t padding = cursor_u32(&in);
	cursor_skip(&in, 4); /* pid */
	uint64_t time = cursor_u64(&in), flags = cursor_u64(&in);
	cursor_skip(&in, (uint64_t)header_size - HEADER_SIZE);
	if (in.overrun || (in.swapped && __builtin_bswap32(magic) != MAGIC))
		return error_new(ERROR_DAMAGED, "%s has no jitdump header", path);
	if (flags & FLAG_CYCLE_COUNTER)
		return error_new(
			ERROR_UNSUPPORTED,
			"%s has cycle counts for times: run without JITDUMP_USE_ARCH_TIMESTAMP",
			path);

	SCOPED(jitdump_reading)
	reading = { .code = code,
		    .lines = cursor_over(NULL, 0, false),
		    .frames = cursor_over(NULL, 0, false),
		    .line_bias = padding == V8_PADDING_MARK ? V8_LINE_BIAS : 0 };
	return read_entries(&reading, in, clock_shift(clock, time, padding == V8_PADDING_MARK, in));
}
