#include "view/annotate/annotate.h"

#include "analysis/pipeline/caveats.h"
#include "base/text.h"

/* Enough code to make objdump's start count for little, and to keep memory small. */
enum { BATCH_FUNCTIONS = 256, BATCH_BYTES = 128 * KIB, MOST_REFUSALS_EXPLAINED = 5 };

/* The functions of one DSO that were left out for one reason. */
struct omission {
	const struct dso *dso;
	const char *first_name;
	char *reason;
	size_t count;
	double percent;
};

struct annotate_walk {
	struct annotate_page *page;
	const struct annotate_view *view;
	struct notes *notes;
	int fd;
	const struct hot_code *code;
	const struct recording *recording;
	MAP(const struct hot_function *) by_place; /* if grouped: by event, DSO and start */
	VEC(struct omission) omissions;
	struct annotate_outcome outcome;
	struct annotation annotations[BATCH_FUNCTIONS];
};

static void annotate_walk_release(struct annotate_walk *walk)
{
	vec_for_each(omission, &walk->omissions)
		free(omission->reason);
	vec_release(&walk->omissions);
	map_release(&walk->by_place);
	for (size_t i = 0; i < BATCH_FUNCTIONS; i++)
		annotation_release(&walk->annotations[i]);
}

static MUST_USE struct error *note_omission(struct annotate_walk *walk,
					    const struct hot_function *function,
					    const struct annotation *annotation)
{
	const char *reason = annotation->refusal->text;
	struct omission *found = NULL;

	vec_for_each(omission, &walk->omissions)
		if (omission->dso == function->code.dso && text_equal(omission->reason, reason))
			found = omission;
	if (!found) {
		TRY_ALLOC(found = vec_add(&walk->omissions));
		*found = (struct omission){ .dso = function->code.dso,
					    .first_name = annotation->name,
					    .reason = strdup(reason) };
		TRY_ALLOC(found->reason);
	}
	found->count++;
	found->percent += percent_of(function->weight.period, walk->page->event->total.period);
	return NULL;
}

static void explain_omissions(const struct annotate_walk *walk)
{
	size_t count = walk->omissions.count;

	for (size_t i = 0; i < MIN(count, MOST_REFUSALS_EXPLAINED); i++) {
		const struct omission *omission = &walk->omissions.items[i];
		AUTO_FREE char *others = omission->count > 1
						 ? text_format(" and %zu more", omission->count - 1)
						 : NULL;

		notes_add(walk->notes, "cannot annotate %s%s in %s (%.1f%%)\n%s",
			  omission->first_name, others ?: "", dso_short_name(omission->dso),
			  omission->percent, omission->reason);
	}
	if (count > MOST_REFUSALS_EXPLAINED)
		notes_add(walk->notes, "cannot annotate %zu more objects\n--json has each reason.",
			  count - MOST_REFUSALS_EXPLAINED);
}

/* Why a file is missing is told by the notes on names. */
static void note_unbounded(const struct annotate_walk *walk, const struct hot_function *function)
{
	struct dso *dso = function->code.dso;
	double percent = percent_of(function->weight.period, walk->page->event->total.period);

	if (percent >= LEAST_PERCENT_WORTH_A_NOTE && dso && dso_file(dso))
		notes_add(walk->notes,
			  "cannot annotate some code in %s (%.1f%%)\n"
			  "Neither a symbol nor an unwinding table says where its functions begin.",
			  dso_short_name(dso), percent);
}

static MUST_USE struct error *index_functions(struct annotate_walk *walk)
{
	vec_for_each(function, &walk->code->functions) {
		uint64_t key[] = { function->event, (uintptr_t)function->code.dso,
				   function->code.symbol.start };

		TRY_ALLOC(!function->code.symbol.name || map_put(&walk->by_place, key, function));
	}
	return NULL;
}

static bool stand_together(const struct annotate_walk *walk, uint32_t event, uint32_t other)
{
	const struct recorded_event *events = walk->recording->events.items;

	return walk->code->events.items[other].total.samples &&
	       (events[event].leader == events[other].leader ||
		!recording_has(walk->recording, FEATURE_GROUP_DESC));
}

