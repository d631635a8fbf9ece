#include "dwarf/debug_info.h"

#include "dwarf/code_ranges.h"
#include "dwarf/functions.h"
#include "dwarf/line_table.h"
#include "dwarf/split.h"
#include "object/elf/file.h"

/* What has been read of a unit that an address fell in. */
struct opened_unit {
	pthread_mutex_t lock; /* answering fills in more of it */
	struct line_table lines;
	struct dwarf_functions functions;
	bool has_functions;
};

struct unit_slot {
	struct once once;
	struct opened_unit *opened;
};

struct debug_info {
	struct debug_family family;
	struct debug_file *file;
	struct split_files splits;

	atomic_bool index_started;
	struct once indexed;
	struct unit_slot *slots; /* one for each of the file's units */
	struct address_map unit_at; /* see unit_rank */
};

struct error *debug_info_new(struct elf_file *file, const struct companion_finder *finder,
			     struct debug_info **out)
{
	AUTO(debug_info) *info = calloc(1, sizeof(*info));

	TRY_ALLOC(info);
	pthread_mutex_init(&info->family.lock, NULL);
	pthread_mutex_init(&info->splits.lock, NULL);
	if (finder)
		info->family.finder = *finder;
	info->file = debug_file_new(&info->family, file, false, false);
	TRY_ALLOC(info->file);
	*out = TAKE(info);
	return NULL;
}

static void close_unit(struct opened_unit *opened)
{
	if (!opened)
		return;
	line_table_release(&opened->lines);
	functions_release(&opened->functions);
	pthread_mutex_destroy(&opened->lock);
	free(opened);
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	for (size_t i = 0; info->slots && i < info->file->unit_count; i++)
		close_unit(info->slots[i].opened);
	free(info->slots);
	address_map_release(&info->unit_at);
	split_files_release(&info->splits);
	debug_file_free(info->file);
	free(info->family.missing_file);
	pthread_mutex_destroy(&info->family.lock);
	free(info);
}

/*
 * A unit's value in `unit_at`, where the highest wins: of several units that claim the same code,
 * the linker kept the first one's. Applied to a value, it gives the unit's number back.
 */
static uint32_t unit_rank(uint32_t number)
{
	return ADDRESS_UNMAPPED - 1 - number;
}

/* Strict DWARF 2 cannot say where a unit in several sections lies, but its line table does. */
static void map_by_lines(struct debug_info *info, const struct dwarf_unit *unit, uint32_t rank)
{
	SCOPED(line_table) lines = { 0 };

	line_table_read(&lines, unit);
	vec_for_each(range, &lines.bookmark_at.ranges)
		if (!address_map_add(&info->unit_at, range->start, range->end, rank))
			debug_no_memory(info->file);
}

static void index_units(struct debug_info *info)
{
	struct debug_file *file = info->file;

	/* Until it is linked, a file's offsets and addresses are blanks. */
	if (elf_file_facts(file->elf)->type == ET_REL)
		return;
	units_read(file);
	info->slots = calloc(file->unit_count + 1, sizeof(*info->slots));
	for (uint32_t i = 0; info->slots && i < MIN(file->unit_count, ADDRESS_UNMAPPED); i++) {
		const struct dwarf_unit *unit = &file->units[i];

		if (unit->tag != DW_TAG_COMPILE_UNIT && unit->tag != DW_TAG_SKELETON_UNIT)
			continue;
		if (unit->high_pc.kind != VALUE_ABSENT || unit->ranges.kind != VALUE_ABSENT)
			code_ranges_of_unit(unit, &info->unit_at, unit_rank(i));
		else if (unit->encoding.version < 4)
			map_by_lines(info, unit, unit_rank(i));
	}
	if (!info->slots || !address_map_finish(&info->unit_at))
		debug_no_memory(file);
}

static void await_index(struct debug_info *info, enum source_detail detail)
{
	/* Rather than wait for the first thread, the others inflate what is needed next. */
	if (atomic_exchange(&info->index_started, true)) {
		debug_file_section(info->file, SECTION_LINE);
		if (detail == SOURCE_CALLS)
			debug_file_section(info->file, SECTION_STR);
	}
	if (once_begin(&info->indexed)) {
		index_units(info);
		once_end(&info->indexed);
	}
}

static struct opened_unit *open_unit(struct debug_info *info, struct dwarf_unit *unit)
{
	struct opened_unit *opened = calloc(1, sizeof(*opened));

	if (!opened) {
		debug_no_memory(info->file);
		return NULL;
	}
	pthread_mutex_init(&opened->lock, NULL);
	line_table_read(&opened->lines, unit);
	return opened;
}

static struct dwarf_unit *unit_with_entries(struct debug_info *info, struct dwarf_unit *unit)
{
	struct dwarf_unit *split =
		unit->dwo_name.kind != VALUE_ABSENT ? split_unit(&info->splits, unit) : NULL;

