/* The Gecko profiler's own format, version 24, which the Firefox Profiler and others import. */
#include "analysis/export/stack_times.h"
#include "view/export/export.h"
#include "view/format/json.h"

enum { GECKO_VERSION = 24, NS_AS_MS = 6 };

/* The tables are one thread's. A frame and its text have the same number. */
struct gecko_writer {
	const struct stack_set *set;
	struct dated_samples samples;
	struct keyset frames; /* by the set's number */
	struct keyset stacks; /* by the caller's number plus one, and the frame's */
	MAP(uint32_t) stack_of_row;
	struct stack_path path;
	struct buffer text;
	struct json json;
};

static void gecko_writer_release(struct gecko_writer *writer)
{
	dated_samples_release(&writer->samples);
	keyset_release(&writer->frames);
	keyset_release(&writer->stacks);
	map_release(&writer->stack_of_row);
	stack_path_release(&writer->path);
	buffer_release(&writer->text);
}

/* Opens the table's object, and its array of rows. The names have spaces between them. */
static void begin_table(struct json *json, const char *key, const char *columns)
{
	json_object(json, key);
	json_object(json, "schema");
	for (unsigned number = 0; *columns; columns += strspn(columns, " ")) {
		char name[sizeof("responsiveness")] = { 0 };
		size_t length = strcspn(columns, " ");

		memcpy(name, columns, MIN(length, sizeof(name) - 1));
		json_unsigned(json, name, number++);
		columns += length;
	}
	json_end_object(json);
	json_array(json, "data");
}

static void end_table(struct json *json)
{
	json_end_array(json);
	json_end_object(json);
}

static void add_empty_array(struct json *json, const char *key)
{
	json_array(json, key);
	json_end_array(json);
}

/* One more than the number of the row's stack, or 0 if that is empty. */
static MUST_USE struct error *find_stack(struct gecko_writer *writer, uint32_t row, uint32_t *out)
{
	bool is_new;
	uint32_t *stack = map_add(&writer->stack_of_row, MAP_KEY(row), &is_new);

	writer->path.frames.count = 0;
	TRY_ALLOC(stack && (!is_new || stack_path_add(&writer->path, writer->set,
						      writer->set->rows.items[row].stack)));
	vec_for_each(frame, &writer->path.frames) {
		uint32_t own = keyset_add(&writer->frames, MAP_KEY(*frame), 1);

		TRY_ALLOC(own != KEY_NONE);
		*stack = keyset_add(&writer->stacks, MAP_KEY(*stack, own), 2);
		TRY_ALLOC(*stack != KEY_NONE);
		++*stack;
	}
	*out = *stack;
	return NULL;
}

static const struct stack_frame *frame_at(const struct gecko_writer *writer, uint32_t number)
{
	return &writer->set->frames.items[*keyset_key(&writer->frames, number, 1)];
}

static void add_frames(struct gecko_writer *writer)
{
	enum { UNUSED_COLUMNS = 4 };
	struct json *json = &writer->json;

	begin_table(json, "frameTable",
		    "location relevantForJS innerWindowID implementation optimizations line column "
		    "category subcategory");
	for (uint32_t i = 0; i < writer->frames.count; i++) {
		json_array(json, NULL);
		json_unsigned(json, NULL, i);
		json_bool(json, NULL, false);
		json_unsigned(json, NULL, 0);
		for (size_t column = 0; column < UNUSED_COLUMNS; column++)
			json_null(json, NULL);
		json_unsigned(json, NULL, frame_at(writer, i)->kind == CODE_KERNEL);
		json_null(json, NULL);
		json_end_array(json);
	}
	end_table(json);
	json_array(json, "stringTable");
	for (uint32_t i = 0; i < writer->frames.count; i++) {
		const struct stack_frame *frame = frame_at(writer, i);

		writer->text.size = 0;
		buffer_text(&writer->text, stack_text(writer->set, frame->name));
		if (frame->dso)
			buffer_printf(&writer->text, " (in %s)",
				      stack_text(writer->set, frame->dso));
		json_text(json, NULL, buffer_as_text(&writer->text));
	}
	json_end_array(json);
}

static void add_stacks(struct gecko_writer *writer)
{
	struct json *json = &writer->json;

	begin_table(json, "stackTable", "prefix frame");
	for (uint32_t i = 0; i < writer->stacks.count; i++) {
		const uint64_t *stack = keyset_key(&writer->stacks, i, 2);

		json_array(json, NULL);
		json_optional(json, NULL, stack[0] - 1, stack[0]);
		json_unsigned(json, NULL, stack[1]);
		json_end_array(json);
	}
	end_table(json);
}