static MUST_USE struct error *choose_columns(struct annotate_walk *walk,
					     const struct hot_function *function)
{
	struct annotate_page *page = walk->page;

	page->columns.count = 0;
	if (!page->style->grouped) {
		TRY_ALLOC(vec_push(&page->columns,
				   (struct annotate_column){ .event_name = page->event_name,
							     .event = page->event,
							     .function = function }));
		return NULL;
	}
	for (uint32_t event = 0; event < walk->code->events.count; event++) {
		uint64_t key[] = { event, (uintptr_t)function->code.dso,
				   function->code.symbol.start };
		const struct hot_function *const *found = map_find(&walk->by_place, key);
		struct annotate_column column = { .event_name =
							  walk->recording->events.items[event].name,
						  .event = &walk->code->events.items[event],
						  .function = found ? *found : NULL };

		TRY_ALLOC(!stand_together(walk, function->event, event) ||
			  vec_push(&page->columns, column));
	}
	return NULL;
}

/* A function comes once, under the first of the columns' events in which it reaches the limit. */
static bool was_shown(const struct annotate_page *page)
{
	for (const struct annotate_column *at = page->columns.items; at->event != page->event; at++)
		if (at->function && at->function < at->event->functions + at->event->function_count)
			return true;
	return false;
}

/* Shows some functions from *next on, and moves it past them. */
static MUST_USE struct error *show_batch(struct annotate_walk *walk, size_t *next)
{
	const struct hot_event *event = walk->page->event;
	const struct hot_function *chosen[BATCH_FUNCTIONS];
	struct sampled_function codes[BATCH_FUNCTIONS];
	size_t count = 0;

	for (uint64_t bytes = 0;
	     *next < event->function_count && count < BATCH_FUNCTIONS && bytes < BATCH_BYTES;
	     ++*next) {
		const struct hot_function *function = &event->functions[*next];

		if (!function->code.symbol.name) {
			note_unbounded(walk, function);
			continue;
		}
		TRY(choose_columns(walk, function));
		if (was_shown(walk->page))
			continue;
		bytes += function->code.symbol.size;
		codes[count] = function->code;
		chosen[count++] = function;
	}
	TRY(annotations_make(walk->page->annotator, codes, count, walk->notes, walk->annotations));
	for (size_t i = 0; i < count; i++) {
		struct annotation *annotation = &walk->annotations[i];

		if (annotation->refusal)
			TRY(note_omission(walk, chosen[i], annotation));
		walk->outcome.shown += !annotation->refusal;
		walk->outcome.hottest_shown |=
			!annotation->refusal && chosen[i] == event->functions;
		TRY(choose_columns(walk, chosen[i]));
		walk->view->function(walk->page, chosen[i], annotation);
		annotation_release(annotation);
	}
	return buffer_write(&walk->page->out, walk->fd, "standard output");
}

struct error *view_annotations(struct annotate_page *page, const struct annotate_view *view,
			       const struct hot_code *code, const struct pipeline *pipeline,
			       struct notes *notes, int fd, struct annotate_outcome *outcome)
{
	SCOPED(annotate_walk) walk = { .page = page,
				       .view = view,
				       .notes = notes,
				       .fd = fd,
				       .code = code,
				       .recording = pipeline_recording(pipeline) };

	if (page->style->grouped)
		TRY(index_functions(&walk));
	if (view->begin)
		view->begin(page);
	for (size_t number = 0; number < code->events.count; number++) {
		page->event = &code->events.items[number];
		page->event_name = pipeline_recording(pipeline)->events.items[number].name;
		if (!page->event->function_count)
			continue;
		view->begin_event(page);
		for (size_t next = 0; next < page->event->function_count;)
			TRY(show_batch(&walk, &next));
		if (view->end_event)
			view->end_event(page);
	}
	explain_omissions(&walk);
	source_files_explain(&page->annotator->sources, notes);
	explain_caveats(pipeline, notes);
	if (view->end)
		view->end(page, notes);
	*outcome = walk.outcome;
	return buffer_write(&page->out, fd, "standard output");
}
