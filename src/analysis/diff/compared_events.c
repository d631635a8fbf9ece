/* Which event of one recording answers to which of another, and how their settings differ. */
#include <inttypes.h>
#include <stdio.h>

#include "analysis/diff/diff_rows.h"
#include "base/text.h"
#include "perfdata/hybrid.h"

#define MIGRATION_WORTH_A_NOTE 5.0 /* percent */

enum event_likeness { SAME_NAME, SAME_MEANING, ONLY_CHOICE, LIKENESSES };

static size_t real_events(const struct compared_file *file)
{
	size_t count = 0;

	for (size_t i = 0; i < file->event_count; i++)
		count += !file->events[i].is_hidden;
	return count;
}

bool event_counts_work(const struct event_attr *attr)
{
	if (attr->type == EVENT_TYPE_HARDWARE)
		return (uint32_t)attr->config == HARDWARE_INSTRUCTIONS ||
		       (uint32_t)attr->config == HARDWARE_BRANCHES;
	return attr->type == EVENT_TYPE_TRACEPOINT || attr->type == EVENT_TYPE_BREAKPOINT ||
	       (attr->type == EVENT_TYPE_SOFTWARE &&
		(attr->config == SOFTWARE_PAGE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS));
}

/* A tracepoint's number differs from one boot to the next. */
static bool same_meaning(const struct compared_event *a, const struct compared_event *b)
{
	if (attr_is_clock(&a->attr) && attr_is_clock(&b->attr))
		return !a->grain == !b->grain;
	return text_equal(a->name, b->name) ||
	       (a->attr.type == b->attr.type && a->attr.config == b->attr.config &&
		a->attr.config1 == b->attr.config1 && a->attr.type != EVENT_TYPE_TRACEPOINT);
}

/* Until the tables are made, an event's `table` is the number of the baseline's event. */
static MUST_USE struct error *pair_events(const struct compared_file *base,
					  struct compared_file *file, size_t *holders)
{
	AUTO_FREE bool *taken = calloc(base->event_count, sizeof(*taken));
	bool one_each = real_events(base) == 1 && real_events(file) == 1;

	TRY_ALLOC(taken);
	for (enum event_likeness likeness = 0; likeness < LIKENESSES; likeness++)
		for (struct compared_event *event = file->events;
		     event < file->events + file->event_count; event++)
			for (uint32_t i = 0; i < base->event_count && event->table == KEY_NONE;
			     i++) {
				const struct compared_event *other = &base->events[i];

				if (taken[i] || event->is_hidden || other->is_hidden ||
				    !(likeness == SAME_NAME ? text_equal(event->name, other->name)
				      : likeness == SAME_MEANING ? same_meaning(event, other)
								 : one_each))
					continue;
				taken[i] = true;
				holders[i]++;
				event->table = i;
			}
	return NULL;
}

struct setting {
	char text[64];
};

static struct setting rate_of(const struct event_attr *attr)
{
	struct setting rate;

	snprintf(rate.text, sizeof(rate.text),
		 attr->flags & ATTR_FREQ ? "%" PRIu64 " Hz" : "a period of %" PRIu64, attr->period);
	return rate;
}

static const char *scope_of(const struct event_attr *attr)
{
	return attr->flags & ATTR_EXCLUDE_KERNEL ? "user space only"
	       : attr->flags & ATTR_EXCLUDE_USER ? "the kernel only"
						 : "user space and kernel";
}

static const char *stacks_of(const struct event_attr *attr)
{
	return attr->sample_type & SAMPLE_STACK_USER  ? "copies"
	       : attr->sample_type & SAMPLE_CALLCHAIN ? "call chains"
						      : "none";
}

static const char *precision_of(const struct event_attr *attr)
{
	static const char *const levels[] = { "none", ":p", ":pp", ":ppp" };

	return levels[attr->type == EVENT_TYPE_SOFTWARE ? 0 : attr_precision(attr)];
}

/* One note for each kind of difference, however many files have it. */
struct differences {
	const struct compared_file *base, *file;
	struct notes *notes;
	struct textset said;
};

DEFINE_RELEASE(differences, textset, said)

static void point_out(struct differences *differences, const char *what, const char *in_base,
		      const char *in_file, const char *consequence)
{
	size_t said = differences->said.texts.count;

	if (in_base && in_file && !text_equal(in_base, in_file) &&
	    textset_add(&differences->said, what, strlen(what)) >= said)
		notes_add(differences->notes, "%s: %s in %s, %s in %s\n%s", what, in_base,
			  differences->base->path, in_file, differences->file->path, consequence);
}

