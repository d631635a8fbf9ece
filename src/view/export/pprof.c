/* pprof's profile.proto. The set's texts are the first of its strings. */
#include "abi/python_frames.h"
#include "base/text.h"
#include "view/export/export.h"
#include "view/format/protobuf.h"

/* The fields of each message, which count from 1. */
enum {
	PROFILE_SAMPLE_TYPE = 1,
	PROFILE_SAMPLE,
	PROFILE_MAPPING,
	PROFILE_LOCATION,
	PROFILE_FUNCTION,
	PROFILE_STRING,
	PROFILE_TIME = 9,
	PROFILE_DURATION,
	PROFILE_PERIOD_TYPE,
	PROFILE_PERIOD,
	PROFILE_COMMENT,
	PROFILE_DEFAULT_TYPE,
};
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT, LABEL_NUMBER };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_ADDRESS, LOCATION_LINE };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYSTEM_NAME, FUNCTION_FILE, FUNCTION_START_LINE };
enum {
	MAPPING_ID = 1,
	MAPPING_LIMIT = 3,
	MAPPING_FILE = 5,
	MAPPING_BUILD_ID,
	MAPPING_HAS_FUNCTIONS,
	MAPPING_HAS_FILES,
	MAPPING_HAS_LINES,
	MAPPING_HAS_INLINES,
};

/* An event's time is divided by where the thread was: on a CPU, then each category off it. */
static size_t state_of(enum code_kind leaf)
{
	if (leaf < CODE_TIMED)
		return 0;
	return 1 + time_broadly(TIME_OFF_CPU + (leaf - CODE_TIMED)) - TIME_OFF_CPU;
}

struct binary_use {
	uint64_t samples; /* with a frame in it, unless it is a library or the kernel */
	bool used, has_lines;
};

struct pprof_writer {
	const struct export_model *model;
	const struct stack_set *set;
	struct buffer *out;
	struct buffer message, part, locations, text;
	uint64_t strings;
	uint64_t process_key, thread_key, pid_key, tid_key;
	size_t states; /* by which the time is divided, or 0 */
	struct keyset functions;
	bool *located; /* by frame */
	struct binary_use *binaries;
	size_t binary_count;
};

static void pprof_writer_release(struct pprof_writer *writer)
{
	buffer_release(&writer->message);
	buffer_release(&writer->part);
	buffer_release(&writer->locations);
	buffer_release(&writer->text);
	keyset_release(&writer->functions);
	free(writer->located);
	free(writer->binaries);
}

/* Readers insist on UTF-8. */
static uint64_t add_string(struct pprof_writer *writer, const char *text, const char *suffix)
{
	export_model_note(text, &writer->text);
	buffer_text(&writer->text, suffix);
	protobuf_nest(writer->out, PROFILE_STRING, &writer->text);
	return writer->strings++;
}

static uint64_t add_type(struct pprof_writer *writer, unsigned field, const char *name,
			 const char *suffix, bool is_time)
{
	uint64_t string = add_string(writer, name, suffix);

	protobuf_number(&writer->message, TYPE_NAME, string);
	protobuf_number(&writer->message, TYPE_UNIT,
			add_string(writer, is_time ? "nanoseconds" : "count", ""));
	protobuf_nest(writer->out, field, &writer->message);
	return string;
}

/* A lone event gets the names that stores know from Go's profiles. */
static void add_types(struct pprof_writer *writer)
{
	const struct stack_set *set = writer->set;
	bool lone = set->events.count == 1;

	vec_for_each(event, &set->events) {
		struct weight total = event->totals.selected;
		const char *name = !lone || !event->is_time ? event->name
				   : writer->states	    ? "wall"
							    : "cpu";

		add_type(writer, PROFILE_SAMPLE_TYPE, lone ? "" : name,
			 lone ? "samples" : "_samples", false);

		uint64_t string = add_type(writer, PROFILE_SAMPLE_TYPE, name, "", event->is_time);
		if (event != set->events.items)
			continue;
		protobuf_number(writer->out, PROFILE_DEFAULT_TYPE, string);
		add_type(writer, PROFILE_PERIOD_TYPE, name, "", event->is_time);
		protobuf_number(writer->out, PROFILE_PERIOD,
				MIN(total.period / MAX(total.samples, 1), INT64_MAX));
	}
	for (size_t i = 0; i < writer->states; i++)
		add_type(writer, PROFILE_SAMPLE_TYPE,
			 i ? time_categories[TIME_OFF_CPU + i - 1].key : "cpu", "", true);
}

