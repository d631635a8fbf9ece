#include "view/sched/timehist.h"

#include "view/format/digits.h"
#include "view/format/wrap.h"
#include "view/sched/parts.h"
#include "view/sched/summary.h"

enum { TIME_WIDTH = 15, CPU_WIDTH = 6, NAME_WIDTH = 30, PRIORITY_WIDTH = 8, FIGURE_WIDTH = 9 };

enum { EIGHT_DIGITS = 100000000, CELL_ROOM = 32 };

#define OUTPUT_NAME "standard output"

/* A thread's label, padded. It holds while the thread has that name and process. */
struct timehist_label {
	const char *name, *text;
	int32_t pid;
	uint32_t length;
};

struct timehist_row {
	const struct sched_step *step;
	const struct timehist_label *label;
	uint64_t time, cpu, waited, delay, ran, before_move;
};

static const struct sched_step *step_of(const struct table_cell *cell)
{
	return ((const struct timehist_row *)cell->row)->step;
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

	return TABLE_VALUE(TEXT, .text = names[step_of(cell)->kind]);
}

enum thread_part { PART_NAME, PART_TID, PART_PID, OF_OTHER = 4 };

static struct table_value thread_part(const struct table_cell *cell)
{
	const struct sched_step *step = step_of(cell);
	const struct sched_thread *thread = cell->argument & OF_OTHER ? step->other : step->thread;
	enum thread_part part = cell->argument % OF_OTHER;

	if (!thread)
		return TABLE_VALUE(UNKNOWN);
	if (part == PART_NAME)
		return TABLE_VALUE(TEXT, .text = thread->name);
	return TABLE_VALUE(SIGNED, .integer = part == PART_TID ? thread->base.task.tid
							       : thread->base.task.pid);
}

static struct table_value priority(const struct table_cell *cell)
{
	const struct sched_step *step = step_of(cell);

	return step->event->action
		       ? TABLE_VALUE(SIGNED,
				     .integer = sched_step_priority(timeline_of(cell), step))
		       : TABLE_VALUE(UNKNOWN);
}

static struct table_value state(const struct table_cell *cell)
{
	const struct sched_step *step = step_of(cell);

	return TABLE_VALUE(TEXT, .text = sched_is_idle(step->thread) ? "I" : step->state);
}

static struct table_value stack(const struct table_cell *cell)
{
	const char *text = sched_step_stack(timeline_of(cell), step_of(cell));

	return text ? TABLE_VALUE(TEXT, .text = text) : TABLE_VALUE(ABSENT);
}

/* The argument is the index among the event's values. */
static struct table_value moved(const struct table_cell *cell)
{
	const struct sched_step *step = step_of(cell);

	return step->kind == STEP_MIGRATION
		       ? TABLE_VALUE(SIGNED,
				     .integer = (int32_t)step->event->values[cell->argument])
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
	put_padded_decimal(room, (uint32_t)(time / NS_PER_SECOND));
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
	put_scaled(room, (uint32_t)(time / NS_PER_US), DECIMALS);
}

static void spell_cpu(const struct table_cell *cell, struct buffer *out)
{
	enum { DIGITS = 4 };
	char *room = buffer_room(out, CELL_ROOM);

	if (UNLIKELY(!room))
		return;
	*room = '[';
	*put_decimal(room + 1, (uint32_t)cell->value.count, DIGITS) = ']';
	out->size += CPU_WIDTH;
}

static void spell_visual(const struct table_cell *cell, struct buffer *out)
{
	const struct sched_step *step = step_of(cell);

	buffer_repeat(out, ' ', step->cpu);
	if (step->kind == STEP_SWITCH)
		buffer_char(out, sched_is_idle(step->thread) ? 'i' : 's');
	else if (step->kind == STEP_MIGRATION)
		buffer_char(out, 'm');
}

