/* The Firefox Profiler's processed format, at a version that later ones upgrade. */
#include "analysis/export/stack_times.h"
#include "base/sort.h"
#include "view/export/export.h"
#include "view/export/firefox_tables.h"
#include "view/format/wrap.h"

enum { PROCESSED_VERSION = 47, GECKO_VERSION = 27, NS_AS_MS = 6 };

/* The reader wants a grey one, for what it cannot place. */
static const struct {
	const char *name, *color;
} categories[CODE_KINDS] = {
	[CODE_USER] = { "Program", "yellow" },
	[CODE_LIBRARY] = { "Library", "green" },
	[CODE_KERNEL] = { "Kernel", "orange" },
	[CODE_UNNAMED] = { "Other", "grey" },
	[CODE_OF(TIME_BLOCKED)] = { "Blocked", "blue" },
	[CODE_OF(TIME_PREEMPTED)] = { "Preempted", "purple" },
	[CODE_OF(TIME_ALREADY_WAITING)] = { "Already waiting", "lightblue" },
	[CODE_OF(TIME_RUNNABLE)] = { "Runnable", "magenta" },
	[CODE_OF(TIME_UNINTERRUPTIBLE)] = { "Uninterruptible", "brown" },
	[CODE_OF(TIME_DISK)] = { "Disk", "red" },
};

struct firefox_writer {
	const struct export_model *model;
	const struct stack_event *event;
	struct dated_samples samples;
	struct firefox_tables tables;
	struct json json;
	struct buffer text;
};

static void firefox_writer_release(struct firefox_writer *writer)
{
	dated_samples_release(&writer->samples);
	firefox_tables_release(&writer->tables);
	buffer_release(&writer->text);
}

static void add_text(struct firefox_writer *writer, const char *key)
{
	json_text(&writer->json, key, buffer_as_text(&writer->text));
	writer->json.out->failed |= writer->text.failed;
	writer->text.size = 0;
}

static void add_printable(struct firefox_writer *writer, const char *key, const char *text)
{
	export_model_note(text, &writer->text);
	add_text(writer, key);
}

static void add_time(struct firefox_writer *writer, const char *key, uint64_t time)
{
	json_scaled(&writer->json, key, time - writer->samples.range.first, NS_AS_MS);
}

/* Members that are the same in every profile, as JSON with ' in place of ". None comes first. */
static void add_constants(struct json *json, const char *members)
{
	size_t start = json->out->size;

	assert(json->needs_comma && !json->open_depth);
	buffer_printf(json->out, ", %s", members);
	replace_from(json->out, start, '\'', '"');
}

static void add_remark(struct firefox_writer *writer, const char *label)
{
	struct json *json = &writer->json;

	json_object(json, NULL);
	json_text(json, "label", label);
	json_text(json, "format", "string");
	add_text(writer, "value");
	json_end_object(json);
}

static void add_remarks(struct firefox_writer *writer)
{
	const struct export_model *model = writer->model;
	struct json *json = &writer->json;

	json_array(json, "extra");
	json_object(json, NULL);
	json_text(json, "label", writer->event->name);
	json_array(json, "entries");
	buffer_add(&writer->text, model->overview.data, model->overview.size);
	add_remark(writer, "Overview");
	vec_for_each(note, &model->notes->texts) {
		export_model_note(*note, &writer->text);
		add_remark(writer, "Note");
	}
	json_end_array(json);
	json_end_object(json);
	json_end_array(json);
}

/* The usual time from one sample of a thread to its next: the median of some gaps. */
static uint64_t usual_interval(const struct dated_samples *samples, struct buffer *out)
{
	enum { GAPS = 255 };
	const struct dated_sample *list = samples->list.items;
	uint64_t gaps[GAPS];
	size_t count = 0;

	for (size_t i = 1; i < samples->list.count; i += samples->list.count / GAPS + 1) {
		uint64_t gap = list[i].time - list[i - 1].time;

		if (list[i].task == list[i - 1].task && gap)
			gaps[count++] = gap;
	}
	out->failed |= !sort_by_first_word(gaps, count, sizeof(*gaps));
	return count ? gaps[count / 2] : NS_PER_MS;
}

static void add_meta(struct firefox_writer *writer)
{
	const struct export_model *model = writer->model;
	struct json *json = &writer->json;

	json_object(json, "meta");
	json_unsigned(json, "version", GECKO_VERSION);
	json_unsigned(json, "preprocessedProfileVersion", PROCESSED_VERSION);
	export_model_title(model, &writer->text);
	add_text(writer, "product");
	json_text(json, "importedFrom", "tacho");
	json_scaled(json, "interval", usual_interval(&writer->samples, json->out), NS_AS_MS);
	json_scaled(json, "startTime", export_model_date(model, writer->samples.range.first),
		    NS_AS_MS);
	add_constants(json, "'processType': 0, 'stackwalk': 1, 'symbolicated': true, "
			    "'symbolicationNotSupported': true, 'usesOnlyOneStackType': true, "
			    "'doesNotUseFrameImplementation': true, "
			    "'sourceCodeIsNotOnSearchfox': true, 'markerSchema': []");
	json_array(json, "categories");
	for (size_t i = 0; i < COUNT_OF(categories); i++) {
		json_object(json, NULL);
		json_text(json, "name", categories[i].name);
		json_text(json, "color", categories[i].color);
		add_constants(json, "'subcategories': ['Other']");
		json_end_object(json);
	}
	json_end_array(json);
	add_remarks(writer);
	json_end_object(json);
}

