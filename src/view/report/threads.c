#include "view/report/threads.h"

#include <inttypes.h>
#include <sys/mman.h>

enum { DEEPEST_INDENT = 256, MAP_INDENT = 32, COUNT_WIDTH = 14 };

struct aged_map {
	const struct mmap_record *record;
	size_t age;
};

static int lowest_then_newest(const void *first, const void *second)
{
	const struct aged_map *a = first, *b = second;

	return COMPARE(a->record->start, b->record->start) ?: COMPARE(a->age, b->age);
}

static void add_map(const struct mmap_record *map, size_t indent, struct buffer *out)
{
	buffer_repeat(out, ' ', MAP_INDENT + indent);
	buffer_printf(out, "%" PRIx64 "-%" PRIx64 " %c%c%c%c %08" PRIx64 " ", map->start,
		      map->start + map->length, map->protection & PROT_READ ? 'r' : '-',
		      map->protection & PROT_WRITE ? 'w' : '-', map->executable ? 'x' : '-',
		      map->flags & MAP_SHARED ? 's' : 'p', map->file_offset);
	if (map->build_id.size)
		buffer_printf(out, "%s ", build_id_spell(&map->build_id).text);
	else
		buffer_printf(out, "%" PRIu64 " ", map->inode);
	buffer_printable_text(out, map->path);
	buffer_char(out, '\n');
}

/* Of those that start at one address, the newest has replaced the others. */
static MUST_USE struct error *add_maps(const struct listed_map *newest, size_t indent,
				       struct buffer *out)
{
	AUTO_VEC(struct aged_map) maps = { 0 };

	for (const struct listed_map *map = newest; map; map = map->earlier) {
		struct aged_map aged = { &map->record, maps.count };

		TRY_ALLOC(vec_push(&maps, aged));
	}
	vec_sort(&maps, lowest_then_newest);
	vec_for_each(map, &maps)
		if (map == maps.items || map->record->start != map[-1].record->start)
			add_map(map->record, indent, out);
	return NULL;
}

static MUST_USE struct error *add_task(const struct listed_task *task, size_t depth,
				       struct buffer *out)
{
	size_t indent = MIN(depth, DEEPEST_INDENT);
	struct thread_snapshot named = { .task = task->id, .comm = task->comm };

	buffer_printf(out, "  %8d %8d %8d |%*s", task->id.pid, task->id.tid, task->parent_tid,
		      (int)indent, "");
	buffer_printable_text(out, snapshot_comm(&named).text);
	buffer_char(out, '\n');
	return add_maps(task->maps, indent, out);
}

struct error *view_task_tree(const struct task_tree *tree, struct buffer *out, int fd)
{
	const struct listed_task *tasks = tree->tasks.items;
	size_t place = 0, depth = 0;

	buffer_printf(out, "# %8s %8s %8s  comm\n", "pid", "tid", "ppid");
	do {
		TRY(add_task(&tasks[place], depth, out));
		TRY(buffer_write_if_full(out, fd, "the report"));
		if (tasks[place].first_child) {
			place = tasks[place].first_child;
			depth++;
			continue;
		}
		for (; place && !tasks[place].next_sibling; depth--)
			place = tasks[place].parent;
		place = tasks[place].next_sibling;
	} while (place);
	return buffer_write(out, fd, "the report");
}

static bool has_column(const struct recording *recording, size_t event)
{
	const struct recorded_event *recorded = &recording->events.items[event];

	return recorded->shown_as == event && !attr_is_dummy(&recorded->attr);
}

static int width_of(const struct recording *recording, size_t event)
{
	return MAX((int)strnlen(recording->events.items[event].name, DEEPEST_INDENT), COUNT_WIDTH);
}

static void add_name(const struct recording *recording, size_t event, struct buffer *out)
{
	const char *name = recording->events.items[event].name;

	buffer_repeat(out, ' ', 2 + COUNT_WIDTH - strnlen(name, COUNT_WIDTH));
	buffer_printable_text(out, name);
}

static void add_counts(const struct thread_counts *counts, size_t thread, bool raw,
		       struct buffer *out)
{
	const struct recording *recording = counts->recording;
	struct task_id task = counts->threads.items[thread];
	bool begun = false;

	for (size_t event = 0; event < recording->events.count; event++) {
		if (!has_column(recording, event))
			continue;
		if (raw || !begun)
			buffer_printf(out, "%s  %7d  %7d", begun ? "\n" : "", task.pid, task.tid);
		begun = true;
		if (raw) {
			add_name(recording, event, out);
			buffer_printf(out, "  %3zx", event);
		}
		buffer_printf(out, "  %*" PRIu64, raw ? COUNT_WIDTH : width_of(recording, event),
			      thread_counts_value(counts, thread, event));
	}
	buffer_char(out, '\n');
}

struct error *view_thread_counts(const struct thread_counts *counts, bool raw, int fd)
{
	SCOPED(buffer) out = { 0 };

	if (!counts->threads.count)
		return NULL;
	buffer_printf(&out, "# %7s  %7s", "PID", "TID");
	if (raw)
		buffer_printf(&out, "  %*s  Raw  %*s", COUNT_WIDTH, "Name", COUNT_WIDTH, "Count");
	for (size_t event = 0; !raw && event < counts->recording->events.count; event++)
		if (has_column(counts->recording, event))
			add_name(counts->recording, event, &out);
	buffer_char(&out, '\n');
	for (size_t thread = 0; thread < counts->threads.count; thread++) {
		add_counts(counts, thread, raw, &out);
		TRY(buffer_write_if_full(&out, fd, "the report"));
	}
	return buffer_write(&out, fd, "the report");
}