static void compare_cores(struct differences *differences, const struct compared_event *base,
			  const struct compared_event *event)
{
	SCOPED(buffer) before = { 0 };
	SCOPED(buffer) after = { 0 };

	if (event_counts_work(&base->attr) ||
	    core_shares_moved(&base->cores, &event->cores) < MIGRATION_WORTH_A_NOTE)
		return;
	core_shares_spell(&base->cores, &before);
	core_shares_spell(&event->cores, &after);
	point_out(
		differences, "the work ran on other kinds of core", buffer_as_text(&before),
		buffer_as_text(&after),
		"The same work costs more on some kinds. Keep both sides on one kind with taskset, or record -e instructions.");
}

static void compare_settings(struct differences *differences, const struct compared_event *base,
			     const struct compared_event *event)
{
	const struct event_attr *a = &base->attr, *b = &event->attr;

	if (same_meaning(base, event))
		point_out(differences, "the events differ", base->name, event->name,
			  "They count the same thing, and are compared.");
	else
		point_out(differences, "the events count different things", base->name, event->name,
			  "Only shares can be compared. Record both with the same -e.");
	compare_cores(differences, base, event);
	point_out(differences, "the sampled modes differ", scope_of(a), scope_of(b),
		  "What one side left out looks like a change. Record both with --all-user.");
	point_out(
		differences, "the sampling rates differ", rate_of(a).text, rate_of(b).text,
		"Costs allow for that, but not for the work of taking samples. Give both the same -F or -c.");
	point_out(differences, "the stacks recorded differ", stacks_of(a), stacks_of(b),
		  "Taking stacks slows a program. Give both the same --call-graph.");
	point_out(differences, "the precision differs", precision_of(a), precision_of(b),
		  "Samples may land on different instructions. Give both the same -e.");
}

static bool follows_command(const struct compared_file *file)
{
	for (size_t i = 0; i < file->event_count; i++)
		if (file->events[i].attr.flags & ATTR_ENABLE_ON_EXEC)
			return true;
	return false;
}

static const char *target_of(const struct compared_file *file)
{
	return follows_command(file) ? "a command" : "running processes or whole CPUs";
}

static double seconds_per_run(const struct compared_file *file)
{
	return file->last_time > file->first_time ? (double)(file->last_time - file->first_time) /
							    NS_PER_SECOND / (double)file->run_count
						  : 0;
}

/* A command decides its own length. That of any other recording is the user's choice. */
static void compare_lengths(struct differences *differences)
{
	double a = seconds_per_run(differences->base), b = seconds_per_run(differences->file);
	struct setting lengths[2];

	if (follows_command(differences->base) || follows_command(differences->file) ||
	    MAX(a, b) - MIN(a, b) < MAX(0.1 * MIN(a, b), 0.01))
		return;
	snprintf(lengths[0].text, sizeof(lengths[0].text), "%.2f s", a);
	snprintf(lengths[1].text, sizeof(lengths[1].text), "%.2f s", b);
	point_out(
		differences, "the recordings differ in length", lengths[0].text, lengths[1].text,
		"Costs grow with the length. Unless both did the same work, compare shares with 'tacho diff -c delta-abs'.");
}

static void compare_circumstances(struct differences *differences)
{
	const struct compared_file *base = differences->base, *file = differences->file;

	point_out(differences, "the kernels differ", base->kernel, file->kernel,
		  "A change may come from the kernel, and not from the program.");
	point_out(differences, "the processors differ", base->processor, file->processor,
		  "Costs on different processors say little about the program.");
	point_out(
		differences, "the targets differ", target_of(base), target_of(file),
		"One side may hold work that the other left out. Choose the same commands with --comms.");
}

static void assign_tables(struct comparison *comparison, struct differences *differences,
			  struct compared_file *file, const uint32_t *tables)
{
	const struct compared_file *base = differences->base;

	differences->file = file;
	compare_circumstances(differences);
	if (comparison->query->computation != COMPUTE_DELTA &&
	    comparison->query->computation != COMPUTE_DELTA_ABS)
		compare_lengths(differences);
	for (struct compared_event *event = file->events; event < file->events + file->event_count;
	     event++) {
		if (event->table != KEY_NONE && tables[event->table] != KEY_NONE) {
			compare_settings(differences, &base->events[event->table], event);
			comparison->unlike_events |=
				!same_meaning(&base->events[event->table], event);
			event->table = tables[event->table];
			continue;
		}
		event->table = KEY_NONE;
		if (!event->is_hidden)
			notes_add(differences->notes,
				  "the event %s is left out: not every recording has it",
				  event->name);
	}
}

struct error *match_events(struct comparison *comparison, struct notes *notes)
{
	enum { MOST_EVENTS = 4096 };
	const struct compared_file *base = comparison->files.items;
	AUTO_FREE size_t *holders = calloc(base->event_count, sizeof(*holders));
	AUTO_FREE uint32_t *tables = calloc(base->event_count, sizeof(*tables));
	SCOPED(differences) differences = { .base = base, .notes = notes };

