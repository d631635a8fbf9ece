#include "view/sched/map.h"

#include <stdio.h>

#include "view/sched/parts.h"

#define OUTPUT_NAME "standard output"

struct sched_short_name {
	char text[12];
};

struct sched_map_thread {
	const char *name; /* under which `is_chosen` was decided */
	bool is_chosen, is_introduced;
	struct sched_short_name short_name; /* empty until it is needed */
};

struct sched_map_cpu {
	struct sched_short_name running; /* empty before its first switch */
	bool is_colored, has_column;
	uint64_t since;
};

static bool is_chosen(const struct sched_map_options *options, const char *name)
{
	if (options->fuzzy)
		vec_for_each(part, &options->names.texts)
			if (strstr(name, part->text))
				return true;
	return filter_takes_name(&options->names, name);
}

static MUST_USE struct error *look_up(struct sched_map *map, const struct sched_thread *thread,
				      struct sched_map_thread **out)
{
	TRY_ALLOC(*out = sched_item(&map->threads, thread->number));
	if ((*out)->name != thread->name) {
		(*out)->name = thread->name;
		(*out)->is_chosen = is_chosen(map->options, thread->name);
		(*out)->is_introduced = false;
	}
	return NULL;
}

/* A0 to Z0, A1 and so on. Where perf uses a name for a second time, these grow longer. */
static struct sched_short_name short_name_of(uint32_t number)
{
	enum { LETTERS = 26 };
	struct sched_short_name name;

	snprintf(name.text, sizeof(name.text), "%c%u", 'A' + number % LETTERS, number / LETTERS);
	return name;
}

static void occupy(struct sched_map *map, struct sched_map_cpu *cpu,
		   const struct sched_thread *thread, struct sched_map_thread *entry)
{
	if (!thread || sched_is_idle(thread) || !entry->is_chosen) {
		cpu->running = (struct sched_short_name){
			{ thread && sched_is_idle(thread) ? '.' : '-' }
		};
	} else {
		if (!*entry->short_name.text)
			entry->short_name = short_name_of(map->short_names++);
		cpu->running = entry->short_name;
	}
	cpu->is_colored = thread && ranges_contain(&map->options->color_tids,
						   (uint32_t)thread->base.task.tid);
}

static MUST_USE struct error *add_column(struct sched_map *map, uint32_t cpu)
{
	if (map->options->compact) {
		TRY_ALLOC(vec_push(&map->columns, cpu));
		return NULL;
	}
	for (uint32_t next = map->columns.count ? vec_last(&map->columns) + 1 : 0; next <= cpu;
	     next++)
		if (filter_takes_number(&map->options->cpus, next))
			TRY_ALLOC(vec_push(&map->columns, next));
	return NULL;
}

static void add_cell(struct sched_map *map, uint32_t number, const struct sched_step *step)
{
	const struct losses *losses = &map->timeline->tracker.losses;
	const struct sched_map_cpu *cpu = &map->cpus.items[number];
	struct buffer *out = &map->out;
	bool colored = map->options->colored, is_own = number == step->cpu;
	enum color of_thread = cpu->is_colored ? COLOR_BLUE : COLOR_PLAIN,
		   of_mark = is_own && ranges_contain(&map->options->color_cpus, number)
				     ? COLOR_RED
				     : COLOR_PLAIN;
	const char *text =
		!is_own && losses->any && lost_on_cpu(losses, number, cpu->since, step->time)
			? "?"
			: cpu->running.text;
	size_t length = strlen(text);

	color_begin(out, colored, of_mark);
	buffer_char(out, is_own ? '*' : ' ');
	color_end(out, colored, of_mark);
	color_begin(out, colored, of_thread);
	buffer_add(out, text, length);
	color_end(out, colored, of_thread);
	buffer_repeat(out, ' ', 3 - MIN(length, 3));
}

static void add_line(struct sched_map *map, const struct sched_step *step,
		     struct sched_map_thread *next, bool is_new_cpu)
{
	struct buffer *out = &map->out;

	buffer_text(out, "  ");
	vec_for_each(column, &map->columns)
		add_cell(map, *column, step);
	buffer_text(out, "  ");
	sched_add_seconds(out, step->time, 12);
	buffer_text(out, " secs");
	if (next && next->is_chosen && !next->is_introduced) {
		next->is_introduced = true;
		buffer_printf(out, " %-2s => ", map->cpus.items[step->cpu].running.text);
		buffer_printable_text(out, next->name);
		buffer_printf(out, ":%d", step->other->base.task.tid);
	}
	if (is_new_cpu && map->options->compact)
		buffer_printf(out, " (CPU %u)", step->cpu);
	buffer_char(out, '\n');
	map->lines++;
}

static MUST_USE struct error *take_step(void *context, const struct sched_step *step)
{
	struct sched_map *map = context;
	struct sched_map_thread *previous = NULL, *next = NULL;

	if (!filter_takes_number(&map->options->cpus, step->cpu))
		return NULL;
	if (step->thread)
		TRY(look_up(map, step->thread, &previous));

	bool is_shown = previous && previous->is_chosen;
	if (step->other)
		TRY(look_up(map, step->other, &next));

	struct sched_map_cpu *cpu = sched_item(&map->cpus, step->cpu);
	TRY_ALLOC(cpu);
	occupy(map, cpu, step->other, next);
	cpu->since = step->time;
	if (!is_shown && !(next && next->is_chosen))
		return NULL;

	bool is_new_cpu = !cpu->has_column;
	cpu->has_column = true;
	if (is_new_cpu)
		TRY(add_column(map, step->cpu));
	add_line(map, step, next, is_new_cpu);
	return buffer_write_if_full(&map->out, map->fd, OUTPUT_NAME);
}

void sched_map_follow(struct sched_map *map, struct sched_timeline *timeline)
{
	map->timeline = timeline;
	timeline->context = map;
	timeline->step = take_step;
	timeline->kinds = BIT(STEP_SWITCH);
}

struct error *sched_map_end(struct sched_map *map)
{
	return buffer_write(&map->out, map->fd, OUTPUT_NAME);
}

void sched_map_release(struct sched_map *map)
{
	buffer_release(&map->out);
	vec_release(&map->threads);
	vec_release(&map->cpus);
	vec_release(&map->columns);
}
