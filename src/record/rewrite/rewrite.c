#include "record/rewrite/rewrite.h"

#include <inttypes.h>
#include <sys/utsname.h>

#include "base/text.h"
#include "perfdata/reader.h"
#include "perfdata/writer.h"
#include "record/rewrite/validate.h"
#include "stream/event_names.h"
#include "syscalls/call.h"
#include "tracefmt/collect.h"
#include "tracefmt/formats.h"

enum { RECORDS_BETWEEN_RELEASES = 2048 };

struct rewrite_copier {
	const struct rewrite_request *request;
	struct reader reader;
	struct writer writer;
	struct payloads payloads;
	struct buffer records; /* on their way to the writer */
	bool has_begun, has_deferred_chains;
	uint64_t samples, damaged, foreign, damaged_features;
};

static void rewrite_copier_release(struct rewrite_copier *copier)
{
	reader_release(&copier->reader);
	writer_release(&copier->writer);
	payloads_release(&copier->payloads);
	buffer_release(&copier->records);
}

struct error *rewrite_create_output(const char *input, const char *path, struct output_file *out)
{
	if (output_would_displace(path, input))
		return error_new(ERROR_USAGE,
				 "writing %s would replace the input\n"
				 "Choose another file with -o.",
				 path);
	return output_file_create_draft(out, path);
}

/* These describe the container, or hold offsets into it. */
static bool belongs_to_old_file(enum feature feature)
{
	return feature == FEATURE_COMPRESSED || feature == FEATURE_DIR_FORMAT ||
	       feature == FEATURE_AUXTRACE;
}

static bool is_edited_away(const struct record_editor *editor, enum feature feature)
{
	return editor && ((feature == FEATURE_BUILD_ID && editor->build_ids) ||
			  (editor->keeps_feature && !editor->keeps_feature(feature)));
}

/* A pipe may bring more of them after its first sample, so this is done twice. */
static void copy_features(struct rewrite_copier *copier)
{
	const struct recording *recording = &copier->reader.recording;

	copier->damaged_features = 0;
	for (enum feature i = FEATURE_TRACING_DATA; i < FEATURE_LIMIT; i++) {
		if (!recording_has(recording, i) || copier->payloads.has[i] ||
		    belongs_to_old_file(i) || is_edited_away(copier->request->editor, i))
			continue;
		if (copier->request->no_command_lines &&
		    (i == FEATURE_CMDLINE || i == FEATURE_COMMAND_LINES))
			continue;
		if (feature_is_valid(recording, i))
			buffer_add(payloads_set(&copier->payloads, i), recording->features[i].data,
				   recording->features[i].size);
		else
			copier->damaged_features++;
	}
}

static MUST_USE struct error *collect_here(const struct rewrite_copier *copier,
					   const struct tracepoint_wanted *wanted, size_t count,
					   struct buffer *out)
{
	const char *release = recording_text(&copier->reader.recording, FEATURE_OSRELEASE);
	struct utsname here = { 0 };

	uname(&here);
	/* An unfinished file cannot say where it was made. */
	if (release ? !text_equal(release, here.release) : !copier->reader.recording.unfinished)
		return error_new(ERROR_NOT_FOUND, "it is not known to come from this kernel");
	return tracing_data_collect(copier->request->system, wanted, count, out);
}

/* perf refuses tracepoints without their formats, and writes those only when it ends. */
static MUST_USE struct error *restore_formats(struct rewrite_copier *copier)
{
	struct recording *recording = &copier->reader.recording;
	AUTO_VEC(struct tracepoint_wanted) wanted = { 0 };

	vec_for_each(event, &recording->events)
		if (event->attr.type == EVENT_TYPE_TRACEPOINT)
			TRY_ALLOC(vec_push(&wanted, (struct tracepoint_wanted){ event->attr.config,
										event->name }));
	if (!wanted.count)
		return NULL;
	error_free(recording_read_formats(recording));
	if (recording->formats)
		return NULL;

	struct buffer *data = payloads_set(&copier->payloads, FEATURE_TRACING_DATA);
	AUTO(error) *error = collect_here(copier, wanted.items, wanted.count, data);
	if (error) {
		notes_add(copier->request->notes,
			  "%s lacks the formats of its tracepoints, so their fields will not show\n"
			  "This machine cannot supply them: %s",
			  recording->path, error->text);
		data->size = 0;
		tracing_data_blank(wanted.items, wanted.count, data);
	} else {
		notes_add(
			copier->request->notes,
			"%s lacks the formats of its tracepoints, so this machine's are used\n"
			"Their names and fields are right only if the recording was made here, since the last boot.",
			recording->path);
	}
	TRY_ALLOC(!data->failed);
	error_free(TAKE(recording->formats_error));
	recording->features[FEATURE_TRACING_DATA] =
		(struct bytes){ (const uint8_t *)data->data, data->size };
	return NULL;
}