	TRY_ALLOC(holders && tables);
	vec_for_each(file, &comparison->files) {
		if (file->event_count > MOST_EVENTS)
			return error_new(ERROR_LIMIT, "%s has over %d events, too many to compare",
					 file->path, MOST_EVENTS);
		TRY(pair_events(base, file, holders));
	}
	for (size_t i = 0; i < base->event_count; i++) {
		tables[i] = holders[i] == comparison->files.count
				    ? (uint32_t)comparison->tables.count
				    : KEY_NONE;
		TRY_ALLOC(tables[i] == KEY_NONE ||
			  vec_push(&comparison->tables,
				   (struct compared_table){ .event = &base->events[i] }));
	}
	vec_for_each(file, &comparison->files)
		assign_tables(comparison, &differences, file, tables);
	if (comparison->unlike_events && comparison->computation == COMPUTE_COST)
		comparison->computation = COMPUTE_DELTA_ABS;
	if (comparison->tables.count)
		return NULL;
	return error_explain(
		error_new(ERROR_UNSUPPORTED, "the recordings have no event in common"),
		"'tacho evlist -i FILE' shows a file's events. Record all with the same -e.");
}

static struct compared_event compared_event_of(const struct recorded_event *event)
{
	struct compared_event compared = {
		.name = event->name, .attr = event->attr, .grain = event->grain, .table = KEY_NONE
	};

	/* The high half of a generic event's config names one kind of core. */
	if (hybrid_is_merged(event) &&
	    (event->attr.type == EVENT_TYPE_HARDWARE || event->attr.type == EVENT_TYPE_CACHE))
		compared.attr.config &= UINT32_MAX;
	return compared;
}

bool events_count_alike(const struct recorded_event *a, const struct recorded_event *b)
{
	const struct compared_event events[] = { compared_event_of(a), compared_event_of(b) };

	return same_meaning(&events[0], &events[1]);
}

static MUST_USE struct error *keep_text(struct arena *arena, const char *text, const char **out)
{
	*out = text ? arena_text(arena, text) : NULL;
	TRY_ALLOC(*out || !text);
	return NULL;
}

static MUST_USE struct error *describe_event(const struct recording *recording, uint32_t index,
					     const struct event_totals *totals, struct arena *arena,
					     struct compared_event *out)
{
	const struct recorded_event *event = &recording->events.items[index];

	*out = compared_event_of(event);
	out->unlisted = totals->all.period - totals->selected.period;
	out->is_hidden = attr_is_dummy(&event->attr) || hybrid_is_absorbed(recording, index);
	out->cores = core_shares_of(event, &totals->stats);
	for (size_t i = 0; i < out->cores.count; i++)
		TRY(keep_text(arena, out->cores.of[i].kind, &out->cores.of[i].kind));
	return keep_text(arena, out->name, &out->name);
}

struct error *compared_file_describe(const struct pipeline *pipeline,
				     const struct event_totals *totals, struct arena *arena,
				     struct compared_file *out)
{
	const struct recording *recording = pipeline_recording(pipeline);
	const struct stream_counts *counts = &pipeline_counts(pipeline)->records;
	uint64_t lost = stream_lost(counts) + counts->dropped_by_hardware;

	*out = (struct compared_file){
		.first_time = counts->first_time,
		.last_time = counts->last_time,
		.unfinished = recording->unfinished,
		.damaged = recording->damaged || pipeline_counts(pipeline)->damaged,
		.lost_percent = percent_of(lost, lost + counts->of_type[RECORD_SAMPLE]),
		.command_ns = pipeline_counts(pipeline)->command_ns,
		.events = arena_array(arena, recording->events.count, sizeof(*out->events)),
		.event_count = recording->events.count,
	};
	TRY_ALLOC(out->events);
	TRY(runs_read(recording, arena, &out->runs));
	out->run_count = MAX(out->runs.count, 1);
	TRY(keep_text(arena, recording->path, &out->path));
	TRY(keep_text(arena, recording_text(recording, FEATURE_HOSTNAME), &out->host));
	TRY(keep_text(arena, recording_text(recording, FEATURE_OSRELEASE), &out->kernel));
	TRY(keep_text(arena, recording_text(recording, FEATURE_CPUDESC), &out->processor));
	for (uint32_t i = 0; i < out->event_count; i++)
		TRY(describe_event(recording, i, &totals[i], arena, &out->events[i]));
	return NULL;
}

void note_differences(const struct compared_file *base, uint32_t base_event,
		      const struct compared_file *file, uint32_t event, struct notes *notes)
{
	SCOPED(differences) differences = { .base = base, .file = file, .notes = notes };

	compare_circumstances(&differences);
	compare_lengths(&differences);
	compare_settings(&differences, &base->events[base_event], &file->events[event]);
}
