#include "view/export/firefox_tables.h"

/* The keys: a stack is (caller + 1, frame), and a frame is (function, kind; line, inline depth). */
enum { FRAME_KEY_WORDS = 2, RESOURCE_IS_LIBRARY = 1 };

static uint32_t intern(struct firefox_tables *tables, struct keyset *set, const uint64_t *key,
		       size_t words)
{
	uint32_t number = keyset_add(set, key, words);

	tables->failed |= number == KEY_NONE;
	return number == KEY_NONE ? 0 : number;
}

static uint32_t intern_word(struct firefox_tables *tables, struct keyset *set, uint64_t word)
{
	return intern(tables, set, &word, 1);
}

static const struct stack_frame *example_of(const struct firefox_tables *tables, uint32_t function)
{
	return &tables->set->frames.items[tables->first_frame_of_function.items[function]];
}

/* A function has one file. A line in another is left out. */
static uint32_t frame_of(struct firefox_tables *tables, uint32_t number)
{
	const struct stack_frame *frame = &tables->set->frames.items[number];
	uint32_t function =
		intern_word(tables, &tables->functions, pack_pair(frame->name, frame->binary));

	if (function == tables->first_frame_of_function.count)
		tables->failed |= !vec_push(&tables->first_frame_of_function, number);
	if (tables->failed)
		return 0;

	uint32_t line = example_of(tables, function)->file == frame->file ? frame->line : 0;
	uint64_t key[FRAME_KEY_WORDS] = { pack_pair(function, frame->kind),
					  pack_pair(line, frame->inline_depth) };
	return intern(tables, &tables->frames, key, FRAME_KEY_WORDS);
}

uint32_t firefox_tables_stack(struct firefox_tables *tables, uint32_t row)
{
	uint32_t known = intern_word(tables, &tables->known_rows, row), stack = 0;

	if (known < tables->stack_of_row.count)
		return tables->stack_of_row.items[known];
	tables->path.frames.count = 0;
	tables->failed |=
		!stack_path_add(&tables->path, tables->set, tables->set->rows.items[row].stack);
	vec_for_each(frame, &tables->path.frames)
		stack = 1 + intern_word(tables, &tables->stacks,
					pack_pair(stack, frame_of(tables, *frame)));
	tables->failed |= !vec_push(&tables->stack_of_row, stack - 1);
	return stack - 1;
}

/* A column of a table, with `statement` writing the value of item `i`. */
#define COLUMN(name, count, statement)                 \
	do {                                           \
		json_array(json, name);                \
		for (uint32_t i = 0; i < (count); i++) \
			statement;                     \
		json_end_array(json);                  \
	} while (0)

static void add_numbers(struct json *json, const char *name, uint32_t count, int64_t value)
{
	COLUMN(name, count, json_signed(json, NULL, value));
}

static void add_nulls(struct json *json, const char *name, uint32_t count)
{
	COLUMN(name, count, json_null(json, NULL));
}

static uint32_t high(const struct keyset *set, size_t word)
{
	return (uint32_t)(set->keys[word] >> 32);
}

static uint32_t low(const struct keyset *set, size_t word)
{
	return (uint32_t)set->keys[word];
}

static void write_stacks(const struct firefox_tables *tables, struct json *json)
{
	const struct keyset *stacks = &tables->stacks;
	uint32_t count = stacks->count;

	json_object(json, "stackTable");
	json_unsigned(json, "length", count);
	COLUMN("prefix", count, json_optional(json, NULL, high(stacks, i) - 1, high(stacks, i)));
	COLUMN("frame", count, json_unsigned(json, NULL, low(stacks, i)));
	COLUMN("category", count,
	       json_unsigned(json, NULL,
			     low(&tables->frames, (size_t)low(stacks, i) * FRAME_KEY_WORDS)));
	add_numbers(json, "subcategory", count, 0);
	json_end_object(json);
}

