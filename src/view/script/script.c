#include "view/script/script.h"
#include "analysis/pipeline/process_arguments.h"

#include <stdalign.h>

#include "analysis/pipeline/caveats.h"
#include "base/linkage.h"
#include "base/text.h"
#include "view/format/color.h"
#include "view/script/backlog.h"
#include "view/script/runs.h"

struct script {
	struct pipeline *pipeline;
	const struct script_options *options;
	int fd;
	VEC(struct event_style) styles;
	bool wants_kernel_names;
	struct wall_clock clock;
	VEC(struct line_writer *) writers;
	bool leaves_gaps; /* then the text goes out through the sequence, else the backlog */
	struct sequence sequence;
	struct backlog backlog;
};

static void script_release(struct script *script)
{
	vec_for_each(style, &script->styles) {
		buffer_release(&style->label);
		vec_release(&style->markers.all);
	}
	vec_release(&script->styles);
	vec_for_each(writer, &script->writers) {
		if (*writer)
			line_writer_release(*writer);
		free(*writer);
	}
	vec_release(&script->writers);
	sequence_release(&script->sequence);
	backlog_release(&script->backlog);
}

static bool shows_record(const struct script_options *options, uint32_t type)
{
	const bool shown[] = {
		[RECORD_COMM] = options->tasks,
		[RECORD_FORK] = options->tasks,
		[RECORD_EXIT] = options->tasks,
		[RECORD_MMAP] = options->mmaps,
		[RECORD_MMAP2] = options->mmaps,
		[RECORD_SWITCH] = options->switches,
		[RECORD_SWITCH_CPU_WIDE] = options->switches,
		[RECORD_LOST] = options->losses,
		[RECORD_FINISHED_ROUND] = options->rounds,
		[RECORD_NAMESPACES] = options->namespaces,
		[RECORD_CGROUP] = options->cgroups,
		[RECORD_KSYMBOL] = options->bpf,
		[RECORD_BPF_EVENT] = options->bpf,
		[RECORD_TEXT_POKE] = options->text_pokes,
	};

	return type < COUNT_OF(shown) && shown[type];
}

void script_prepare(const struct script_options *options, struct stream_options *stream)
{
	stream->ordered = true;
	for (uint32_t type = 0; type < RECORD_TYPE_LIMIT; type++)
		stream->all_records |= shows_record(options, type);
}

/* Without its format an event's samples are still shown. */
static MUST_USE struct error *find_format(struct script *script, const struct recorded_event *event,
					  struct notes *notes, struct event_style *style)
{
	const struct recording *recording = pipeline_recording(script->pipeline);
	AUTO(error) *error = NULL;

	if (!recording_has(recording, FEATURE_TRACING_DATA))
		error = error_new(ERROR_NOT_FOUND, "The recording holds no tracepoint formats.");
	else
		error = recording_find_format(recording, &event->attr, &style->format);
	if (!error && style->format->lacks_library)
		notes_add(notes,
			  "the fields of %s are shown raw: its format needs libtraceevent\n%s",
			  event->name, optional_library_cure("libtraceevent1"));
	if (!error)
		script->wants_kernel_names |= trace_format_needs_symbols(style->format);
	else if (error->kind == ERROR_NO_MEMORY)
		return TAKE(error);
	else
		notes_add(notes, "the samples of %s are shown without their fields\n%s",
			  event->name, error->text);
	return NULL;
}

static void choose_fields(uint64_t rows, struct event_style *style)
{
	style->fields = script_field_flags(rows);
	for (size_t count = 0; rows; rows &= rows - 1) {
		const struct script_field *field = &script_field_table[__builtin_ctzll(rows)];

		if (field->value ||
		    (field->print &&
		     (!count || style->after_head[count - 1]->print != field->print)))
			style->after_head[count++] = field;
	}
}

static MUST_USE struct error *style_event(struct script *script, const struct recorded_event *event,
					  size_t name_width, struct notes *notes,
					  struct event_style *style)
{
	const struct recording *recording = pipeline_recording(script->pipeline);
	bool has_stacks = event_has_stacks(&event->attr) && !script->options->hide_call_graph;
	size_t length = strlen(event->name);
	uint64_t rows;

