#include "record/python/function.h"

#include "abi/python_frames.h"
#include "base/sort.h"
#include "capture/bpf/python_messages.h"

struct code_part {
	struct cursor bytes; /* it has overrun if the part could not be read */
	unsigned width;
	bool is_cut;
};

static struct code_part part_in(struct bytes object, const struct python_layout *layout,
				bool is_text)
{
	struct cursor header = cursor_from(object, PYTHON_LENGTH_AT, false);
	uint64_t length = cursor_u64(&header);
	struct code_part part = { .width = 1 };
	size_t start = PYTHON_BYTES_AT;

	cursor_skip(&header, PYTHON_TEXT_STATE_AT - PYTHON_HASH_AT);
	if (is_text) {
		uint8_t flags = cursor_u8(&header);

		part.width = flags >> PYTHON_TEXT_WIDTH_SHIFT & PYTHON_TEXT_WIDTH_MASK;
		start = flags & PYTHON_TEXT_ASCII ? layout->ascii_text : layout->other_text;
		/* An instance of a subclass has its characters elsewhere. */
		if (!(flags & PYTHON_TEXT_COMPACT))
			object.size = 0;
		object.size = MIN(object.size, LONGEST_PYTHON_TEXT);
	}
	part.bytes = cursor_from(object, start, false);
	if (part.bytes.overrun || !part.width)
		return part;

	uint64_t present = cursor_left(&part.bytes) / part.width;
	part.is_cut = length > present;
	part.bytes = cursor_split(&part.bytes, MIN(length, present) * part.width);
	return part;
}

static void add_character(struct buffer *out, uint32_t code)
{
	enum { ESCAPED_BYTES = 0xdc00 }; /* for those of a path that is not UTF-8 */
	static const uint8_t leads[] = { 0, 0xc0, 0xe0, 0xf0 };

	if (code >= ESCAPED_BYTES + 0x80 && code <= ESCAPED_BYTES + 0xff) {
		buffer_char(out, (char)(code - ESCAPED_BYTES));
		return;
	}

	unsigned more = (unsigned)(code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
	buffer_char(out, (char)(leads[more] | code >> 6 * more));
	while (more--)
		buffer_char(out, (char)(0x80 | (code >> 6 * more & 0x3f)));
}

/* `separator` would end the text early for a reader, as a NUL would. */
static void add_text(struct buffer *out, struct code_part part, uint32_t separator)
{
	enum { LAST_CHARACTER = 0x10ffff };
	struct cursor *in = &part.bytes;

	if (in->overrun)
		buffer_text(out, "[unknown]");
	while (cursor_left(in)) {
		uint32_t code = part.width == 4	  ? cursor_u32(in)
				: part.width == 2 ? cursor_u16(in)
						  : cursor_u8(in);

		add_character(out,
			      !code || code == separator || code > LAST_CHARACTER ? '?' : code);
	}
	if (part.is_cut)
		buffer_text(out, "...");
}

/* Six bits to a byte, the lowest first, and then a sign in the lowest bit. */
static int64_t read_line_step(struct cursor *in)
{
	enum { MORE = 64 };
	uint64_t value = 0;

	for (unsigned shift = 0, byte = MORE; byte & MORE && shift < 36; shift += 6) {
		byte = cursor_u8(in);
		value |= (uint64_t)(byte % MORE) << shift;
	}
	return value & 1 ? -(int64_t)(value >> 1) : (int64_t)(value >> 1);
}

/*
 * co_linetable. Only an entry's first byte has the top bit set; it gives the entry's form and the
 * number of instructions. Those that the compiler added have no line, and get the one before.
 */
static MUST_USE struct error *read_lines(struct python_function *function, struct cursor in)
{
	enum { STARTS_ENTRY = 128, SAME_LINE = 10, NO_COLUMNS = 13, NO_LOCATION = 15 };
	uint64_t instruction = 0;
	int64_t line = function->first_line;

	while (cursor_left(&in)) {
		unsigned byte = cursor_u8(&in), form = byte >> 3 & 15;

		if (!(byte & STARTS_ENTRY))
			continue;
		if (form >= SAME_LINE && form != NO_LOCATION)
			line += form < NO_COLUMNS ? form - SAME_LINE : read_line_step(&in);
		if (in.overrun)
			break;
		/* A module's first instruction is on line 0. */
		if (!instruction || vec_last(&function->runs).line != line)
			TRY_ALLOC(vec_push(
				&function->runs,
				(struct line_run){ instruction, line ?: function->first_line }));
		instruction += byte % 8 + 1;
	}
	TRY_ALLOC(vec_push(&function->runs, (struct line_run){ .first_instruction = instruction }));
	return NULL;
}

struct error *python_function_read(struct python_function *function, struct cursor description,
				   const struct python_image *image, struct buffer *name)
{
	struct cursor head = cursor_split(&description, sizeof(struct python_code));
	struct code_part parts[PYTHON_PARTS];

	cursor_skip(&head, offsetof(struct python_code, first_line));
	function->first_line = (int32_t)cursor_u64(&head);
	function->runs.count = 0;
	for (size_t i = 0; i < PYTHON_PARTS; i++) {
		uint64_t absent = cursor_u64(&head), size = cursor_u64(&head);
		struct cursor sent = cursor_split(&description, size);
		struct bytes object = cursor_rest(&sent);

		if (size)
			cursor_skip(&description, sizeof(uint64_t) - size % sizeof(uint64_t));
		else if (image->file)
			object = elf_file_loaded_at(image->file, absent - image->load_bias);
		parts[i] = part_in(object, image->layout, i != PYTHON_LINES);
	}
	buffer_text(name, PYTHON_FRAME_PREFIX);
	add_text(name, parts[PYTHON_NAME], ':');
	buffer_char(name, ':');
	add_text(name, parts[PYTHON_FILE], 0);
	TRY_ALLOC(!name->failed);
	return read_lines(function, parts[PYTHON_LINES].bytes);
}

int64_t python_function_line(const struct python_function *function, int32_t instruction)
{
	/* Up to 3.12, a frame that has yet to start is at the instruction before its first. */
	size_t before = count_up_to(function->runs.items, function->runs.count,
				    sizeof(struct line_run), (uint64_t)MAX(instruction, 0));

	return before ? function->runs.items[before - 1].line : 0;
}

void python_function_release(struct python_function *function)
{
	vec_release(&function->runs);
}
