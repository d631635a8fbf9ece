#include "view/sched/timehist.h"

#include "view/format/digits.h"
#include "view/format/wrap.h"
#include "view/sched/parts.h"
#include "view/sched/summary.h"

enum { TIME_WIDTH = 15, CPU_WIDTH = 6, NAME_WIDTH = 30, PRIORITY_WIDTH = 8, FIGURE_WIDTH = 9 };

enum { EIGHT_DIGITS = 100000000, CELL_ROOM = 32 };

#define OUTPUT_NAME "standard output"

/* A thread as it was called at one time. It never changes. */
struct timehist_label {
	const char *name, *text;
	int32_t tid, pid;
	uint32_t length, padded_length;
};

/* A step, without what the next one may change. */
struct timehist_row {
	const struct ordered_event *event;
	const struct timehist_label *thread, *other;
	uint64_t time, cpu, ran;
	struct sched_arrival arrival;
	enum sched_step_kind kind;
	char state[2];
};

struct timehist_batch {
	VEC(struct timehist_row) rows;
	struct buffer text;
} PER_WORKER;

static const struct timehist_row *row_of(const struct table_cell *cell)
{
	return cell->row;
}

static const struct sched_timeline *timeline_of(const struct table_cell *cell)
{
	return ((const struct timehist_view *)cell->context)->timeline;
}

static struct table_value duration(const struct table_cell *cell)
{
	const void *field = (const char *)cell->row + cell->argument;
	uint64_t time = *(const uint64_t *)field;

	return time == SCHED_UNKNOWN ? TABLE_VALUE(UNKNOWN) : TABLE_VALUE(UNSIGNED, .count = time);
}

static struct table_value kind(const struct table_cell *cell)
{
	static const char *const names[] = {
		[STEP_SWITCH] = "switch", [STEP_WAKEUP] = "wakeup", [STEP_MIGRATION] = "migration"
	};

	return TABLE_VALUE(TEXT, .text = names[row_of(cell)->kind]);
}

enum thread_part { PART_NAME, PART_TID, PART_PID, OF_OTHER = 4 };

static struct table_value thread_part(const struct table_cell *cell)
{
	const struct timehist_row *row = row_of(cell);
	const struct timehist_label *thread = cell->argument & OF_OTHER ? row->other : row->thread;
	enum thread_part part = cell->argument % OF_OTHER;

	if (!thread)
		return TABLE_VALUE(UNKNOWN);
	if (part == PART_NAME)
		return TABLE_VALUE(TEXT, .text = thread->name);
	return TABLE_VALUE(SIGNED, .integer = part == PART_TID ? thread->tid : thread->pid);
}

static struct table_value priority(const struct table_cell *cell)
{
	const struct timehist_row *row = row_of(cell);

	return row->event->action
		       ? TABLE_VALUE(SIGNED,
				     .integer = sched_event_priority(timeline_of(cell), row->event))
		       : TABLE_VALUE(UNKNOWN);
}

static struct table_value state(const struct table_cell *cell)
{
	const struct timehist_row *row = row_of(cell);

	return TABLE_VALUE(TEXT, .text = !row->thread->tid ? "I" : row->state);
}

static struct table_value stack(const struct table_cell *cell)
{
	const char *text = sched_event_stack(timeline_of(cell), row_of(cell)->event);

	return text ? TABLE_VALUE(TEXT, .text = text) : TABLE_VALUE(ABSENT);
}

/* The argument is the index among the event's values. */
static struct table_value moved(const struct table_cell *cell)
{
	const struct timehist_row *row = row_of(cell);

	return row->kind == STEP_MIGRATION
		       ? TABLE_VALUE(SIGNED, .integer = (int32_t)row->event->values[cell->argument])
		       : TABLE_VALUE(ABSENT);
}

/* Where the cell's size does not wait for its digits, the next cells can be begun meanwhile. */
static void spell_time(const struct table_cell *cell, struct buffer *out)
{
	enum { WHOLE_WIDTH = 8, DECIMALS = 6 };
	uint64_t time = cell->value.count;
	char *room = buffer_room(out, CELL_ROOM);

	if (UNLIKELY(!room || time / NS_PER_SECOND >= EIGHT_DIGITS)) {
		sched_add_seconds(out, time, TIME_WIDTH);
		return;
	}
	out->size += TIME_WIDTH;
	put_padded_decimal(room, (uint32_t)(time / NS_PER_SECOND), WHOLE_WIDTH);
	room[WHOLE_WIDTH] = '.';
	put_decimal(room + WHOLE_WIDTH + 1, (uint32_t)(time % NS_PER_SECOND / NS_PER_US), DECIMALS);
}