	TRY(marker_points_read(recording, pipeline_arch(script->pipeline), event->name,
			       &style->markers));

	bool is_marker = style->markers.all.count;
	if (!is_marker && text_starts(event->name, "sdt") && event->attr.user_regs &&
	    !recording_has(recording, FEATURE_MARKERS))
		notes_add(
			notes,
			"the arguments of %s are not shown\nA recording made into a pipe does not say where they are.",
			event->name);
	TRY(field_request_apply(&script->options->fields, event, has_stacks, is_marker, &rows));
	choose_fields(rows, style);
	style->shows_stack = has_stacks && style->fields & FIELD_IP;
	script->wants_kernel_names |= (style->fields & FIELD_SYM && style->fields & FIELD_IP) ||
				      style->fields & FIELD_BRSTACKSYM;
	if (style->fields & FIELD_COMMAND_LINE)
		TRY(need_command_lines(recording));
	if (style->fields & FIELD_TOD && !wall_clock_read(recording, &script->clock))
		return error_new(ERROR_NOT_FOUND,
				 "the field 'tod' needs the time of day, which was not recorded\n"
				 "Record with -k CLOCK_MONOTONIC, or leave it out of -F.");
	script->leaves_gaps |= style->fields & FIELD_WITH_GAP || script->options->relative_time ||
			       script->options->delta_time || script->options->dumps;
	script->backlog.unwinds |=
		style->shows_stack && event->attr.sample_type & SAMPLE_STACK_USER;
	style->colored = script->options->colored;
	style->narrow = script->options->narrow;
	if (style->fields & FIELD_EVENT) {
		buffer_repeat(&style->label, ' ', name_width - MIN(length, name_width));
		color_begin(&style->label, style->colored, COLOR_CYAN);
		buffer_printable(&style->label, event->name, length);
		color_end(&style->label, style->colored, COLOR_CYAN);
		buffer_text(&style->label, ": ");
		TRY_ALLOC(!style->label.failed);
	}
	return style->fields & FIELD_TRACE && !is_marker ? find_format(script, event, notes, style)
							 : NULL;
}

static MUST_USE struct error *style_events(struct script *script, struct notes *notes)
{
	enum { WIDEST_PADDING = 256 };
	const struct recording *recording = pipeline_recording(script->pipeline);
	size_t name_width = 0;

	vec_for_each(event, &recording->events)
		name_width = MAX(name_width, strnlen(event->name, WIDEST_PADDING));
	vec_for_each(event, &recording->events) {
		struct event_style *style = vec_add(&script->styles);

		TRY_ALLOC(style);
		TRY(style_event(script, event, name_width, notes, style));
	}
	return NULL;
}

/* Made on first use: a small recording keeps few workers busy. */
static struct line_writer *new_writer(const struct script *script)
{
	struct line_writer *writer = aligned_alloc(alignof(struct line_writer), sizeof(*writer));

	if (!writer)
		return NULL;
	memset(writer, 0, sizeof(*writer));
	writer->options = writer->frames.store.options = script->options;
	writer->frames.store.input = pipeline_options(script->pipeline);
	writer->frames.dsos = script->leaves_gaps ? NULL : pipeline_dsos(script->pipeline);
	writer->arch = pipeline_arch(script->pipeline);
	writer->clock = script->clock;
	return writer;
}

static inline struct line_writer *writer_of(struct script *script, unsigned worker)
{
	if (UNLIKELY(!script->writers.items[worker]))
		script->writers.items[worker] = new_writer(script);
	return script->writers.items[worker];
}

static MUST_USE struct error *on_sample(void *context, const struct sample_ctx *ctx)
{
	struct script *script = context;
	struct line_writer *writer = writer_of(script, ctx->worker);

	TRY_ALLOC(writer);
	if (UNLIKELY(script->options->dumps))
		TRY(leave_gap(&writer->out, GAP_EVENT, ctx->event_index));
	return line_add_sample(writer, &script->styles.items[ctx->event_index], ctx);
}

