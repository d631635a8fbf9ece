#include "view/c2c/columns.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/format/wrap.h"

enum { COUNT_WIDTH = 7, ADDRESS_WIDTH = 18, SYMBOL_WIDTH = 30 };

static const struct table_unit whole_cycles = { .json_decimals = 1 };

static const struct c2c_layout *layout_of(const struct table_cell *cell)
{
	return cell->context;
}

/* A line and a row both begin with their figures. */
static const struct line_figures *figures_of(const struct table_cell *cell)
{
	return cell->row;
}

static const struct line_row *row_of(const struct table_cell *cell)
{
	return cell->row;
}

static struct table_value get_count(const struct table_cell *cell)
{
	return TABLE_VALUE(UNSIGNED,
			   .count = coherence_sum(&figures_of(cell)->counts, cell->argument));
}

static struct table_value share_in(const struct table_cell *cell,
				   const struct coherence_counts *whole)
{
	return TABLE_VALUE(REAL, .real = percent_of(get_count(cell).count,
						    coherence_sum(whole, cell->argument)));
}

static struct table_value get_share_of_all(const struct table_cell *cell)
{
	return share_in(cell, &layout_of(cell)->lines->all);
}

/* Programs get the count, from which they can have any share. */
static struct table_value get_share_of_line(const struct table_cell *cell)
{
	return layout_of(cell)->table.json ? get_count(cell)
					   : share_in(cell, &layout_of(cell)->line->figures.counts);
}

static struct table_value get_cycles(const struct table_cell *cell)
{
	const struct line_figures *figures = figures_of(cell);
	uint64_t loads = figures->loads[cell->argument];

	return TABLE_VALUE(REAL,
			   .real = loads ? (double)figures->cycles[cell->argument] / (double)loads
					 : NAN);
}

static struct table_value get_verdict(const struct table_cell *cell)
{
	return TABLE_VALUE(TEXT, .text = sharing_verdict(figures_of(cell)));
}

static struct table_value get_nothing(const struct table_cell *cell)
{
	(void)cell;
	return TABLE_VALUE(TEXT, .text = "");
}

static const struct cell *cell_at(const struct table_cell *cell)
{
	return *(const struct cell *const *)((const char *)cell->row + cell->argument);
}

static struct table_value get_cell(const struct table_cell *cell)
{
	return TABLE_VALUE(TEXT, .text = cell_at(cell)->text);
}

static void spell_symbol(const struct table_cell *cell, struct buffer *out)
{
	size_t end = out->size + SYMBOL_WIDTH;

	add_cell_text(out, cell_at(cell));
	if (layout_of(cell)->style->full_symbols || out->size <= end)
		return;
	for (out->size = end - strlen("..."); (out->data[out->size] & 0xc0) == 0x80;)
		out->size--; /* to the start of a character */
	buffer_text(out, "...");
}

static void spell_hex(const struct table_cell *cell, struct buffer *out)
{
	buffer_printf(out, "0x%" PRIx64, cell->value.count);
}

static void spell_thread(const struct table_cell *cell, struct buffer *out)
{
	buffer_printf(out, "%7d:", row_of(cell)->task.tid);
	buffer_printable_text(out, row_of(cell)->comm);
}

static void add_node_share(uint64_t part, uint64_t whole, struct buffer *out)
{
	if (whole)
		buffer_printf(out, " %5.1f%%", percent_of(part, whole));
	else
		buffer_text(out, "    n/a");
}

static void spell_nodes(const struct table_cell *cell, struct buffer *out)
{
	const struct line_row *row = row_of(cell);
	enum node_detail detail = layout_of(cell)->style->nodes;

	vec_for_each(use, &row->nodes) {
		buffer_text(out, use == row->nodes.items ? "" : " ");
		if (use->node == NO_NODE)
			buffer_text(out, "N/A");
		else
			buffer_signed(out, use->node, 0);
		if (detail == NODES_NUMBERS)
			continue;
		buffer_char(out, '{');
		if (detail == NODES_CPUS) {
			cpus_spell(&use->cpus, out);
		} else {
			buffer_decimal(out, use->cpus.numbers.count, 2, ' ');
			add_node_share(use->contended, row->contended, out);
			add_node_share(use->stores, row->figures.counts.of[COHERENCE_STORES], out);
		}
		buffer_char(out, '}');
	}
}

