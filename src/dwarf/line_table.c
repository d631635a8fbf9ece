#include "dwarf/line_table.h"

#include "dwarf/code_ranges.h"

/* The rows that belong to a bookmark end within this many bytes of it. */
enum { BOOKMARK_SPAN = 192 };

enum line_event { LINE_ROW, LINE_SEQUENCE_END, LINE_PROGRAM_END };

static void skip_operands(const struct line_table *table, struct cursor *in, uint8_t opcode)
{
	struct cursor counts = table->operand_counts;

	cursor_skip(&counts, opcode - 1U);
	for (uint8_t left = cursor_u8(&counts); left; left--)
		read_uleb(in);
}

/* Whether the instruction ends a sequence. */
static inline bool run_extended(struct cursor *in, struct line_state *state)
{
	struct cursor operands = cursor_split(in, read_uleb(in));
	uint8_t opcode = cursor_u8(&operands);

	if (opcode == DW_LNE_SET_ADDRESS)
		state->address = read_unsigned(&operands, cursor_left(&operands));
	return opcode == DW_LNE_END_SEQUENCE;
}

static ALWAYS_INLINE enum line_event run_to_row(const struct line_table *table, struct cursor *in,
						struct line_state *state, bool *is_statement)
{
	while (cursor_left(in)) {
		uint8_t opcode = cursor_u8(in);

		if (opcode >= table->opcode_base) {
			uint8_t special = opcode - table->opcode_base;

			state->address +=
				(uint64_t)(special / table->line_range) * table->min_length;
			state->line += (uint32_t)(table->line_base + special % table->line_range);
			return LINE_ROW;
		}
		switch (opcode) {
		case DW_LNS_EXTENDED:
			if (run_extended(in, state))
				return LINE_SEQUENCE_END;
			break;
		case DW_LNS_COPY:
			return LINE_ROW;
		case DW_LNS_ADVANCE_PC:
			state->address += read_uleb(in) * table->min_length;
			break;
		case DW_LNS_ADVANCE_LINE:
			state->line += (uint32_t)read_sleb(in);
			break;
		case DW_LNS_SET_FILE:
			state->file = (uint32_t)read_uleb(in);
			break;
		case DW_LNS_SET_COLUMN:
			read_uleb(in);
			break;
		case DW_LNS_NEGATE_STMT:
			*is_statement = !*is_statement;
			break;
		case DW_LNS_SET_BASIC_BLOCK:
			break;
		case DW_LNS_CONST_ADD_PC:
			state->address +=
				(uint64_t)((255 - table->opcode_base) / table->line_range) *
				table->min_length;
			break;
		case DW_LNS_FIXED_ADVANCE_PC:
			state->address += cursor_u16(in);
			break;
		default:
			skip_operands(table, in, opcode);
		}
	}
	return LINE_PROGRAM_END;
}

static ALWAYS_INLINE enum line_event next_row(const struct line_table *table, struct cursor *in,
					      struct line_state *state)
{
	bool is_statement = true;

	return run_to_row(table, in, state, &is_statement);
}

/* Leaves bookmarks along one sequence. False without memory. */
static bool mark_sequence(struct line_table *table, struct cursor *program)
{
	struct cursor in = *program;
	struct line_state state = { .file = 1, .line = 1 };
	enum line_event event = next_row(table, &in, &state);
	bool discarded = is_discarded(state.address, table->unit->encoding.address_size);

	while (event == LINE_ROW) {
		struct line_bookmark bookmark = { state, (uint32_t)(in.at - table->program.at) };
		const uint8_t *start = in.at;

		do
			event = next_row(table, &in, &state);
		while (event == LINE_ROW && in.at - start <= BOOKMARK_SPAN);
		if (discarded || event == LINE_PROGRAM_END)
			continue;
		/* Of two sequences for the same code, the first counts. */
		if (!address_map_add(&table->bookmark_at, bookmark.row.address, state.address,
				     ADDRESS_UNMAPPED - 1 - (uint32_t)table->bookmarks.count) ||
		    !vec_push(&table->bookmarks, bookmark))
			return false;
	}
	*program = in;
	return true;
}

void line_table_read(struct line_table *table, const struct dwarf_unit *unit)
{
	table->unit = unit;
	if (!unit->has_lines || !line_header_read(table))
		return;

	struct cursor in = table->program;
	bool marked = true;
	while (marked && cursor_left(&in))
		marked = mark_sequence(table, &in);
	if (in.overrun)
		debug_damaged(unit->file);
	if (!marked || !address_map_finish(&table->bookmark_at)) {
		address_map_release(&table->bookmark_at);
		debug_no_memory(unit->file);
	}
}

void line_table_release(struct line_table *table)
{
	vec_release(&table->directories);
	vec_release(&table->files);
	vec_release(&table->bookmarks);
	address_map_release(&table->bookmark_at);
	arena_release(&table->paths);
}

bool line_table_find(const struct line_table *table, uint64_t address, struct line_state *out)
{
	uint32_t rank = address_map_find(&table->bookmark_at, address);

	if (rank == ADDRESS_UNMAPPED)
		return false;

	const struct line_bookmark *bookmark = &table->bookmarks.items[ADDRESS_UNMAPPED - 1 - rank];
	struct line_state state = bookmark->row;
	struct cursor rest = table->program;
	cursor_skip(&rest, bookmark->offset);

	struct cursor in = cursor_split(&rest, MIN(cursor_left(&rest), BOOKMARK_SPAN));
	do
		*out = state;
	while (next_row(table, &in, &state) == LINE_ROW && state.address <= address);
	return true;
}

void line_table_visit(const struct line_table *table, uint32_t line,
		      void (*visit)(void *context, const struct line_state *row), void *context)
{
	for (struct cursor in = table->program; table->bookmarks.count && cursor_left(&in);) {
		struct line_state state = { .file = 1, .line = 1 };
		bool is_statement = true; /* every compiler's default */
		enum line_event event = run_to_row(table, &in, &state, &is_statement);
		bool discarded = is_discarded(state.address, table->unit->encoding.address_size);

		for (; event == LINE_ROW; event = run_to_row(table, &in, &state, &is_statement))
			if (!discarded && is_statement && state.line == line)
				visit(context, &state);
	}
}