static void spell_figure(const struct table_cell *cell, struct buffer *out)
{
	enum { DECIMALS = 3 };
	uint64_t time = cell->value.count;
	char *room = buffer_room(out, CELL_ROOM);

	if (UNLIKELY(!room || time / NS_PER_US >= EIGHT_DIGITS)) {
		sched_add_milliseconds(out, time, FIGURE_WIDTH);
		return;
	}
	out->size += FIGURE_WIDTH;
	if (time >= NS_PER_MS) {
		put_scaled(room, (uint32_t)(time / NS_PER_US), DECIMALS, FIGURE_WIDTH);
		return;
	}
	memcpy(room, "    0.", FIGURE_WIDTH - DECIMALS);
	put_three_digits(room + FIGURE_WIDTH - DECIMALS, (uint32_t)time / (uint32_t)NS_PER_US);
}

static void spell_cpu(const struct table_cell *cell, struct buffer *out)
{
	uint32_t cpu = (uint32_t)cell->value.count;
	char *room = buffer_room(out, CELL_ROOM);

	if (UNLIKELY(!room))
		return;
	room[0] = '[';
	room[1] = (char)('0' + cpu / 1000);
	*put_three_digits(room + 2, cpu % 1000) = ']';
	out->size += CPU_WIDTH;
}

static void spell_visual(const struct table_cell *cell, struct buffer *out)
{
	const struct timehist_row *row = row_of(cell);

	buffer_repeat(out, ' ', row->cpu);
	if (row->kind == STEP_SWITCH)
		buffer_char(out, !row->thread->tid ? 'i' : 's');
	else if (row->kind == STEP_MIGRATION)
		buffer_char(out, 'm');
}

static void spell_label(const struct table_cell *cell, struct buffer *out)
{
	const struct timehist_row *row = cell->row;

	if (row->kind == STEP_SWITCH && !row->thread->tid)
		buffer_text(out, "<idle>");
	else
		buffer_add(out, row->thread->text, row->thread->padded_length);
}

static void spell_priority(const struct table_cell *cell, struct buffer *out)
{
	const struct sched_arrival *arrival = &row_of(cell)->arrival;

	if (arrival->has_priority && arrival->priority != cell->value.integer) {
		buffer_signed(out, arrival->priority, 0);
		buffer_text(out, "->");
	}
	buffer_signed(out, cell->value.integer, 0);
}

/* As the tracepoint names it, which tells the CPUs' idle tasks apart. */
static void spell_next(const struct table_cell *cell, struct buffer *out)
{
	const struct timehist_row *row = row_of(cell);
	const struct trace_field *field = timeline_of(cell)->events.fields[SCHED_SWITCHES].name[1];
	struct bytes name = field ? trace_field_text(field, row->event->raw) : (struct bytes){ 0 };

	buffer_text(out, "next: ");
	buffer_printable(out, (const char *)name.data, name.size);
	buffer_char(out, '[');
	buffer_signed(out, row->other->tid, 0);
	buffer_char(out, ']');
}

static void spell_deed(const struct table_cell *cell, struct buffer *out)
{
	const struct timehist_row *row = row_of(cell);

	buffer_text(out, row->kind == STEP_WAKEUP ? "awakened: " : "migrated: ");
	buffer_add(out, row->other->text, row->other->length);
	if (row->kind == STEP_WAKEUP)
		return;
	buffer_text(out, " cpu ");
	buffer_signed(out, (int32_t)row->event->values[1], 0);
	buffer_text(out, " => ");
	buffer_signed(out, (int32_t)row->event->values[2], 0);
}

/* Keeps only the columns that show, since each costs time on every line. JSON hides none. */
static void add_columns(struct table *table, const struct table_column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		assert(table->column_count < TIMEHIST_MOST_COLUMNS);
		if (table->json ? !columns[i].name : !columns[i].title || columns[i].hidden)
			continue;
		table->columns[table->column_count] = columns[i];
		table->columns[table->column_count++].hidden = false;
	}
}

#define FIELD(member) TABLE_FIELD(struct timehist_row, member)
#define FIGURE(member)                                                                    \
	FIGURE_WIDTH, .argument = offsetof(struct timehist_row, member), .get = duration, \
		      .spell = spell_figure, .missing = "-"
#define THREAD(part) .get = thread_part, .argument = (part)

