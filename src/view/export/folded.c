/* A line for each stack: "command;main;parse 1200". */
#include "base/sort.h"
#include "view/export/export.h"
#include "view/format/wrap.h"

struct named_row {
	uint64_t command;
	const struct stack_row *row;
};

/* The format has no way to quote its separator. */
static void add_name(const char *name, struct buffer *out)
{
	size_t start = out->size;

	buffer_text(out, name);
	replace_from(out, start, ';', ':');
}

static bool same_line(const struct named_row *a, const struct named_row *b)
{
	return a->command == b->command && a->row->stack.outer == b->row->stack.outer &&
	       a->row->stack.inner == b->row->stack.inner;
}

struct error *export_folded(const struct stack_set *set, bool count_samples, int fd,
			    const char *name)
{
	size_t count = set->rows.count;
	AUTO_FREE struct named_row *rows = calloc(count + 1, sizeof(*rows));
	SCOPED(stack_path) path = { 0 };
	SCOPED(buffer) out = { 0 };
	struct weight sum = { 0 };

	TRY_ALLOC(rows);
	for (size_t i = 0; i < count; i++)
		rows[i] = (struct named_row){ set->threads.items[set->rows.items[i].thread].name,
					      &set->rows.items[i] };
	TRY_ALLOC(sort_by_first_word(rows, count, sizeof(*rows)));
	for (size_t i = 0; i < count; i++) {
		weight_add(&sum, rows[i].row->weight);
		if (i + 1 < count && same_line(&rows[i], &rows[i + 1]))
			continue;
		path.frames.count = 0;
		TRY_ALLOC(stack_path_add(&path, set, rows[i].row->stack));
		add_name(stack_text(set, (uint32_t)rows[i].command), &out);
		vec_for_each(frame, &path.frames) {
			buffer_char(&out, ';');
			add_name(stack_text(set, set->frames.items[*frame].name), &out);
		}
		buffer_char(&out, ' ');
		buffer_decimal(&out, count_samples ? sum.samples : sum.period, 0, ' ');
		buffer_char(&out, '\n');
		sum = (struct weight){ 0 };
		TRY(buffer_write_if_full(&out, fd, name));
	}
	return buffer_write(&out, fd, name);
}
