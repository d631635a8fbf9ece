#include "resolve/python/dso.h"

#include "abi/python_frames.h"
#include "base/text.h"

struct python_dso {
	struct textset names;
	VEC(uint32_t) start_lines; /* by the number of a name; 0 if its bearers differ in that */
};

static bool recognize(const struct mmap_record *record, enum arch arch __attribute__((unused)),
		      struct dso_key *key, struct mapping *mapping __attribute__((unused)))
{
	if (record->start < PYTHON_FRAMES_START || record->length != PYTHON_FUNCTION_SIZE ||
	    !text_starts(record->path, PYTHON_FRAME_PREFIX))
		return false;
	*key = (struct dso_key){ .kind = DSO_PYTHON, .path = "[python]" };
	return true;
}

struct error *python_dso_place(const struct mmap_record *record, struct mapping *mapping)
{
	struct python_dso *python = mapping->dso->state;
	uint32_t start_line = record->inode < PYTHON_LINE_LIMIT ? (uint32_t)record->inode : 0;

	TRY_ALLOC(vec_reserve(&python->start_lines, 1));

	uint32_t number = textset_add(&python->names, record->path, strlen(record->path));
	TRY_ALLOC(number != KEY_NONE);
	if (number == python->start_lines.count)
		python->start_lines.items[python->start_lines.count++] = start_line;
	else if (python->start_lines.items[number] != start_line)
		python->start_lines.items[number] = 0;
	mapping->bias = record->start - (uint64_t)number * PYTHON_FUNCTION_SIZE;
	return NULL;
}

static bool find_symbol(struct dso *dso, uint64_t offset, struct symbol *out)
{
	const struct python_dso *python = dso->state;
	uint64_t number = offset / PYTHON_FUNCTION_SIZE;

	if (number >= python->start_lines.count)
		return false;
	*out = (struct symbol){ .name = textset_text(&python->names, (uint32_t)number),
				.start = number * PYTHON_FUNCTION_SIZE,
				.size = PYTHON_FUNCTION_SIZE };
	return true;
}

static size_t find_source(struct dso *dso, uint64_t offset,
			  enum source_detail detail __attribute__((unused)),
			  struct source_frame *out)
{
	const struct python_dso *python = dso->state;
	struct symbol symbol;

	if (!find_symbol(dso, offset, &symbol))
		return 0;

	const char *colon = strchr(symbol.name + strlen(PYTHON_FRAME_PREFIX), ':');
	*out = (struct source_frame){
		.function = symbol.name,
		.file = colon ? colon + 1 : NULL,
		.line = python_line_at(offset),
		.start_line = python->start_lines.items[offset / PYTHON_FUNCTION_SIZE],
	};
	return 1;
}

static void release(struct dso *dso)
{
	struct python_dso *python = dso->state;

	textset_release(&python->names);
	vec_release(&python->start_lines);
}

const struct dso_ops python_dso_ops = {
	.state_size = sizeof(struct python_dso),
	.recognize = recognize,
	.release = release,
	.symbol = find_symbol,
	.source = find_source,
	.why_no_code = "It is a Python function, which has no machine code.\n"
		       "For its lines, use \"tacho report --hide-interpreter -s sym,srcline\".",
};