/* A pipe has them as records. */
static void add_build_ids(struct rewrite_copier *copier, const struct buffer *list)
{
	if (list && list->size)
		buffer_add(copier->writer.pipe_form
				   ? &copier->records
				   : payloads_set(&copier->payloads, FEATURE_BUILD_ID),
			   list->data, list->size);
}

static MUST_USE struct error *begin(struct rewrite_copier *copier)
{
	const struct record_editor *editor = copier->request->editor;
	struct recording *recording = &copier->reader.recording;
	AUTO_VEC(struct written_event) events = { 0 };

	if (!recording->events.count)
		return error_new(ERROR_DAMAGED, "%s ends before it says what was recorded",
				 recording->path);
	if (recording->pipe_form)
		recording_apply_features(recording);
	TRY(restore_formats(copier));
	TRY(name_unnamed_events(recording));
	vec_for_each(event, &recording->events)
		TRY_ALLOC(vec_push(&events,
				   (struct written_event){ .attr = event->attr,
							   .name = event->name,
							   .ids = event->ids.items,
							   .id_count = event->ids.count,
							   .members = event->group_size,
							   .group_name = event->group_name }));
	for (size_t i = 0; editor && editor->edit_attr && i < events.count; i++)
		editor->edit_attr(&events.items[i].attr);
	add_build_ids(copier, editor ? editor->build_ids : NULL);
	copy_features(copier);
	copier->has_begun = true;
	return writer_begin(&copier->writer, (struct written_events){ events.items, events.count },
			    &copier->payloads);
}

static void inject_until(struct rewrite_copier *copier, uint64_t time)
{
	const struct recorded_event *first = copier->reader.recording.events.items;
	struct record_trailer trailer = { .sample_type = first->attr.flags & ATTR_SAMPLE_ID_ALL
								 ? first->attr.sample_type
								 : 0,
					  .id = first->ids.count ? first->ids.items[0] : 0,
					  .time = time };

	if (copier->request->injection)
		jit_injection_compose(copier->request->injection, trailer, &copier->records);
}

/* `trace record` keeps the argv of each exec in a sample. The record is valid. */
static bool holds_command_line(const struct recording *recording, const struct record *record)
{
	if (record->type != RECORD_SAMPLE)
		return false;

	const struct recorded_event *event =
		&recording->events.items[recording_event_of(recording, record)];
	struct syscall_message message;
	struct sample_tail tail;
	struct cursor bytes;

	return text_equal(event->name, SYSCALL_MESSAGES_NAME) &&
	       sample_read_tail(&event->layout, record, &tail) &&
	       syscall_message_read(tail.raw, &message, &bytes) &&
	       syscall_message_is_command_line(&message);
}

static bool keeps_record(struct rewrite_copier *copier, const struct record *record)
{
	const struct jit_injection *injection = copier->request->injection;
	struct sample where = { 0 };
	struct mmap_record map;

	if (!record_is_valid(&copier->reader.recording, record, &where)) {
		copier->damaged++;
		return false;
	}
	if (copier->request->no_command_lines &&
	    holds_command_line(&copier->reader.recording, record))
		return false;
	copier->samples += record->type == RECORD_SAMPLE;
	copier->has_deferred_chains |= record->type == RECORD_CALLCHAIN_DEFERRED;
	/* Just ahead of the first later record, so that the round markers stay true. */
	if (record->type < RECORD_ATTR && where.time != UINT64_MAX)
		inject_until(copier, where.time);
	return !injection || (record->type != RECORD_MMAP && record->type != RECORD_MMAP2) ||
	       !mmap_record_read(record, &map) || !jit_injection_replaces(injection, &map);
}

static MUST_USE struct error *add_record(struct rewrite_copier *copier, const struct record *record,
					 struct bytes payload)
{
	const struct record_editor *editor = copier->request->editor;
	const struct recording *recording = &copier->reader.recording;
	size_t start = copier->records.size;

