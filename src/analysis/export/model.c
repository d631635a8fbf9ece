#include "analysis/export/model.h"

#include "analysis/diff/comparison.h"
#include "analysis/pipeline/caveats.h"
#include "analysis/pipeline/process_arguments.h"
#include "base/text.h"

/* One recording, read and named. */
struct side {
	struct pipeline *pipeline;
	const struct recording *recording;
	struct notes *notes;
	struct query query;
	struct named_profile named;
	VEC(uint32_t) chosen; /* events */
};

static void side_release(struct side *side)
{
	named_profile_release(&side->named);
	query_release(&side->query);
	vec_release(&side->chosen);
}

/* "cycles" stands for "cycles:u" and "cycles/period=9/" too, and "cpu/cycles/" for "cpu/cycles/u".
 */
static bool is_called(const char *name, const char *wanted, bool exactly)
{
	size_t length = strlen(wanted);

	return name && text_starts(name, wanted) &&
	       (!name[length] ||
		(!exactly && (strchr(":/", name[length]) || text_ends(wanted, "/"))));
}

/* With `plain`, by the names without their kinds of core. */
static uint32_t find_called(const struct recording *recording, const char *wanted, bool plain)
{
	for (int exactly = 1; exactly >= 0; exactly--)
		vec_for_each(event, &recording->events)
			if (is_called(plain ? event->hybrid.plain_name : event->name, wanted,
				      exactly))
				return (uint32_t)(event - recording->events.items);
	return KEY_NONE;
}

static uint32_t find_event(const struct recording *recording, const char *wanted)
{
	uint32_t event = find_called(recording, wanted, false);

	return event != KEY_NONE ? event : find_called(recording, wanted, true);
}

/* As "cpu_core/cycles/" does. */
static bool names_kind_of_core(const struct recording *recording, const char *wanted)
{
	return wanted && find_called(recording, wanted, false) != KEY_NONE &&
	       find_called(recording, wanted, true) == KEY_NONE;
}

static MUST_USE struct error *read_side(struct side *side, const struct export_request *request,
					struct pipeline_options *options)
{
	const struct recording *recording = pipeline_recording(side->pipeline);
	bool lacks_stacks = request->detail != DETAIL_ADDRESSES &&
			    !recording_samples_have(recording, SAMPLE_CALLCHAIN);

	side->recording = recording;
	if (!names_kind_of_core(recording, request->event))
		pipeline_prefer_merged(side->pipeline);
	/* As in a report: without stacks, inlined calls are not worth reading the debug data. */
	options->no_inline |= lacks_stacks;
	TRY(stack_set_query(request->detail, request->times, recording, side->notes, &side->query));
	side->query.keep_calls |= request->source || (request->lines && !options->no_inline);
	if (request->command_lines)
		TRY(need_command_lines(recording));
	if (request->latency)
		side->query.measure = MEASURE_LATENCY;
	TRY(named_profile_make(side->pipeline, &side->query, side->notes, &side->named));
	if (lacks_stacks && side->named.tallies.count)
		notes_add(
			side->notes,
			"%s has no stacks, so only the sampled functions are shown\nRecord with -g.",
			recording->path);
	return NULL;
}

static uint32_t find_like_event(const struct recording *recording,
				const struct recorded_event *like)
{
	uint32_t named = find_event(recording, like->name);

	for (uint32_t i = 0; named == KEY_NONE && i < recording->events.count; i++)
		if (events_count_alike(&recording->events.items[i], like))
			return i;
	return named;
}

static void list_events(const struct side *side, struct buffer *out)
{
	enum { MOST = 10 };
	const struct recording *recording = side->recording;

	for (uint32_t i = 0, listed = 0; i < recording->events.count && listed <= MOST; i++)
		if (side->named.totals[i].all.samples) {
			buffer_text(out, listed ? ", " : "");
			buffer_text(out, ++listed > MOST ? "..." : recording->events.items[i].name);
		}
}