static uint64_t function_id(struct pprof_writer *writer, const struct stack_frame *frame)
{
	/* pprof takes a system name with "::" for C++, and would cut "<module>" out of it. */
	bool is_python = text_starts(writer->set->texts.items[frame->name], PYTHON_FRAME_PREFIX);
	uint64_t key[] = { pack_pair(frame->name, is_python ? 0 : frame->linkage_name),
			   pack_pair(frame->file, frame->start_line) };
	uint32_t number = keyset_add(&writer->functions, key, COUNT_OF(key));

	writer->out->failed |= number == KEY_NONE;
	return number + UINT64_C(1);
}

/* A location is the walk's frame with those that it is inlined into, which the walk passes. */
static uint64_t take_location(struct pprof_writer *writer, struct stack_walk *walk)
{
	const struct stack_frame *frames = writer->set->frames.items, *frame = &frames[walk->frame];
	uint64_t id = walk->frame + UINT64_C(1);
	bool is_new = !writer->located[walk->frame];

	writer->located[walk->frame] = true;
	if (is_new) {
		protobuf_number(&writer->message, LOCATION_ID, id);
		protobuf_number(&writer->message, LOCATION_MAPPING, frame->binary);
		protobuf_number(&writer->message, LOCATION_ADDRESS, frame->address);
		writer->binaries[frame->binary].used = true;
		writer->binaries[frame->binary].has_lines |= frame->line > 0;
	}
	do {
		frame = &frames[walk->frame];
		if (is_new) {
			protobuf_number(&writer->part, LINE_FUNCTION, function_id(writer, frame));
			protobuf_number(&writer->part, LINE_NUMBER, frame->line);
			protobuf_nest(&writer->message, LOCATION_LINE, &writer->part);
		}
	} while (frame->inline_depth && stack_walk_next(walk));
	if (is_new)
		protobuf_nest(writer->out, PROFILE_LOCATION, &writer->message);
	return id;
}

static void add_label(struct pprof_writer *writer, uint64_t key, unsigned field, uint64_t value)
{
	protobuf_number(&writer->part, LABEL_KEY, key);
	protobuf_number(&writer->part, field, value);
	protobuf_nest(&writer->message, SAMPLE_LABEL, &writer->part);
}

static void add_values(struct pprof_writer *writer, const struct stack_row *row)
{
	size_t state = state_of(stack_leaf_kind(writer->set, row->stack));
	uint64_t period = MIN(row->weight.period, INT64_MAX);

	for (uint32_t event = 0; event < writer->set->events.count; event++) {
		buffer_varint(&writer->part, event == row->event ? row->weight.samples : 0);
		buffer_varint(&writer->part, event == row->event ? period : 0);
	}
	for (size_t i = 0; i < writer->states; i++)
		buffer_varint(&writer->part, i == state ? period : 0);
	protobuf_nest(&writer->message, SAMPLE_VALUES, &writer->part);
}

static void add_sample(struct pprof_writer *writer, const struct stack_row *row)
{
	const struct stack_thread *thread = &writer->set->threads.items[row->thread];

	for (struct stack_walk walk = { .set = writer->set, .left = row->stack };
	     stack_walk_next(&walk);) {
		const struct stack_frame *frame = &writer->set->frames.items[walk.frame];

		if (frame->kind == CODE_USER)
			writer->binaries[frame->binary].samples += row->weight.samples;
		buffer_varint(&writer->locations, take_location(writer, &walk));
	}
	protobuf_nest(&writer->message, SAMPLE_LOCATIONS, &writer->locations);
	add_values(writer, row);
	add_label(writer, writer->process_key, LABEL_TEXT, thread->process_name);
	add_label(writer, writer->thread_key, LABEL_TEXT, thread->name);
	add_label(writer, writer->pid_key, LABEL_NUMBER, (uint64_t)(int64_t)thread->task.pid);
	add_label(writer, writer->tid_key, LABEL_NUMBER, (uint64_t)(int64_t)thread->task.tid);
	protobuf_nest(writer->out, PROFILE_SAMPLE, &writer->message);
}

