/* `c2c report --json`. */
#include "view/c2c/columns.h"

static void add_nodes(const struct line_row *row, struct json *json)
{
	json_array(json, "nodes");
	vec_for_each(use, &row->nodes) {
		json_object(json, NULL);
		json_optional(json, "node", (uint64_t)use->node, use->node != NO_NODE);
		json_array(json, "cpus");
		vec_for_each(cpu, &use->cpus.numbers)
			json_signed(json, NULL, *cpu);
		json_end_array(json);
		json_unsigned(json, "contended", use->contended);
		json_unsigned(json, "stores", use->stores);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_rows(const struct c2c_layout *layout, struct json *json)
{
	json_array(json, "rows");
	vec_for_each(row, &layout->line->rows) {
		json_object(json, NULL);
		if (layout->lines->query->accesses.coalesce & COALESCE_IADDR)
			json_address(json, "ip", row->ip);
		table_add_cells(&layout->table, row);
		add_nodes(row, json);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_lines(const struct shared_lines *lines, const struct c2c_style *style,
		      struct json *json)
{
	struct table table = { .out = json->out, .json = json };
	struct c2c_layout of_lines = { .table = table, .lines = lines };
	struct c2c_layout of_rows = { .table = table, .lines = lines, .style = style };

	c2c_layout_of_lines(&of_lines);
	c2c_layout_of_rows(&of_rows);
	json_array(json, "lines");
	vec_for_each(line, &lines->shown) {
		json_object(json, NULL);
		json_address(json, "address", line->address);
		json_optional(json, "pid", (uint64_t)line->owner, line->owner != OWNER_KERNEL);
		table_add_cells(&of_lines.table, line);
		of_rows.line = line;
		add_rows(&of_rows, json);
		json_end_object(json);
	}
	json_end_array(json);
}

void view_c2c_json(const struct shared_lines *lines, const struct c2c_style *style,
		   const struct notes *notes, struct buffer *out)
{
	struct json json = { .out = out, .open_depth = 4 };

	json_object(&json, NULL);
	c2c_add_json_totals(lines, &json);
	if (!style->only_totals)
		add_lines(lines, style, &json);
	json_notes(&json, notes);
	json_end_object(&json);
}
