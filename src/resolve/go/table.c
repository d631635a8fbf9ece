#include "resolve/go/table.h"

#include "dwarf/numbers.h"

#define MAGIC_1_18 0xfffffff0
#define MAGIC_1_20 0xfffffff1
#define NO_TREE UINT32_MAX

/* The index has an entry for each function, and one for the end: a start and a record's offset. */
enum { INDEX_ENTRY_BYTES = 8 };
enum { FLAG_OUTERMOST = 1, FLAG_WRITES_SP = 2 };
/* Places in the two lists that follow a function's record. */
enum { CALL_RUNS_AT = 2, CALL_TREE_AT = 3 };

/* Texts are then sure to end inside their part. */
static struct bytes up_to_last_nul(struct bytes part)
{
	const uint8_t *nul = memrchr(part.data, 0, part.size);

	return (struct bytes){ part.data, nul ? (size_t)(nul + 1 - part.data) : 0 };
}

bool go_table_read(struct go_table *table, struct cursor in, uint64_t text)
{
	struct bytes whole = cursor_rest(&in);
	uint32_t magic = cursor_u32(&in);
	uint16_t padding = cursor_u16(&in);
	struct bytes *const parts[] = { &table->names, &table->units, &table->paths, &table->runs,
					&table->functions };

	*table = (struct go_table){ .text = text,
				    .instruction_size = cursor_u8(&in),
				    .swapped = in.swapped,
				    .since_1_20 = magic == MAGIC_1_20 };

	uint8_t word_size = cursor_u8(&in);
	uint64_t count = read_unsigned(&in, word_size);
	if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || padding || !table->instruction_size)
		return false;
	cursor_skip(&in, 2 * (uint64_t)word_size);

	/* Each part ends where the next begins. */
	uint64_t start = read_unsigned(&in, word_size);
	for (size_t i = 0; i < COUNT_OF(parts); i++) {
		uint64_t end = i + 1 < COUNT_OF(parts) ? read_unsigned(&in, word_size) : whole.size;

		if (in.overrun || start > end || end > whole.size)
			return false;
		*parts[i] = (struct bytes){ whole.data + start, end - start };
		start = end;
	}
	if (count >= MIN(table->functions.size / INDEX_ENTRY_BYTES, UINT32_MAX))
		return false;
	table->names = up_to_last_nul(table->names);
	table->paths = up_to_last_nul(table->paths);
	table->count = (uint32_t)count;
	return true;
}

static const char *text_at(struct bytes part, uint32_t offset)
{
	return offset < part.size ? (const char *)part.data + offset : NULL;
}

static struct cursor index_entry(const struct go_table *table, uint32_t number)
{
	return cursor_from(table->functions, (uint64_t)number * INDEX_ENTRY_BYTES, table->swapped);
}

static uint32_t offset_of_function(const struct go_table *table, uint32_t number)
{
	struct cursor in = index_entry(table, number);

	return cursor_u32(&in);
}

uint64_t go_table_code_end(const struct go_table *table)
{
	return table->text + offset_of_function(table, table->count);
}

static uint32_t item_or(struct cursor list, uint64_t index, uint32_t fallback)
{
	cursor_skip(&list, index * sizeof(uint32_t));

	uint32_t item = cursor_u32(&list);
	return list.overrun ? fallback : item;
}

static bool read_function(const struct go_table *table, uint32_t number, struct go_function *out)
{
	struct cursor entry = index_entry(table, number);
	uint32_t start = cursor_u32(&entry);
	struct cursor in = cursor_from(table->functions, cursor_u32(&entry), table->swapped);
	bool agrees = cursor_u32(&in) == start;

	out->start = table->text + start;
	out->end = table->text + cursor_u32(&entry);
	out->name = text_at(table->names, cursor_u32(&in));
	cursor_skip(&in, 8); /* the size of the arguments, and where deferred calls return */
	out->sp_runs = cursor_u32(&in);
	out->file_runs = cursor_u32(&in);
	out->line_runs = cursor_u32(&in);

	uint32_t run_count = cursor_u32(&in);
	out->unit = cursor_u32(&in);
	cursor_skip(&in, table->since_1_20 ? 5 : 1); /* the first line, and a kind */

	uint8_t flags = cursor_u8(&in);
	out->is_outermost = flags & FLAG_OUTERMOST;
	out->writes_sp = flags & FLAG_WRITES_SP;
	cursor_skip(&in, 1);

	uint8_t data_count = cursor_u8(&in);
	out->call_runs = item_or(cursor_split_array(&in, run_count, 4), CALL_RUNS_AT, 0);
	out->call_tree = item_or(cursor_split_array(&in, data_count, 4), CALL_TREE_AT, NO_TREE);
	return agrees && !in.overrun && out->name;
}