static MUST_USE struct error *add_thread(struct gecko_writer *writer,
					 const struct dated_sample *first,
					 const struct dated_sample *end)
{
	const struct stack_set *set = writer->set;
	const struct stack_thread *thread =
		&set->threads.items[set->rows.items[end[-1].row].thread];
	struct json *json = &writer->json;

	keyset_clear(&writer->frames);
	keyset_clear(&writer->stacks);
	map_clear(&writer->stack_of_row);
	json_object(json, NULL);
	json_signed(json, "tid", thread->task.tid);
	json_signed(json, "pid", thread->task.pid);
	json_text(json, "name", stack_text(set, thread->name));
	begin_table(json, "markers", "name startTime endTime phase category data");
	end_table(json);
	begin_table(json, "samples", "stack time responsiveness");
	for (const struct dated_sample *sample = first; sample < end; sample++) {
		uint32_t stack;

		TRY(find_stack(writer, sample->row, &stack));
		json_array(json, NULL);
		json_optional(json, NULL, stack - 1, stack);
		json_scaled(json, NULL, sample->time - writer->samples.range.first, NS_AS_MS);
		json_unsigned(json, NULL, 0);
		json_end_array(json);
	}
	end_table(json);
	add_frames(writer);
	add_stacks(writer);
	json_unsigned(json, "registerTime", 0);
	json_null(json, "unregisterTime");
	json_text(json, "processType", "default");
	json_end_object(json);
	return NULL;
}

static void add_category(struct json *json, const char *name, const char *color)
{
	json_object(json, NULL);
	json_text(json, "name", name);
	json_text(json, "color", color);
	json_array(json, "subcategories");
	json_text(json, NULL, "Other");
	json_end_array(json);
	json_end_object(json);
}

static void add_meta(struct gecko_writer *writer, const struct export_model *model,
		     struct gecko_colors colors)
{
	const struct stack_event *event = model->set.events.items;
	struct weight total = event->totals.selected;
	struct json *json = &writer->json;

	json_object(json, "meta");
	json_unsigned(json, "version", GECKO_VERSION);
	export_model_title(model, &writer->text);
	json_text(json, "product", buffer_as_text(&writer->text));
	json_scaled(json, "interval",
		    event->is_time ? total.period / MAX(total.samples, 1) : NS_PER_MS, NS_AS_MS);
	json_scaled(json, "startTime", export_model_date(model, writer->samples.range.first),
		    NS_AS_MS);
	json_null(json, "shutdownTime");
	json_unsigned(json, "processType", 0);
	json_unsigned(json, "stackwalk", 1);
	json_unsigned(json, "debug", 0);
	json_unsigned(json, "gcpoison", 0);
	json_unsigned(json, "asyncstack", 1);
	json_bool(json, "presymbolicated", true);
	json_array(json, "categories");
	add_category(json, "User", colors.user);
	add_category(json, "Kernel", colors.kernel);
	json_end_array(json);
	add_empty_array(json, "markerSchema");
	json_end_object(json);
}

struct error *export_gecko(const struct export_model *model, struct gecko_colors colors,
			   struct buffer *out)
{
	SCOPED(gecko_writer) writer = { .set = &model->set, .json.out = out };
	struct json *json = &writer.json;

	TRY(dated_samples_make(&model->set, &writer.samples));
	json_object(json, NULL);
	add_meta(&writer, model, colors);
	json_array(json, "threads");

	const struct dated_sample *first = writer.samples.list.items;
	vec_for_each(last, &writer.samples.list)
		if (last == &vec_last(&writer.samples.list) || last[1].task != last->task) {
			TRY(add_thread(&writer, first, last + 1));
			first = last + 1;
		}
	json_end_array(json);
	add_empty_array(json, "libs");
	add_empty_array(json, "processes");
	add_empty_array(json, "pausedRanges");
	json_end_object(json);
	if (pipeline_recording(model->pipeline)->has_timed)
		notes_add(model->notes,
			  "this format has no weights, so waits do not get their true shares\n"
			  "'tacho export --format firefox' has them.");
	TRY_ALLOC(!out->failed && !writer.text.failed);
	return NULL;
}