static MUST_USE struct error *on_alike(void *context, const struct sample_ctx *ctx,
				       const struct alike_sample *samples, size_t count)
{
	struct script *script = context;

	return line_add_run(script->writers.items[ctx->worker],
			    &script->styles.items[ctx->event_index], ctx, samples, count);
}

static bool suits_runs(const struct script *script)
{
	const struct recorded_event *event = pipeline_recording(script->pipeline)->events.items;

	if (script->options->dumps)
		return false;
	/* An event with a tail has no runs, however it is shown. */
	vec_for_each(style, &script->styles)
		if (!event++->layout.has_tail && !style_suits_runs(style, script->options))
			return false;
	return true;
}

/* As in perf, of all filters only the one by CPU applies to these. */
static MUST_USE struct error *on_other(void *context, const struct sample_ctx *ctx)
{
	struct script *script = context;
	const struct filter *filter = &pipeline_options(script->pipeline)->filter;
	struct line_writer *writer = writer_of(script, ctx->worker);

	TRY_ALLOC(writer);
	if (!shows_record(script->options, ctx->record.type) ||
	    (ctx->event && !filter_takes_number(&filter->cpus, ctx->sample.cpu)))
		return NULL;
	if (script->options->dumps)
		TRY(leave_gap(&writer->out, GAP_EVENT, KEY_NONE));
	return line_add_record(writer, ctx->event ? &script->styles.items[ctx->event_index] : NULL,
			       ctx);
}

static MUST_USE struct error *on_slice_done(void *context, unsigned worker)
{
	struct script *script = context;
	struct line_writer *writer = script->writers.items[worker];

	if (!writer)
		return NULL;
	return script->leaves_gaps ? sequence_write(&script->sequence, &writer->out, script->fd)
				   : backlog_pass(&script->backlog, &writer->frames,
						  &writer->out.text, script->fd);
}

static uint64_t selected_samples(const struct script *script)
{
	uint64_t samples = 0;

	vec_for_each(writer, &script->writers)
		samples += *writer ? (*writer)->samples : 0;
	return samples;
}

/* Whole counts are summed first, so that the shares do not depend on who counted what. */
static void note_unnamed(const struct script *script)
{
	struct dsos *dsos = pipeline_dsos(script->pipeline);
	uint64_t samples = selected_samples(script);

	for (size_t number = 0; samples && number < dsos_count(dsos); number++) {
		uint64_t unnamed = 0;

		vec_for_each(writer, &script->writers)
			if (*writer && number < (*writer)->frames.unnamed_samples.count)
				unnamed += (*writer)->frames.unnamed_samples.items[number];
		dsos_note_unnamed(dsos, dsos_at(dsos, number), (double)unnamed / (double)samples);
	}
}

struct error *view_script(struct pipeline *pipeline, const struct script_options *options,
			  struct buffer *preamble, struct notes *notes, int fd)
{
	SCOPED(script)
	script = {
		.pipeline = pipeline, .options = options, .fd = fd, .sequence.options = options
	};

	TRY(style_events(&script, notes));
	while (script.writers.count < pool_workers(pipeline_pool(pipeline)))
		TRY_ALLOC(vec_push(&script.writers, NULL));
	TRY(buffer_write(preamble, fd, "standard output"));
	TRY(pipeline_run(pipeline, &(struct visitor){
					   .context = &script,
					   .sample = on_sample,
					   .alike = suits_runs(&script) ? on_alike : NULL,
					   .other = on_other,
					   .slice_done = on_slice_done,
					   .wants_names = script.wants_kernel_names,
				   }));
	TRY_ALLOC(writer_of(&script, 0));
	TRY(backlog_write(&script.backlog, &writer_of(&script, 0)->frames, fd));
	note_unnamed(&script);
	source_files_explain(&script.sequence.annotator.sources, notes);
	notes_add_all(notes, &script.sequence.instructions.notes);
	dsos_explain_twins(pipeline_dsos(pipeline), notes);
	if (!selected_samples(&script) && !pipeline_options(pipeline)->stream.all_records)
		explain_emptiness(pipeline, notes);
	return NULL;
}