static MUST_USE struct error *nothing_to_show(const struct side *side, const char *wanted,
					      uint32_t event)
{
	const char *path = side->recording->path;
	SCOPED(buffer) events = { 0 };

	TRY(check_times(side->pipeline, &pipeline_options(side->pipeline)->filter));
	list_events(side, &events);
	if (!events.size && pipeline_counts(side->pipeline)->records.of_type[RECORD_STAT])
		return error_new(ERROR_NOT_FOUND,
				 "%s holds counts, and no samples\n'tacho stat report' shows them.",
				 path);
	if (!events.size && !pipeline_counts(side->pipeline)->records.of_type[RECORD_SAMPLE])
		return error_new(
			ERROR_NOT_FOUND,
			"%s has no samples\nThe program may have ended too soon, or only waited. Record for longer, or with --off-cpu.\n"
			"If -p named a parent whose children do the work, add --tree.",
			path);
	if (wanted && events.size && (event == KEY_NONE || !side->named.totals[event].all.samples))
		return error_new(ERROR_NOT_FOUND, "%s has no samples of %s\nIts events: %s", path,
				 wanted, buffer_as_text(&events));
	return error_new(ERROR_NOT_FOUND, "no sample of %s passes the filters", path);
}

static MUST_USE struct error *choose_event(struct side *side, const char *wanted, uint32_t event)
{
	if (event == KEY_NONE || !side->named.totals[event].selected.samples)
		return nothing_to_show(side, wanted, event);
	TRY_ALLOC(vec_push(&side->chosen, event));
	return NULL;
}

static MUST_USE struct error *choose_events(struct side *side, const struct export_request *request)
{
	const struct recording *recording = side->recording;
	SCOPED(buffer) events = { 0 };
	uint32_t found = request->event ? find_event(recording, request->event) : KEY_NONE;
	/* With --no-hybrid-merge, "cycles" is an event for each kind of core. */
	bool of_each_kind = found != KEY_NONE &&
			    !is_called(recording->events.items[found].name, request->event, false);

	if (request->event && !of_each_kind)
		return choose_event(side, request->event, found);
	for (uint32_t event = 0; event < recording->events.count; event++)
		if (side->named.totals[event].selected.samples &&
		    (!of_each_kind || is_called(recording->events.items[event].hybrid.plain_name,
						request->event, false)))
			TRY(choose_event(side, NULL, event));
	if (!side->chosen.count)
		return nothing_to_show(side, request->event, found);
	if (side->chosen.count == 1 || !(request->one_event || request->base_path))
		return NULL;
	side->chosen.count = 1;
	list_events(side, &events);
	notes_add(side->notes, "only the event %s is shown\n-e chooses among %s.",
		  recording->events.items[side->chosen.items[0]].name, buffer_as_text(&events));
	return NULL;
}

static MUST_USE struct error *add_side(struct side *side, struct export_model *model,
				       export_overview_printer *print_overview)
{
	bool is_base = side->pipeline == model->base;
	SCOPED(overview) overview = { 0 };

	TRY(stack_set_add(&model->set, &side->named, side->pipeline, side->chosen.items,
			  side->chosen.count, is_base));
	TRY(overview_make(side->pipeline, side->named.totals, &overview));
	overview_explain(&overview, side->notes);
	if (model->base_path) {
		buffer_text(&model->overview, is_base ? "Before:   " : "\nAfter:    ");
		buffer_printable_text(&model->overview, text_basename(side->recording->path));
		buffer_char(&model->overview, '\n');
	}
	print_overview(&overview, "", &model->overview);
	if (side->query.measure == MEASURE_LATENCY)
		buffer_text(&model->overview, "Shares:   of latency, which is wall-clock time\n");
	TRY_ALLOC(!model->overview.failed);
	return NULL;
}

/* Unlike diff, a picture holds all samples, also those of a run that was stopped. */
static void note_broken_run(const struct side *side, const struct compared_file *file,
			    struct notes *notes)
{
	if (recording_has(side->recording, FEATURE_RUNS) &&
	    (!file->runs.count || file->last_time > file->runs.items[file->runs.count - 1].end))
		notes_add(notes,
			  "%s goes on after its last whole run, which makes it look slower\n"
			  "Record it again, or use 'tacho diff', which takes whole runs only.",
			  file->path);
}