static void add_functions(struct pprof_writer *writer)
{
	for (uint32_t i = 0; i < writer->functions.count; i++) {
		const uint64_t *key = keyset_key(&writer->functions, i, 2);

		protobuf_number(&writer->message, FUNCTION_ID, i + UINT64_C(1));
		protobuf_number(&writer->message, FUNCTION_NAME, key[0] >> 32);
		protobuf_number(&writer->message, FUNCTION_SYSTEM_NAME, (uint32_t)key[0]);
		protobuf_number(&writer->message, FUNCTION_FILE, key[1] >> 32);
		protobuf_number(&writer->message, FUNCTION_START_LINE, (uint32_t)key[1]);
		protobuf_nest(writer->out, PROFILE_FUNCTION, &writer->message);
	}
}

/* One for all processes. A mapping of the whole address space tells pprof: addresses as linked. */
static void add_mapping(struct pprof_writer *writer, size_t binary)
{
	struct dso *dso = dsos_at(pipeline_dsos(writer->model->pipeline), binary - 1);
	struct buffer *message = &writer->message;
	struct build_id_record id;

	protobuf_number(message, MAPPING_ID, binary);
	protobuf_number(message, MAPPING_LIMIT, UINT64_MAX);
	protobuf_number(message, MAPPING_FILE, add_string(writer, dso_path(dso), ""));
	if (dso_build_id(dso, &id))
		protobuf_number(message, MAPPING_BUILD_ID,
				add_string(writer, build_id_spell(&id.build_id).text, ""));
	protobuf_number(message, MAPPING_HAS_FUNCTIONS, true);
	for (unsigned field = MAPPING_HAS_FILES; field <= MAPPING_HAS_INLINES; field++)
		protobuf_number(message, field, writer->binaries[binary].has_lines);
	protobuf_nest(writer->out, PROFILE_MAPPING, message);
}

/* Readers take the first for the main program. */
static void add_mappings(struct pprof_writer *writer)
{
	const struct binary_use *uses = writer->binaries;
	size_t first = 0;

	for (size_t i = 1; i < writer->binary_count; i++)
		if (uses[i].used && (!first || uses[i].samples > uses[first].samples))
			first = i;
	if (first)
		add_mapping(writer, first);
	for (size_t i = 1; i < writer->binary_count; i++)
		if (uses[i].used && i != first)
			add_mapping(writer, i);
}

struct error *export_pprof(const struct export_model *model, struct buffer *out)
{
	const struct stack_set *set = &model->set;
	const struct stream_counts *counts = &pipeline_counts(model->pipeline)->records;
	size_t binaries = dsos_count(pipeline_dsos(model->pipeline)) + 1;
	SCOPED(pprof_writer)
	writer = { .model = model,
		   .set = set,
		   .out = out,
		   .located = calloc(set->frames.count + 1, sizeof(bool)),
		   .binaries = calloc(binaries, sizeof(struct binary_use)),
		   .binary_count = binaries };

	TRY_ALLOC(writer.located && writer.binaries);
	vec_for_each(frame, &set->frames)
		if (set->events.count == 1 && frame->kind >= CODE_TIMED)
			writer.states = MAX(writer.states,
					    1 + MAX(state_of(frame->kind),
						    state_of(CODE_OF(TIME_ALREADY_WAITING))));
	vec_for_each(text, &set->texts)
		add_string(&writer, *text, "");
	writer.process_key = add_string(&writer, "process", "");
	writer.thread_key = add_string(&writer, "thread", "");
	writer.pid_key = add_string(&writer, "pid", "");
	writer.tid_key = add_string(&writer, "tid", "");
	add_types(&writer);
	vec_for_each(row, &set->rows)
		add_sample(&writer, row);
	add_functions(&writer);
	add_mappings(&writer);
	protobuf_number(out, PROFILE_TIME, export_model_date(model, counts->first_time));
	protobuf_number(out, PROFILE_DURATION, counts->last_time - counts->first_time);
	vec_for_each(note, &model->notes->texts)
		protobuf_number(out, PROFILE_COMMENT, add_string(&writer, *note, ""));
	TRY_ALLOC(!out->failed);
	return NULL;
}