static void choose_columns(struct timehist_view *view, const char *cpu_digits)
{
	const struct timehist_options *options = view->options;
	const struct table_column common[] = {
		{ "type", .get = kind },
		{ "time_ns", "time", TIME_WIDTH, FIELD(time), .spell = spell_time },
		{ "cpu", "cpu", CPU_WIDTH, .gap = " ", FIELD(cpu), .spell = spell_cpu },
		{ NULL, cpu_digits, (unsigned)strlen(cpu_digits), .left = true, FIELD(cpu),
		  .spell = spell_visual, .hidden = !options->cpu_visual },
		{ NULL, "task name", NAME_WIDTH, .left = true, FIELD(cpu), .spell = spell_label },
		{ "name", THREAD(PART_NAME) },
		{ "tid", THREAD(PART_TID) },
		{ "pid", THREAD(PART_PID) },
	};
	const struct table_column of_switch[] = {
		{ "prio", "prio", PRIORITY_WIDTH, .left = true, .get = priority,
		  .spell = spell_priority, .missing = "-", .hidden = !options->priority },
		{ "wait_ns", "wait time", FIGURE(arrival.waited) },
		{ "delay_ns", "sch delay", FIGURE(arrival.delay) },
		{ "run_ns", "run time", FIGURE(ran) },
		{ "pre_migration_ns", "pre-mig time", FIGURE(arrival.before_move),
		  .hidden = !options->pre_migration },
		{ "state", "state", 5, .get = state, .hidden = !options->state },
		{ "next_name", "", NAME_WIDTH, .left = true, THREAD(OF_OTHER | PART_NAME),
		  .spell = spell_next, .hidden = !options->next },
		{ "next_tid", THREAD(OF_OTHER | PART_TID) },
		{ "stack", "", .left = true, .gap = options->next ? "   " : "    ", .get = stack,
		  .hidden = !view->timeline->events.reader.inspect },
	};
	const struct table_column of_other[] = {
		{ NULL, "", 3 * FIGURE_WIDTH + 4 },
		{ "target_name", "", THREAD(OF_OTHER | PART_NAME), .spell = spell_deed },
		{ "target_tid", THREAD(OF_OTHER | PART_TID) },
		{ "target_pid", THREAD(OF_OTHER | PART_PID) },
		{ "from_cpu", .get = moved, .argument = 1 },
		{ "to_cpu", .get = moved, .argument = 2 },
	};

	add_columns(&view->switches, common, COUNT_OF(common));
	add_columns(&view->switches, of_switch, COUNT_OF(of_switch));
	add_columns(&view->others, common, COUNT_OF(common));
	add_columns(&view->others, of_other, COUNT_OF(of_other));
}

/* A last column without a text leaves its gap behind. */
static inline void end_line(struct buffer *out)
{
	while (out->size && out->data[out->size - 1] == ' ')
		out->size--;
	buffer_char(out, '\n');
}

/* The titles, their units and a rule: each is the titles of a copy of the table. */
static void add_heading(const struct table *table)
{
	static const char dashes[] = "------------------------------";
	struct table_column columns[TIMEHIST_MOST_COLUMNS];
	struct table copy = *table;

	copy.columns = memcpy(columns, table->columns, sizeof(columns));
	table_add_cells(&copy, NULL);
	end_line(table->out);
	for (size_t i = 0; i < copy.column_count; i++)
		columns[i].title = columns[i].spell == spell_label    ? "[tid/pid]"
				   : columns[i].spell == spell_figure ? "(msec)"
								      : "";
	table_add_cells(&copy, NULL);
	end_line(table->out);
	for (size_t i = 0; i < copy.column_count; i++)
		columns[i].title = *table->columns[i].title
					   ? dashes + NAME_WIDTH - MIN(columns[i].width, NAME_WIDTH)
					   : "";
	table_add_cells(&copy, NULL);
	end_line(table->out);
}

/* As in perf, there is one more than the machine has CPUs. */
static const char *spell_cpu_digits(struct timehist_view *view)
{
	for (uint32_t cpu = 0; cpu <= view->timeline->events.cpus; cpu++)
		buffer_hex(&view->scratch, cpu % 16, 0, ' ');

	const char *digits = arena_format(&view->arena, "%s", buffer_as_text(&view->scratch));
	view->out.failed |= !digits || view->scratch.failed;
	return digits ?: "";
}

static MUST_USE struct error *spell_batch(void *context, unsigned worker)
{
	struct timehist_view *view = context;
	struct timehist_batch *batch = &view->batches[worker];
	struct table switches = view->switches, others = view->others;

	if (switches.json)
		return NULL;
	switches.out = others.out = &batch->text;
	vec_for_each(row, &batch->rows) {
		table_add_cells(row->kind == STEP_SWITCH ? &switches : &others, row);
		end_line(&batch->text);
	}
	TRY_ALLOC(!batch->text.failed);
	return NULL;
}