static MUST_USE struct error *compare_sides(struct export_model *model, const struct side *side,
					    const struct side *base)
{
	struct notes *notes = model->notes;
	SCOPED(arena) arena = { 0 };
	struct compared_file before, after;

	TRY(compared_file_describe(base->pipeline, base->named.totals, &arena, &before));
	TRY(compared_file_describe(side->pipeline, side->named.totals, &arena, &after));
	note_differences(&before, base->chosen.items[0], &after, side->chosen.items[0], notes);
	note_broken_run(base, &before, notes);
	note_broken_run(side, &after, notes);
	model->base_scale = (double)after.run_count / (double)before.run_count;
	if (after.run_count != before.run_count)
		notes_add(
			notes,
			"the recordings hold %zu and %zu runs, so the figures of %s are scaled to %zu",
			before.run_count, after.run_count, model->base_path, after.run_count);
	return NULL;
}

/* No box would find its counterpart, and all would be drawn as new. */
static MUST_USE struct error *check_stacks(const struct recording *base,
					   const struct recording *other)
{
	bool in_base = recording_samples_have(base, SAMPLE_CALLCHAIN);

	if (in_base == recording_samples_have(other, SAMPLE_CALLCHAIN))
		return NULL;
	return error_new(ERROR_UNSUPPORTED,
			 "%s has stacks and %s has none, so their graphs cannot be matched\n"
			 "Record both with -g, or compare their functions with 'tacho diff'.",
			 (in_base ? base : other)->path, (in_base ? other : base)->path);
}

static MUST_USE struct error *add_base(struct export_model *model, const struct side *side,
				       export_overview_printer *print_overview)
{
	const struct recorded_event *event = &side->recording->events.items[side->chosen.items[0]];
	SCOPED(side) base = { .pipeline = model->base, .notes = &model->base_notes };

	TRY(read_side(&base, model->request, &model->base_options));
	TRY(choose_event(&base, event->name, find_like_event(base.recording, event)));
	TRY(check_stacks(base.recording, side->recording));
	TRY(overloads_add(&model->set.overloads, &base.named.cells));
	TRY(overloads_add(&model->set.overloads, &side->named.cells));
	TRY(add_side(&base, model, print_overview));
	vec_for_each(note, &base.notes->texts)
		notes_add(model->notes, "in the base, %s: %s", text_basename(model->base_path),
			  *note);
	return compare_sides(model, side, &base);
}

/* The base borrows the filter, but for its times and calls, which opening fits to each recording.
 */
struct error *export_model_init(struct export_model *model, struct export_request *request,
				struct notes *notes)
{
	struct filter *filter = &model->base_options.filter;

	*model = (struct export_model){ .set.detail = request->detail,
					.set.sources = request->source ? &request->sources : NULL,
					.request = request,
					.notes = notes,
					.base_path = request->base_path,
					.base_options = request->input };
	model->base_options.path = request->base_path;
	filter->calls = (struct call_windows){ 0 };
	memset(&filter->times, 0, sizeof(filter->times));
	vec_for_each(span, &request->input.filter.times)
		TRY_ALLOC(vec_push(&filter->times, *span));
	return NULL;
}

struct error *export_model_read(struct export_model *model, export_overview_printer *print_overview)
{
	struct export_request *request = model->request;
	SCOPED(side) side = { .pipeline = model->pipeline, .notes = model->notes };

	assert(!model->base == !model->base_path);
	TRY(read_side(&side, request, &request->input));
	TRY(choose_events(&side, request));

	SCOPED(progress_stage) stage = progress_enter(request->input.progress, "sorting stacks");
	if (model->base)
		TRY(add_base(model, &side, print_overview));
	TRY(add_side(&side, model, print_overview));
	source_files_explain(&request->sources, model->notes);
	if (request->most_functions)
		TRY(stack_set_merge_functions(&model->set, request->most_functions, model->notes));
	if (request->most_nodes)
		TRY(stack_set_merge_calls(&model->set, request->most_nodes, model->notes));
	return stack_set_finish(&model->set);
}

void export_model_release(struct export_model *model)
{
	if (model->set.sources)
		source_files_release(model->set.sources);
	stack_set_release(&model->set);
	buffer_release(&model->overview);
	cleanup_pipeline(&model->pipeline);
	cleanup_pipeline(&model->base);
	vec_release(&model->base_options.filter.times);
	call_windows_release(&model->base_options.filter.calls);
	notes_release(&model->base_notes);
}