bool go_function_at(const struct go_table *table, uint64_t address, struct go_function *out)
{
	uint32_t low = 0, high = table->count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (offset_of_function(table, middle) <= address - table->text)
			low = middle + 1;
		else
			high = middle;
	}
	return low && read_function(table, low - 1, out) && address >= out->start &&
	       address < out->end;
}

/*
 * A value that varies along a function is a series of runs: each is a change of the value, in
 * zigzag form, and a length of code. Returns the value at `address`, or -1.
 */
static int32_t value_at(const struct go_table *table, const struct go_function *function,
			uint32_t runs, uint64_t address)
{
	struct cursor in = cursor_from(table->runs, runs, table->swapped);
	uint64_t covered = 0;
	uint32_t value = UINT32_MAX;

	while (runs) {
		uint32_t change = (uint32_t)read_uleb(&in), length = (uint32_t)read_uleb(&in);

		if (in.overrun || (!change && (covered || !length)))
			break;
		value += change >> 1 ^ -(change & 1);
		covered += (uint64_t)length * table->instruction_size;
		if (address - function->start < covered)
			return (int32_t)value;
	}
	return -1;
}

int32_t go_frame_size(const struct go_table *table, const struct go_function *function,
		      uint64_t address)
{
	return value_at(table, function, function->sp_runs, address);
}

struct inlined_call {
	const char *name;
	uint64_t site; /* an instruction that has the line of the call */
};

static bool read_call(const struct go_table *table, const struct go_function *function,
		      uint32_t number, struct inlined_call *out)
{
	struct cursor in = cursor_from(table->data, function->call_tree, table->swapped);

	cursor_skip(&in,
		    table->since_1_20 ? number * UINT64_C(16) + 4 : number * UINT64_C(20) + 12);
	out->name = text_at(table->names, cursor_u32(&in));
	out->site = function->start + cursor_u32(&in);
	return !in.overrun && out->name && out->site < function->end;
}

/* A tree's first call is made by the function itself, and its name is a whole one. */
static bool has_sound_tree(const struct go_table *table, const struct go_function *function)
{
	struct inlined_call call;

	return read_call(table, function, 0, &call) &&
	       call.name > (const char *)table->names.data && !call.name[-1] &&
	       value_at(table, function, function->call_runs, call.site) < 0;
}

bool go_table_offer_data(struct go_table *table, struct bytes data)
{
	enum { TREES_CHECKED = 32 };
	struct go_function function;

	table->data = data;
	for (uint32_t i = 0, checked = 0; i < table->count && checked < TREES_CHECKED; i++) {
		if (!read_function(table, i, &function) || function.call_tree == NO_TREE)
			continue;
		checked++;
		if (!has_sound_tree(table, &function)) {
			table->data = (struct bytes){ 0 };
			return false;
		}
	}
	return true;
}

static struct source_frame line_at(const struct go_table *table, const struct go_function *function,
				   uint64_t address)
{
	struct cursor units = cursor_from(table->units, 0, table->swapped);
	int32_t file = value_at(table, function, function->file_runs, address);
	int32_t line = value_at(table, function, function->line_runs, address);

	if (file < 0 || line < 0)
		return (struct source_frame){ 0 };

	uint32_t path = item_or(units, (uint64_t)function->unit + (uint32_t)file, UINT32_MAX);
	return (struct source_frame){ .file = text_at(table->paths, path), .line = (uint32_t)line };
}

size_t go_source_at(const struct go_table *table, uint64_t address, enum source_detail detail,
		    struct source_frame out[MAX_SOURCE_FRAMES])
{
	struct go_function function;
	struct inlined_call call;
	size_t count = 0;

	if (!go_function_at(table, address, &function))
		return 0;
	out[0] = line_at(table, &function, address);
	if (!out[0].file)
		return 0;
	if (detail == SOURCE_LINE)
		return 1;
	while (count + 1 < MAX_SOURCE_FRAMES) {
		int32_t number = value_at(table, &function, function.call_runs, address);

		if (number < 0)
			break;
		/* The line is the inlined function's, and must not pass for its caller's. */
		if (!read_call(table, &function, (uint32_t)number, &call))
			return 0;
		address = call.site;
		out[count++].function = call.name;
		out[count] = line_at(table, &function, address);
	}
	out[count].function = function.name;
	return count + 1;
}