	/* A skeleton may itself list the inlined calls. */
	return split ? split : unit;
}

static void read_functions(struct debug_info *info, struct dwarf_unit *unit,
			   struct opened_unit *opened)
{
	functions_read(&opened->functions, unit_with_entries(info, unit));
	opened->has_functions = true;
}

static size_t find_in_unit(struct opened_unit *unit, uint64_t address, enum source_detail detail,
			   struct source_frame out[MAX_SOURCE_FRAMES])
{
	const struct dwarf_scope *scopes[MAX_SOURCE_FRAMES];
	size_t count =
		detail == SOURCE_LINE ? 0 : functions_find(&unit->functions, address, scopes);
	struct line_state row;
	bool has_row = line_table_find(&unit->lines, address, &row);

	out[0] = (struct source_frame){ .function = count ? scopes[0]->name : NULL,
					.start_line = count ? scopes[0]->start_line : 0 };
	if (has_row) {
		out[0].file = line_table_path(&unit->lines, row.file);
		out[0].line = row.line;
	}
	for (size_t i = 1; i < count; i++) {
		const struct dwarf_scope *callee = scopes[i - 1];

		out[i] = (struct source_frame){ .function = scopes[i]->name,
						.start_line = scopes[i]->start_line };
		/* If the chain was cut, the last call kept was made in a scope that is left out. */
		if (i == count - 1 && callee->parent != 0)
			break;
		out[i].file = line_table_path(&unit->lines, callee->call_file);
		out[i].line = callee->call_line;
	}
	return count ? count : has_row;
}

size_t debug_info_find(struct debug_info *info, uint64_t address, enum source_detail detail,
		       struct source_frame out[MAX_SOURCE_FRAMES])
{
	if (UNLIKELY(!once_done(&info->indexed)))
		await_index(info, detail);

	uint32_t rank = address_map_find(&info->unit_at, address);
	if (rank == ADDRESS_UNMAPPED)
		return 0;

	struct dwarf_unit *unit = &info->file->units[unit_rank(rank)];
	struct unit_slot *slot = &info->slots[unit_rank(rank)];
	if (once_begin(&slot->once)) {
		slot->opened = open_unit(info, unit);
		once_end(&slot->once);
	}
	if (!slot->opened)
		return 0;
	pthread_mutex_lock(&slot->opened->lock);
	if (detail == SOURCE_CALLS && !slot->opened->has_functions)
		read_functions(info, unit, slot->opened);

	size_t count = find_in_unit(slot->opened, address, detail, out);
	pthread_mutex_unlock(&slot->opened->lock);
	return count;
}

void debug_info_visit_inlined(struct debug_info *info, struct start_visitor visitor)
{
	await_index(info, SOURCE_CALLS);
	for (size_t i = 0; info->slots && i < info->file->unit_count; i++)
		functions_visit_inlined(unit_with_entries(info, &info->file->units[i]), visitor);
}

struct line_search {
	struct debug_info *info;
	struct dwarf_unit *unit;
	struct opened_unit *opened;
	struct start_visitor visitor;
};

static void visit_statement(void *context, const struct line_state *row)
{
	struct line_search *search = context;
	struct opened_unit *opened = search->opened;
	const struct dwarf_scope *scopes[MAX_SOURCE_FRAMES];
	struct source_start start = { .name = line_table_path(&opened->lines, row->file),
				      .address = row->address };

	if (!opened->has_functions)
		read_functions(search->info, search->unit, opened);

	size_t count = functions_find(&opened->functions, row->address, scopes);
	start.copy = count ? scopes[0] : NULL;
	/* The line may begin with a call that was inlined. */
	for (size_t i = 0; i + 1 < count; i++)
		if (scopes[i]->call_line == row->line && scopes[i]->call_file == row->file)
			start.copy = scopes[i + 1];
	if (start.name)
		search->visitor.visit(search->visitor.context, &start);
}

void debug_info_visit_line(struct debug_info *info, uint32_t line, struct start_visitor visitor)
{
	await_index(info, SOURCE_CALLS);
	for (size_t i = 0; info->slots && i < info->file->unit_count; i++) {
		struct unit_slot *slot = &info->slots[i];
		struct line_search search = { .info = info,
					      .unit = &info->file->units[i],
					      .visitor = visitor };

		if (search.unit->tag != DW_TAG_COMPILE_UNIT &&
		    search.unit->tag != DW_TAG_SKELETON_UNIT)
			continue;
		if (once_begin(&slot->once)) {
			slot->opened = open_unit(info, search.unit);
			once_end(&slot->once);
		}
		search.opened = slot->opened;
		if (search.opened)
			line_table_visit(&search.opened->lines, line, visit_statement, &search);
	}
}

struct debug_gaps debug_info_gaps(const struct debug_info *info)
{
	return (struct debug_gaps){ .damaged = info->family.damaged,
				    .no_memory = info->family.no_memory,
				    .missing_file = info->family.missing_file };
}