static void spell_label(const struct table_cell *cell, struct buffer *out)
{
	const struct timehist_row *row = cell->row;

	if (row->step->kind == STEP_SWITCH && sched_is_idle(row->step->thread))
		buffer_text(out, "<idle>");
	else
		buffer_add(out, row->label->text, row->label->length);
}

static void spell_priority(const struct table_cell *cell, struct buffer *out)
{
	const struct sched_arrival *arrival = &step_of(cell)->thread->arrival;

	if (arrival->has_priority && arrival->priority != cell->value.integer) {
		buffer_signed(out, arrival->priority, 0);
		buffer_text(out, "->");
	}
	buffer_signed(out, cell->value.integer, 0);
}

/* As the tracepoint names it, which tells the CPUs' idle tasks apart. */
static void spell_next(const struct table_cell *cell, struct buffer *out)
{
	const struct sched_step *step = step_of(cell);
	const struct trace_field *field = timeline_of(cell)->events.fields[SCHED_SWITCHES].name[1];
	struct bytes name = field ? trace_field_text(field, step->event->raw) : (struct bytes){ 0 };

	buffer_text(out, "next: ");
	buffer_printable(out, (const char *)name.data, name.size);
	buffer_char(out, '[');
	buffer_signed(out, step->other->base.task.tid, 0);
	buffer_char(out, ']');
}

static void spell_deed(const struct table_cell *cell, struct buffer *out)
{
	const struct sched_step *step = step_of(cell);

	buffer_text(out, step->kind == STEP_WAKEUP ? "awakened: " : "migrated: ");
	sched_add_label(out, step->other);
	if (step->kind == STEP_WAKEUP)
		return;
	buffer_text(out, " cpu ");
	buffer_signed(out, (int32_t)step->event->values[1], 0);
	buffer_text(out, " => ");
	buffer_signed(out, (int32_t)step->event->values[2], 0);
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
		{ "wait_ns", "wait time", FIGURE(waited) },
		{ "delay_ns", "sch delay", FIGURE(delay) },
		{ "run_ns", "run time", FIGURE(ran) },
		{ "pre_migration_ns", "pre-mig time", FIGURE(before_move),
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

void timehist_view_begin(struct timehist_view *view, const struct sched_timeline *timeline,
			 bool lists)
{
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
}

static MUST_USE struct error *make_label(struct timehist_view *view,
					 const struct sched_thread *thread,
					 struct timehist_label *out)
{
	struct buffer *text = &view->scratch;

	text->size = 0;
	sched_add_label(text, thread);
	buffer_repeat(text, ' ',
		      NAME_WIDTH - MIN(NAME_WIDTH, count_characters(buffer_as_text(text))));
	*out = (struct timehist_label){ .name = thread->name,
					.text = arena_format(&view->arena, "%s",
							     buffer_as_text(text)),
					.pid = thread->base.task.pid,
					.length = (uint32_t)text->size };
	TRY_ALLOC(out->text && !text->failed);
	return NULL;
}

struct error *timehist_view_step(void *context, const struct sched_step *step)
{
	struct timehist_view *view = context;
	const struct sched_thread *thread = step->thread;
	const struct table *table = step->kind == STEP_SWITCH ? &view->switches : &view->others;
	struct timehist_label *label = sched_item(&view->labels, thread->number);

	TRY_ALLOC(label);
	if (UNLIKELY(label->name != thread->name || label->pid != thread->base.task.pid))
		TRY(make_label(view, thread, label));

	struct timehist_row row = { .step = step,
				    .label = label,
				    .time = step->time,
				    .cpu = step->cpu,
				    .waited = thread->arrival.waited,
				    .delay = thread->arrival.delay,
				    .ran = step->ran,
				    .before_move = thread->arrival.before_move };
	if (table->json) {
		table_add_row(table, &row);
	} else {
		table_add_cells(table, &row);
		end_line(&view->out);
	}
	return buffer_write_if_full(&view->out, view->fd, OUTPUT_NAME);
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
	buffer_release(&view->out);
	buffer_release(&view->scratch);
	vec_release(&view->labels);
	arena_release(&view->arena);
}