/* "stats.hits", "(struct queue).head", or for want of a type "stats+0x8". */
static void spell_data(const struct table_cell *cell, struct buffer *out)
{
	const struct data_place *data = &row_of(cell)->data;

	if (!data->variable && !data->type)
		return;
	format_printable(out, data->variable ? "%s" : "(%s)", data->variable ?: data->type);
	if (data->member)
		buffer_printable_text(out, data->member);
	else
		buffer_printf(out, "+0x%" PRIx64, data->offset);
}

struct titled_column {
	const char *above;
	struct table_column column;
};

static void take_columns(struct c2c_layout *layout, const struct titled_column *list, size_t count)
{
	struct table *table = &layout->table;

	*table = (struct table){ .out = table->out,
				 .json = table->json,
				 .columns = layout->columns,
				 .context = layout,
				 .title_margin = "# ",
				 .margin = "  ",
				 .gap = "  ",
				 .underlined = true };
	for (const struct titled_column *each = list; each < list + count; each++) {
		if (each->column.hidden || !(table->json ? each->column.name : each->column.title))
			continue;
		assert(table->column_count < C2C_MOST_COLUMNS);
		layout->above[table->column_count] = each->above;
		layout->columns[table->column_count] = each->column;
		layout->columns[table->column_count++].fits = true;
	}
}

#define COUNT(name, title, counters) \
	name, title, COUNT_WIDTH, .get = get_count, .argument = (counters)
#define SHARE(name, title, counters)                                                \
	name, title, COUNT_WIDTH, .get = get_share_of_line, .argument = (counters), \
				  .unit = &table_percent
#define CYCLES(name, title, kind) \
	name, title, 8, .get = get_cycles, .argument = (kind), .unit = &whole_cycles, .missing = "0"
#define FIGURE(member) TABLE_FIELD(struct line_figures, member)
#define LINE(member) TABLE_FIELD(struct shared_line, member)
#define ROW(member) TABLE_FIELD(struct line_row, member)
#define CELL(member) .left = true, .get = get_cell, .argument = offsetof(struct line_row, member)
#define MEMORY(above)                                                                  \
	{ above, { "memory_nodes", "Node", FIGURE(memory_nodes), .missing = "N/A" } }, \
	{                                                                              \
		above,                                                                 \
		{                                                                      \
			"physical_lines", "PA cnt", FIGURE(physical_lines)             \
		}                                                                      \
	}
#define VERDICT                                                                \
	{ NULL, { "false_sharing", FIGURE(sharing[SHARING_FALSE]) } },         \
		{ NULL, { "true_sharing", FIGURE(sharing[SHARING_TRUE]) } },   \
	{                                                                      \
		NULL,                                                          \
		{                                                              \
			"sharing", "Sharing", .left = true, .get = get_verdict \
		}                                                              \
	}