/* JSON has one writer, so it is spelled here. */
static MUST_USE struct error *write_batch(void *context, unsigned worker)
{
	struct timehist_view *view = context;
	struct timehist_batch *batch = &view->batches[worker];

	if (!batch->rows.count)
		return NULL;
	if (view->switches.json)
		vec_for_each(row, &batch->rows)
			table_add_row(row->kind == STEP_SWITCH ? &view->switches : &view->others,
				      row);
	buffer_add(&view->out, batch->text.data, batch->text.size);
	batch->rows.count = batch->text.size = 0;
	return buffer_write_if_full(&view->out, view->fd, OUTPUT_NAME);
}

struct error *timehist_view_begin(struct timehist_view *view, struct sched_timeline *timeline,
				  bool lists)
{
	const struct pool *pool = pipeline_pool(timeline->pipeline);

	TRY_ALLOC(view->batches = pool_worker_array(pool, sizeof(*view->batches)));
	view->workers = pool_workers(pool);
	view->output = (struct slice_output){ .context = view,
					      .spell = spell_batch,
					      .write = write_batch };
	timeline->events.reader.output = lists ? &view->output : NULL;
	timeline->wants_priorities = view->options->priority;
	view->timeline = timeline;
	view->json = (struct json){ .out = &view->out, .open_depth = 2 };
	view->switches = view->others =
		(struct table){ .out = &view->out,
				.json = view->options->json ? &view->json : NULL,
				.context = view,
				.gap = "  " };
	view->switches.columns = view->switch_columns;
	view->others.columns = view->other_columns;
	choose_columns(view, spell_cpu_digits(view));
	if (view->options->json)
		sched_json_begin(&view->json);
	if (lists && view->options->json)
		json_array(&view->json, "events");
	else if (lists)
		add_heading(&view->switches);
	return NULL;
}

/* NULL without memory, as for the next. */
static const struct timehist_label *make_label(struct timehist_view *view,
					       const struct sched_thread *thread)
{
	struct timehist_label *label = arena_alloc(&view->arena, sizeof(*label));
	struct buffer *text = &view->scratch;

	if (!label)
		return NULL;
	text->size = 0;
	sched_add_label(text, thread);
	*label = (struct timehist_label){ .name = thread->name,
					  .tid = thread->base.task.tid,
					  .pid = thread->base.task.pid,
					  .length = (uint32_t)text->size };
	buffer_repeat(text, ' ',
		      NAME_WIDTH - MIN(NAME_WIDTH, count_characters(buffer_as_text(text))));
	label->padded_length = (uint32_t)text->size;
	label->text = arena_format(&view->arena, "%s", buffer_as_text(text));
	return label->text && !text->failed ? label : NULL;
}

static inline const struct timehist_label *label_of(struct timehist_view *view,
						    const struct sched_thread *thread)
{
	const struct timehist_label **label = sched_item(&view->labels, thread->number);

	if (UNLIKELY(!label))
		return NULL;
	if (UNLIKELY(!*label || (*label)->name != thread->name ||
		     (*label)->pid != thread->base.task.pid))
		*label = make_label(view, thread);
	return *label;
}

struct error *timehist_view_step(void *context, const struct sched_step *step)
{
	struct timehist_view *view = context;
	struct timehist_batch *batch = &view->batches[view->timeline->events.reader.worker_in_turn];
	const struct timehist_label *thread = label_of(view, step->thread),
				    *other = step->other ? label_of(view, step->other) : NULL;

	TRY_ALLOC(thread && (other || !step->other) && vec_reserve(&batch->rows, 1));

	/* Member by member: an initialiser would first clear the row, which takes as long again. */
	struct timehist_row *row = &batch->rows.items[batch->rows.count++];
	row->event = step->event;
	row->thread = thread;
	row->other = other;
	row->time = step->time;
	row->cpu = step->cpu;
	row->ran = step->ran;
	row->arrival = step->thread->arrival;
	row->kind = step->kind;
	memcpy(row->state, step->state, sizeof(row->state));
	return NULL;
}

struct error *timehist_view_end(struct timehist_view *view, const struct sched_history *history,
				const struct notes *notes)
{
	struct json *json = view->switches.json;

	if (json && history->show)
		json_end_array(json);
	if (history->query->sums)
		TRY(view_sched_summary(history, json, &view->out));
	if (json)
		sched_json_end(json, view->timeline, notes);
	return buffer_write(&view->out, view->fd, OUTPUT_NAME);
}

void timehist_view_release(struct timehist_view *view)
{
	for (unsigned i = 0; i < view->workers; i++) {
		vec_release(&view->batches[i].rows);
		buffer_release(&view->batches[i].text);
	}
	free(view->batches);
	buffer_release(&view->out);
	buffer_release(&view->scratch);
	vec_release(&view->labels);
	arena_release(&view->arena);
}