static void write_frames(const struct firefox_tables *tables, struct json *json)
{
	const struct keyset *frames = &tables->frames;
	const size_t words = FRAME_KEY_WORDS;
	uint32_t count = frames->count;

	json_object(json, "frameTable");
	json_unsigned(json, "length", count);
	COLUMN("func", count, json_unsigned(json, NULL, high(frames, i * words)));
	COLUMN("category", count, json_unsigned(json, NULL, low(frames, i * words)));
	COLUMN("line", count,
	       json_optional(json, NULL, high(frames, i * words + 1), high(frames, i * words + 1)));
	COLUMN("inlineDepth", count, json_unsigned(json, NULL, low(frames, i * words + 1)));
	add_numbers(json, "address", count, -1);
	add_numbers(json, "subcategory", count, 0);
	add_numbers(json, "innerWindowID", count, 0);
	add_nulls(json, "nativeSymbol", count);
	add_nulls(json, "implementation", count);
	add_nulls(json, "column", count);
	json_end_object(json);
}

static uint32_t string_of(struct firefox_tables *tables, uint32_t text)
{
	return intern_word(tables, &tables->strings, text);
}

static int64_t resource_of(struct firefox_tables *tables, const struct stack_frame *frame)
{
	uint64_t key = pack_pair(frame->binary, frame->dso);

	return frame->binary ? (int64_t)intern_word(tables, &tables->resources, key) : -1;
}

static void write_functions(struct firefox_tables *tables, struct json *json)
{
	uint32_t count = (uint32_t)tables->first_frame_of_function.count;

	json_object(json, "funcTable");
	json_unsigned(json, "length", count);
	COLUMN("name", count,
	       json_unsigned(json, NULL, string_of(tables, example_of(tables, i)->name)));
	COLUMN("resource", count,
	       json_signed(json, NULL, resource_of(tables, example_of(tables, i))));
	COLUMN("fileName", count,
	       json_optional(json, NULL, string_of(tables, example_of(tables, i)->file),
			     example_of(tables, i)->file));
	COLUMN("isJS", count, json_bool(json, NULL, false));
	COLUMN("relevantForJS", count, json_bool(json, NULL, false));
	add_nulls(json, "lineNumber", count);
	add_nulls(json, "columnNumber", count);
	json_end_object(json);
}

static void write_resources(struct firefox_tables *tables, struct json *json)
{
	const struct keyset *resources = &tables->resources;
	uint32_t count = resources->count;

	json_object(json, "resourceTable");
	json_unsigned(json, "length", count);
	COLUMN("lib", count,
	       json_unsigned(json, NULL,
			     intern_word(tables, &tables->libraries, high(resources, i))));
	COLUMN("name", count, json_unsigned(json, NULL, string_of(tables, low(resources, i))));
	add_nulls(json, "host", count);
	add_numbers(json, "type", count, RESOURCE_IS_LIBRARY);
	json_end_object(json);
}

void firefox_tables_write(struct firefox_tables *tables, struct json *json)
{
	struct firefox_tables next = { .set = tables->set };

	json->out->failed |= tables->failed;
	if (tables->failed)
		return;
	write_stacks(tables, json);
	write_frames(tables, json);
	write_functions(tables, json);
	write_resources(tables, json);
	COLUMN("stringArray", tables->strings.count,
	       json_text(json, NULL, stack_text(tables->set, low(&tables->strings, i))));
	json->out->failed |= tables->failed;
	/* Emptying a table in place would cost each small thread as much as the largest. */
	next.libraries = tables->libraries;
	tables->libraries = (struct keyset){ 0 };
	firefox_tables_release(tables);
	*tables = next;
}

void firefox_tables_release(struct firefox_tables *tables)
{
	keyset_release(&tables->libraries);
	keyset_release(&tables->stacks);
	keyset_release(&tables->frames);
	keyset_release(&tables->functions);
	keyset_release(&tables->resources);
	keyset_release(&tables->strings);
	keyset_release(&tables->known_rows);
	vec_release(&tables->stack_of_row);
	vec_release(&tables->first_frame_of_function);
	stack_path_release(&tables->path);
}