void c2c_layout_of_lines(struct c2c_layout *layout)
{
	const struct sharing_query *query = layout->lines->query;
	bool peer = query->contended == COUNTED_PEER;
	const char *line = query->line_size > 64 ? "Double-Cacheline" : "Cacheline";
	const char *order = peer				       ? "Peer"
			    : query->contended == COUNTED(LOCAL_HITM)  ? "Lcl"
			    : query->contended == COUNTED(REMOTE_HITM) ? "Rmt"
								       : "Tot";
	const struct titled_column list[] = {
		{ NULL, { "index", "Index", LINE(index) } },
		{ line, { NULL, "Address", ADDRESS_WIDTH, LINE(address), .spell = spell_hex } },
		MEMORY(line),
		{ order,
		  { "percent", peer ? "Snoop" : "Hitm", COUNT_WIDTH, .get = get_share_of_all,
		    .argument = query->contended, .unit = &table_percent } },
		{ "Load Hitm", { COUNT(NULL, "Total", COUNTED_HITM), .hidden = peer } },
		{ "Load Hitm", { COUNT(NULL, "LclHitm", COUNTED(LOCAL_HITM)), .hidden = peer } },
		{ "Load Hitm", { COUNT(NULL, "RmtHitm", COUNTED(REMOTE_HITM)), .hidden = peer } },
		{ "Load Peer", { COUNT(NULL, peer ? "Total" : NULL, COUNTED_PEER) } },
		{ "Load Peer",
		  { COUNT("local_peer", peer ? "Local" : NULL, COUNTED(LOCAL_PEER)) } },
		{ "Load Peer",
		  { COUNT("remote_peer", peer ? "Remote" : NULL, COUNTED(REMOTE_PEER)) } },
		{ "Total", { COUNT("records", "records", COUNTED(RECORDS)) } },
		{ "Total ", { COUNT("loads", "Loads", COUNTED(LOADS)) } },
		{ "Total", { COUNT("stores", "Stores", COUNTED(STORES)) } },
		{ "Stores", { COUNT("store_l1_hits", "L1Hit", COUNTED(STORE_L1_HIT)) } },
		{ "Stores", { COUNT("store_l1_misses", "L1Miss", COUNTED(STORE_L1_MISS)) } },
		{ "Stores", { COUNT("stores_no_level", "N/A", COUNTED(STORE_NO_LEVEL)) } },
		{ "Core Load Hit", { COUNT("fill_buffer_hits", "FB", COUNTED(FILL_BUFFER)) } },
		{ "Core Load Hit", { COUNT("l1_hits", "L1", COUNTED(L1)) } },
		{ "Core Load Hit", { COUNT("l2_hits", "L2", COUNTED(L2)) } },
		{ "LLC Load Hit",
		  { "clean_llc_hits", "LclHit", COUNT_WIDTH + 1, .get = get_count,
		    .argument = COUNTED(LLC) } },
		{ "LLC Load Hit", { COUNT("local_hitm", "LclHitm", COUNTED(LOCAL_HITM)) } },
		{ "RMT Load Hit",
		  { "remote_hits", "RmtHit", COUNT_WIDTH + 1, .get = get_count,
		    .argument = COUNTED(REMOTE_HIT) } },
		{ "RMT Load Hit", { COUNT("remote_hitm", "RmtHitm", COUNTED(REMOTE_HITM)) } },
		{ "Load Dram",
		  { "local_dram", "Lcl", COUNT_WIDTH + 1, .get = get_count,
		    .argument = COUNTED(LOCAL_DRAM) } },
		{ "Load Dram",
		  { "remote_dram", "Rmt", COUNT_WIDTH + 1, .get = get_count,
		    .argument = COUNTED(REMOTE_DRAM) } },
		VERDICT,
		{ NULL, { "data", "Data", .left = true, LINE(variables) } },
	};

	take_columns(layout, list, COUNT_OF(list));
}

static bool spans_processes(const struct shared_lines *lines)
{
	vec_for_each(line, &lines->shown)
		if (line->between_processes)
			return true;
	return false;
}

