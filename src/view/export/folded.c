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

/* "Ljava/util/Map;.<init>(I)V" becomes "java/util/Map;.init". */
static void add_tidy_name(const char *name, struct buffer *out)
{
	bool is_class = name[0] == 'L' && strchr(name, '/');

	for (const char *at = name + is_class; *at && (*at != '(' || at == name); at++)
		if (*at != '<' && *at != '>')
			buffer_char(out, (char)(*at == ';' ? ':' : *at));
}

/* Rows with the same key begin their lines alike. */
static uint64_t key_of(const struct stack_set *set, uint32_t number, struct folded_style style)
{
	const struct stack_thread *thread = &set->threads.items[number];
	int32_t id = style.tid ? thread->task.tid : style.pid ? thread->task.pid : 0;

	return style.no_comm ? 0 : (uint64_t)(uint32_t)id << 32 | thread->name;
}

static void add_line(const struct stack_set *set, const struct stack_thread *thread,
		     const struct stack_path *path, struct folded_style style, struct buffer *out)
{
	if (!style.no_comm)
		add_name(stack_text(set, thread->name), out);
	if (style.pid) {
		buffer_char(out, '-');
		buffer_signed(out, thread->task.pid, 0);
	}
	if (style.tid) {
		buffer_char(out, style.pid ? '/' : '-');
		buffer_signed(out, thread->task.tid, 0);
	}
	vec_for_each(number, &path->frames) {
		const struct stack_frame *frame = &set->frames.items[*number];

		if (!style.no_comm || number > path->frames.items)
			buffer_char(out, ';');
		(style.tidies_java ? add_tidy_name : add_name)(stack_text(set, frame->name), out);
		if (style.marks_kernel && frame->kind == CODE_KERNEL)
			buffer_text(out, "_[k]");
	}
}

static bool same_line(const struct named_row *a, const struct named_row *b)
{
	return a->command == b->command && a->row->stack.outer == b->row->stack.outer &&
	       a->row->stack.inner == b->row->stack.inner;
}

struct error *export_folded(const struct stack_set *set, struct folded_style style, int fd,
			    const char *name)
{
	size_t count = set->rows.count;
	AUTO_FREE struct named_row *rows = calloc(count + 1, sizeof(*rows));
	SCOPED(stack_path) path = { 0 };
	SCOPED(buffer) out = { 0 };
	struct weight sum = { 0 };

	TRY_ALLOC(rows);
	for (size_t i = 0; i < count; i++)
		rows[i] = (struct named_row){ key_of(set, set->rows.items[i].thread, style),
					      &set->rows.items[i] };
	TRY_ALLOC(sort_by_first_word(rows, count, sizeof(*rows)));
	for (size_t i = 0; i < count; i++) {
		weight_add(&sum, rows[i].row->weight);
		if (i + 1 < count && same_line(&rows[i], &rows[i + 1]))
			continue;
		path.frames.count = 0;
		TRY_ALLOC(stack_path_add(&path, set, rows[i].row->stack));
		add_line(set, &set->threads.items[rows[i].row->thread], &path, style, &out);
		buffer_char(&out, ' ');
		buffer_decimal(&out, style.count_samples ? sum.samples : sum.period, 0, ' ');
		buffer_char(&out, '\n');
		sum = (struct weight){ 0 };
		TRY(buffer_write_if_full(&out, fd, name));
	}
	return buffer_write(&out, fd, name);
}