/* Milliseconds for a clock. Else samples, scaled by their periods to keep the shares. */
static void add_samples(struct firefox_writer *writer, const struct dated_sample *samples,
			size_t count)
{
	enum { DECIMALS = 6, SCALE = 1000000 };
	struct weight total = writer->event->totals.selected;
	double scale = SCALE * (double)total.samples / (double)MAX(total.period, 1);
	struct json *json = &writer->json;

	json_object(json, "samples");
	json_unsigned(json, "length", count);
	json_text(json, "weightType", writer->event->is_time ? "tracing-ms" : "samples");
	json_array(json, "stack");
	for (size_t i = 0; i < count; i++)
		json_unsigned(json, NULL, firefox_tables_stack(&writer->tables, samples[i].row));
	json_end_array(json);
	json_array(json, "time");
	for (size_t i = 0; i < count; i++)
		add_time(writer, NULL, samples[i].time);
	json_end_array(json);
	json_array(json, "weight");
	for (size_t i = 0; i < count; i++)
		if (writer->event->is_time)
			json_scaled(json, NULL, samples[i].period, NS_AS_MS);
		else
			json_scaled(json, NULL,
				    (uint64_t)MIN((double)samples[i].period * scale + 0.5, 1e18),
				    DECIMALS);
	json_end_array(json);
	json_end_object(json);
}

/* It goes by the name that it had at its last sample. */
static void add_thread(struct firefox_writer *writer, const struct dated_sample *samples,
		       size_t count)
{
	const struct stack_set *set = &writer->model->set;
	const struct stack_thread *thread =
		&set->threads.items[set->rows.items[samples[count - 1].row].thread];
	struct json *json = &writer->json;

	json_object(json, NULL);
	json_text(json, "name", stack_text(set, thread->name));
	json_text(json, "processName", stack_text(set, thread->process_name));
	buffer_signed(&writer->text, thread->task.pid, 0);
	add_text(writer, "pid");
	json_signed(json, "tid", thread->task.tid);
	json_bool(json, "isMainThread", thread->task.tid == thread->task.pid);
	add_constants(
		json,
		"'processType': 'default', 'processStartupTime': 0, 'processShutdownTime': null");
	add_time(writer, "registerTime", samples->time);
	add_constants(json, "'unregisterTime': null, 'pausedRanges': [], "
			    "'markers': {'length': 0, 'name': [], 'startTime': [], 'endTime': [], "
			    "'phase': [], 'category': [], 'data': []}, "
			    "'nativeSymbols': {'length': 0, 'name': [], 'libIndex': [], "
			    "'address': [], 'functionSize': []}");
	add_samples(writer, samples, count);
	firefox_tables_write(&writer->tables, json);
	json_end_object(json);
}

/* Breakpad reads a build-id's first 16 bytes as a little-endian GUID, and adds an age of 0. */
static void spell_breakpad_id(const struct build_id *id, struct buffer *out)
{
	static const uint8_t order[] = { 3, 2, 1, 0, 5, 4, 7, 6, 8, 9, 10, 11, 12, 13, 14, 15 };

	for (size_t i = 0; i < COUNT_OF(order); i++)
		buffer_printf(out, "%02X", id->bytes[order[i]]);
	buffer_char(out, '0');
}

static void add_library(struct firefox_writer *writer, struct dso *dso)
{
	struct json *json = &writer->json;
	struct build_id_record id = { 0 };
	bool has_id = dso_build_id(dso, &id);

	json_object(json, NULL);
	add_printable(writer, "name", dso_short_name(dso));
	add_printable(writer, "debugName", dso_short_name(dso));
	add_printable(writer, "path", dso_path(dso));
	add_printable(writer, "debugPath", dso_path(dso));
	spell_breakpad_id(&id.build_id, &writer->text);
	add_text(writer, "breakpadId");
	json_text(json, "codeId", has_id ? build_id_spell(&id.build_id).text : NULL);
	json_text(json, "arch", "");
	json_end_object(json);
}

struct error *export_firefox(const struct export_model *model, struct buffer *out)
{
	SCOPED(firefox_writer)
	writer = { .model = model,
		   .event = model->set.events.items,
		   .tables.set = &model->set,
		   .json.out = out };
	struct json *json = &writer.json;

	TRY(dated_samples_make(&model->set, &writer.samples));
	json_object(json, NULL);
	add_meta(&writer);
	json_array(json, "threads");

	const struct dated_sample *samples = writer.samples.list.items;
	for (size_t first = 0, end = 1; end <= writer.samples.list.count; end++)
		if (end == writer.samples.list.count || samples[end].task != samples[first].task) {
			add_thread(&writer, samples + first, end - first);
			first = end;
		}
	json_end_array(json);
	json_array(json, "libs");
	for (uint32_t i = 0; i < writer.tables.libraries.count; i++)
		add_library(&writer, dsos_at(pipeline_dsos(model->pipeline),
					     *keyset_key(&writer.tables.libraries, i, 1) - 1));
	json_end_array(json);
	add_constants(json, "'pages': []");
	json_end_object(json);
	TRY_ALLOC(!out->failed);
	return NULL;
}