void c2c_layout_of_rows(struct c2c_layout *layout)
{
	const struct access_query *query = &layout->lines->query->accesses;
	bool peer = layout->lines->query->contended == COUNTED_PEER, json = layout->table.json;
	bool has_pid = query->coalesce & COALESCE_PID || spans_processes(layout->lines);
	bool has_tid = query->coalesce & COALESCE_TID, has_code = query->coalesce & COALESCE_IADDR;
	const char *const node_titles[] = { "Node",
					    peer ? "Node{cpus %peers %stores}"
						 : "Node{cpus %hitms %stores}",
					    "Node{cpu list}" };
	const struct titled_column list[] = {
		{ NULL, { NULL, "Num", 5, .absent = true } },
		{ "HITM", { SHARE("remote_hitm", peer ? NULL : "RmtHitm", COUNTED(REMOTE_HITM)) } },
		{ "HITM", { SHARE("local_hitm", peer ? NULL : "LclHitm", COUNTED(LOCAL_HITM)) } },
		{ "Peer Snoop",
		  { SHARE("remote_peer", peer ? "Rmt" : NULL, COUNTED(REMOTE_PEER)) } },
		{ "Peer Snoop", { SHARE("local_peer", peer ? "Lcl" : NULL, COUNTED(LOCAL_PEER)) } },
		{ "Store Refs", { SHARE("store_l1_hits", "L1 Hit", COUNTED(STORE_L1_HIT)) } },
		{ "Store Refs", { SHARE("store_l1_misses", "L1 Miss", COUNTED(STORE_L1_MISS)) } },
		{ "Store Refs", { SHARE("stores_no_level", "N/A", COUNTED(STORE_NO_LEVEL)) } },
		{ NULL, { COUNT("loads", NULL, COUNTED(LOADS)) } },
		{ NULL, { COUNT("stores", NULL, COUNTED(STORES)) } },
		{ "Data address",
		  { "offset", "Offset", ADDRESS_WIDTH, ROW(offset), .spell = spell_hex } },
		MEMORY("Data address"),
		{ NULL, { "pid", "Pid", COUNT_WIDTH, ROW(task.pid), .hidden = !has_pid } },
		{ NULL,
		  { "tid", "    Tid", .left = true, ROW(task.tid), .spell = spell_thread,
		    .hidden = !has_tid } },
		{ NULL, { "comm", ROW(comm), .hidden = !has_tid } },
		{ NULL,
		  { NULL, "Code address", ADDRESS_WIDTH, ROW(ip), .spell = spell_hex,
		    .hidden = !has_code } },
		{ "cycles",
		  { CYCLES("remote_cycles", peer ? "rmt peer" : "rmt hitm", LOAD_REMOTE) } },
		{ "cycles",
		  { CYCLES("local_cycles", peer ? "lcl peer" : "lcl hitm", LOAD_LOCAL) } },
		{ "cycles", { CYCLES("other_cycles", "load", LOAD_UNCONTENDED) } },
		{ "Total", { COUNT("records", "records", COUNTED(RECORDS)) } },
		{ "cpu", { "cpu_count", "cnt", 8, ROW(cpu_count) } },
		{ NULL,
		  { "symbol", "Symbol", CELL(symbol), .spell = spell_symbol,
		    .hidden = !has_code } },
		{ "Shared",
		  { "dso", "Object", CELL(dso),
		    .hidden = !has_code && !(query->coalesce & COALESCE_DSO) } },
		{ NULL,
		  { "srcline", "Source:Line", CELL(source),
		    .hidden = !has_code || query->no_source } },
		{ NULL,
		  { NULL, node_titles[layout->style->nodes], .left = true, .get = get_nothing,
		    .spell = spell_nodes } },
		VERDICT,
		{ NULL,
		  { NULL, "Data", .left = true, .get = get_nothing, .spell = spell_data,
		    .hidden = json } },
		{ NULL, { "variable", ROW(data.variable) } },
		{ NULL, { "type", ROW(data.type) } },
		{ NULL, { "member", ROW(data.member) } },
		{ NULL, { "member_type", ROW(data.member_type) } },
	};

	take_columns(layout, list, COUNT_OF(list));
}

/* Over several columns it stands between dashes. A blank at its end keeps it from its like. */
static void add_upper_title(const char *title, size_t width, bool spans, struct buffer *out)
{
	size_t length = strlen(title) - text_ends(title, " ");
	size_t dashes = width - MIN(width, length + 2);

	if (!spans) {
		buffer_printf(out, "%*.*s", (int)width, (int)length, title);
		return;
	}
	buffer_repeat(out, '-', (dashes + 1) / 2);
	buffer_printf(out, " %s ", title);
	buffer_repeat(out, '-', dashes / 2);
}

void c2c_layout_add_titles(const struct c2c_layout *layout)
{
	const struct table *table = &layout->table;
	struct buffer *out = table->out;
	size_t last_title = out->size;

	buffer_char(out, '#');
	for (size_t first = 0, end = 0; first < table->column_count; first = end) {
		const char *title = layout->above[first];
		size_t width = table->columns[end++].width;

		for (; title && end < table->column_count && layout->above[end] &&
		       text_equal(layout->above[end], title);
		     end++)
			width += strlen(table->gap) + table->columns[end].width;
		buffer_text(out, first ? table->gap : " ");
		if (title && table->columns[first].left)
			pad_text(out, title, -(int)width);
		else
			add_upper_title(title ?: "", width, end - first > 1, out);
		last_title = title ? out->size : last_title;
	}
	out->size = last_title;
	buffer_char(out, '\n');
	table_add_titles(table);
}
