#include "view/trace/call_counts.h"

#include "view/format/table.h"

void view_call_counts(const struct call_counts *counts, const char *comm, struct buffer *out)
{
	enum { NAME_WIDTH = 40, COUNT_WIDTH = 10 };
	struct table_column columns[] = {
		{ "event", "event", NAME_WIDTH, .left = true,
		  TABLE_FIELD(struct call_count, name) },
		{ "count", "count", COUNT_WIDTH, TABLE_FIELD(struct call_count, count) },
	};
	struct table table = { .out = out, .gap = "  " };

	buffer_text(out, comm ? "\nsyscall events for " : "\nsyscall events");
	buffer_printable_text(out, comm ?: "");
	buffer_text(out, ":\n\n");
	table_set_columns(&table, columns, NULL);
	table_add_titles(&table);
	buffer_repeat(out, '-', NAME_WIDTH);
	buffer_text(out, table.gap);
	buffer_repeat(out, '-', COUNT_WIDTH);
	buffer_char(out, '\n');
	vec_for_each(row, &counts->rows)
		table_add_row(&table, row);
}