	if (editor) {
		uint32_t event = record->type < RECORD_ATTR ? recording_event_of(recording, record)
							    : KEY_NONE;

		TRY(editor->edit(editor->context,
				 event == KEY_NONE ? NULL : &recording->events.items[event], record,
				 &copier->records));
	} else {
		compose_record(&copier->records, record);
	}
	if (copier->records.size > start)
		buffer_add(&copier->records, payload.data, payload.size);
	return NULL;
}

static MUST_USE struct error *copy_record(struct rewrite_copier *copier,
					  const struct framed_record *framed)
{
	struct recording *recording = &copier->reader.recording;
	struct record record = record_at(framed->at, false);

	switch (record.type) {
	case RECORD_ATTR:
		if (copier->has_begun)
			return error_new(ERROR_UNSUPPORTED,
					 "%s adds an event after its first sample",
					 recording->path);
		FALLTHROUGH;
	case RECORD_EVENT_TYPE:
	case RECORD_TRACING_DATA:
	case RECORD_FEATURE:
		return recording_absorb(recording, &record, framed->payload);
	case RECORD_EVENT_UPDATE:
		TRY(recording_absorb(recording, &record, framed->payload));
		break;
	case RECORD_FINISHED_ROUND:
		if (copier->reader.several_files)
			return NULL;
		break;
	default:
		if (!record_type_name(record.type) || record.type >= RECORD_BPF_METADATA) {
			copier->foreign++;
			return NULL;
		}
	}
	if (!copier->has_begun && record.type < RECORD_ATTR)
		TRY(begin(copier));
	if (!keeps_record(copier, &record))
		return NULL;
	TRY(add_record(copier, &record, framed->payload));
	return copier->has_begun ? writer_take(&copier->writer, &copier->records) : NULL;
}

static MUST_USE struct error *finish(struct rewrite_copier *copier)
{
	const struct jit_injection *injection = copier->request->injection;

	if (!copier->has_begun)
		TRY(begin(copier));
	inject_until(copier, UINT64_MAX);
	TRY(writer_take(&copier->writer, &copier->records));
	copy_features(copier);
	/* Without a list, build-ids are taken from the maps; a partial one would hide the rest. */
	if (injection && copier->payloads.has[FEATURE_BUILD_ID])
		buffer_add(&copier->payloads.of[FEATURE_BUILD_ID], injection->build_ids.data,
			   injection->build_ids.size);
	return writer_finish(&copier->writer, &copier->payloads);
}

static void explain(const struct rewrite_copier *copier)
{
	struct notes *notes = copier->request->notes;

	if (copier->damaged)
		notes_add(notes, "left out damaged records: %" PRIu64, copier->damaged);
	if (copier->damaged_features)
		notes_add(notes, "left out damaged sections of the header: %" PRIu64,
			  copier->damaged_features);
	if (copier->foreign)
		notes_add(notes, "left out records of types that perf 6.1 stops at: %" PRIu64,
			  copier->foreign);
	if (copier->has_deferred_chains)
		notes_add(notes,
			  "the recording has deferred call chains, which perf 6.1 cannot read\n"
			  "Use tacho, or a newer perf.");
}

struct error *rewrite(const struct rewrite_request *request, const struct output_file *output,
		      struct rewrite_result *result)
{
	SCOPED(rewrite_copier)
	copier = {
		.request = request,
		.writer = { .fd = output->fd, .name = output->path, .pipe_form = output->is_stream }
	};
	struct framed_record framed;

	TRY(reader_open(&copier.reader, request->input, request->force, request->notes));
	if (copier.reader.recording.swapped)
		return error_explain(
			error_new(ERROR_UNSUPPORTED,
				  "%s has the other byte order, which tacho does not write",
				  copier.reader.recording.path),
			"\"tacho report\" reads it as it is.");

	SCOPED(progress_stage)
	stage = progress_enter(copier.reader.pipe || output->is_stream ? NULL : request->progress,
			       "copying records");
	for (uint64_t count = 0;;) {
		TRY(reader_next(&copier.reader, &framed));
		if (!framed.at)
			break;
		TRY(copy_record(&copier, &framed));
		if (++count % RECORDS_BETWEEN_RELEASES == 0) {
			reader_release_behind(&copier.reader, 0);
			progress_advance(stage.progress, reader_share(&copier.reader));
		}
	}
	TRY(finish(&copier));
	explain(&copier);
	*result = (struct rewrite_result){ copier.samples, copier.writer.size };
	return NULL;
}
