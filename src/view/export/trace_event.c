/* Lanes in the Trace Event Format, which Perfetto and Chromium's about:tracing read. */
#include "analysis/export/lanes.h"
#include "view/export/export.h"
#include "view/format/json.h"

enum { MICROSECOND_DECIMALS = 3, MOST_FRAMES = 64, ID_LIMIT = 1 << 22 };

struct trace_writer {
	const struct stack_set *set;
	const struct lanes *lanes;
	struct json json;
	struct buffer text;
	uint64_t last_id; /* of a flow or a call */
};

DEFINE_RELEASE(trace_writer, buffer, text)

/* Viewers take equal ids for one thread, so a later holder gets one that Linux never gives out. */
static int64_t id_of(const struct trace_writer *writer, const struct lane *lane)
{
	return lane->reuses_id ? ID_LIMIT + (lane - writer->lanes->list.items) : lane->task.tid;
}

/* Without a lane, the event is of a process of its own, which stands for all. */
static void begin_event(struct trace_writer *writer, const char *phase, const char *category,
			const char *name, const struct lane *lane)
{
	struct json *json = &writer->json;

	json_object(json, NULL);
	json_text(json, "ph", phase);
	json_text(json, "cat", category);
	json_text(json, "name", name);
	json_signed(json, "pid",
		    lane ? id_of(writer, &writer->lanes->list.items[lane->leader]) : 0);
	json_signed(json, "tid", lane ? id_of(writer, lane) : 0);
}

static void add_time(struct trace_writer *writer, const char *key, uint64_t time)
{
	json_scaled(&writer->json, key, time, MICROSECOND_DECIMALS);
}

/* Up to its arguments, which end_with_arguments closes. */
static void begin_slice(struct trace_writer *writer, const char *category, const char *name,
			const struct lane *lane, struct time_range range)
{
	begin_event(writer, "X", category, name, lane);
	add_time(writer, "ts", range.first);
	add_time(writer, "dur", range.last - range.first);
	json_object(&writer->json, "args");
}

static void end_with_arguments(struct trace_writer *writer)
{
	json_end_object(&writer->json);
	json_end_object(&writer->json);
}

static void add_name(struct trace_writer *writer, const char *what, const char *name,
		     const struct lane *lane)
{
	begin_event(writer, "M", "__metadata", what, lane);
	json_object(&writer->json, "args");
	json_text(&writer->json, "name", name);
	end_with_arguments(writer);
}

static const char *title_of(const struct lanes *lanes, const struct lane *lane)
{
	const char *command_line = lanes_text(lanes, lane->command_line);

	return *command_line ? command_line : lanes_text(lanes, lane->name);
}

/* Without the made-up frame: a wait's leaf, or a wake-up's root. */
static void add_stack(struct trace_writer *writer, const char *key, uint32_t row)
{
	const struct stack_set *set = writer->set;
	struct stack_walk walk = { .set = set, .left = set->rows.items[row].stack };
	struct buffer *text = &writer->text;
	bool is_wakeup = stack_row_is_wakeup(&set->rows.items[row]);

	text->size = 0;
	if (!is_wakeup)
		stack_walk_next(&walk);
	for (unsigned depth = 0; depth <= MOST_FRAMES && stack_walk_next(&walk); depth++) {
		if (is_wakeup && !walk.left.inner && !walk.left.outer)
			break;
		buffer_text(text, depth ? "\n" : "");
		buffer_text(text, depth < MOST_FRAMES
					  ? stack_text(set, set->frames.items[walk.frame].name)
					  : "...");
	}
	if (text->size)
		json_bytes(&writer->json, key, text->data, text->size);
}

static void add_waker(struct trace_writer *writer, const struct lane_interval *wait)
{
	if (wait->waker != KEY_NONE) {
		const struct lane *waker = &writer->lanes->list.items[wait->waker];

		json_text(&writer->json, "waker", lanes_text(writer->lanes, waker->name));
		json_signed(&writer->json, "waker_tid", waker->task.tid);
	} else if (wait->waker_kind != WAKER_NONE) {
		json_text(&writer->json, "waker", waker_kind_name(wait->waker_kind));
	}
	if (wait->waker_kind >= WAKER_THREAD && wait->waker_row != KEY_NONE)
		add_stack(writer, "waker_stack", wait->waker_row);
}

/* An arrow, from the waker's slice at that moment to the one that follows the sleep. */
static void add_flow(struct trace_writer *writer, const struct lane *lane,
		     const struct lane_interval *wait)
{
	const struct lane *waker = &writer->lanes->list.items[wait->waker];

	if (!waker->is_shown)
		return;
	writer->last_id++;
	for (int ends = 0; ends <= 1; ends++) {
		begin_event(writer, ends ? "f" : "s", "wakeup", "wake-up", ends ? lane : waker);
		add_time(writer, "ts", wait->end);
		json_unsigned(&writer->json, "id", writer->last_id);
		json_end_object(&writer->json);
	}
}

static const char *name_of(const struct trace_writer *writer, const struct lane_interval *interval)
{
	static const char *const states[] = { [LANE_RUNNING] = "running",
					      [LANE_SAMPLED] = "running (estimated)",
					      [LANE_RUNNABLE] = "[runnable]",
					      [LANE_BLOCKED] = "[blocked]" };
	const struct stack_set *set = writer->set;

	if (interval->row == KEY_NONE)
		return states[interval->state];

	enum code_kind kind = stack_leaf_kind(set, set->rows.items[interval->row].stack);
	return time_categories[CATEGORY_OF(kind)].frame;
}

static void add_interval(struct trace_writer *writer, const struct lane *lane,
			 const struct lane_interval *interval)
{
	const char *category = lane_state_runs(interval->state)	  ? "running"
			       : interval->state == LANE_RUNNABLE ? "runnable"
								  : "blocked";

	begin_slice(writer, category, name_of(writer, interval), lane,
		    (struct time_range){ interval->start, interval->end });
	if (interval->row != KEY_NONE)
		add_stack(writer, "stack", interval->row);
	add_waker(writer, interval);
	end_with_arguments(writer);
	if (interval->waker != KEY_NONE)
		add_flow(writer, lane, interval);
}

static void add_lane(struct trace_writer *writer, const struct lane *lane)
{
	add_name(writer, "thread_name", lanes_text(writer->lanes, lane->name), lane);
	begin_slice(writer, "life", title_of(writer->lanes, lane), lane,
		    (struct time_range){ lane->start, lane->end });
	json_signed(&writer->json, "pid", lane->task.pid);
	json_signed(&writer->json, "tid", lane->task.tid);
	end_with_arguments(writer);
	vec_for_each(interval, &lane->intervals.list)
		add_interval(writer, lane, interval);
}

/* Asynchronous, since a call begins and ends in the middle of its thread's slices. */
static void add_calls(struct trace_writer *writer, const struct lane *calls)
{
	const struct lanes *lanes = writer->lanes;

	vec_for_each(call, &calls->intervals.list) {
		writer->last_id++;
		for (int ends = 0; ends <= 1; ends++) {
			begin_event(writer, ends ? "e" : "b", "call",
				    lanes_text(lanes, call->target),
				    &lanes->list.items[calls->caller]);
			add_time(writer, "ts", ends ? call->end : call->start);
			json_object(&writer->json, "id2");
			json_address(&writer->json, "local", writer->last_id);
			json_end_object(&writer->json);
			json_object(&writer->json, "args");
			json_signed(&writer->json, "tid", calls->task.tid);
			end_with_arguments(writer);
		}
	}
}

static MUST_USE struct error *add_processes(struct trace_writer *writer)
{
	const struct lanes *lanes = writer->lanes;
	AUTO_FREE bool *is_named = calloc(lanes->list.count, sizeof(*is_named));

	TRY_ALLOC(is_named);
	vec_for_each(lane, &lanes->list) {
		if (lane->call_depth)
			add_calls(writer, lane);
		if (!lane->is_shown || lane->call_depth)
			continue;
		if (!is_named[lane->leader])
			add_name(writer, "process_name",
				 title_of(lanes, &lanes->list.items[lane->leader]), lane);
		is_named[lane->leader] = true;
		add_lane(writer, lane);
	}
	return NULL;
}

static MUST_USE struct error *add_busy_cpus(struct trace_writer *writer)
{
	bool is_estimate = writer->lanes->basis == BASIS_SAMPLES;
	SCOPED(busy_steps) steps = { 0 };

	TRY(lanes_count_busy(writer->lanes, &steps));
	if (steps.list.count)
		add_name(writer, "process_name", "all threads", NULL);
	vec_for_each(step, &steps.list) {
		begin_event(writer, "C", "busy", is_estimate ? "busy (estimated)" : "busy", NULL);
		add_time(writer, "ts", step->time);
		json_object(&writer->json, "args");
		json_signed(&writer->json, "CPUs", step->threads);
		end_with_arguments(writer);
	}
	return NULL;
}

struct error *export_trace_event(const struct export_model *model, struct buffer *out)
{
	SCOPED(lanes) lanes = { 0 };
	SCOPED(trace_writer)
	writer = { .set = &model->set, .lanes = &lanes, .json = { .out = out, .open_depth = 2 } };
	struct json *json = &writer.json;

	TRY(lanes_make(&model->set, model->pipeline, model->request->command_lines, model->notes,
		       &lanes));
	if (!lanes.list.count)
		return error_new(ERROR_UNSUPPORTED,
				 "the samples of %s lack their times or their threads\n"
				 "Record again with -T, or choose another format.",
				 pipeline_recording(model->pipeline)->path);
	lanes_explain(&lanes, model->notes);
	json_object(json, NULL);
	json_array(json, "traceEvents");
	TRY(add_busy_cpus(&writer));
	TRY(add_processes(&writer));
	json_end_array(json);
	json_text(json, "displayTimeUnit", "ns");
	json_object(json, "otherData");
	json_bytes(json, "overview", model->overview.data, model->overview.size);
	json_notes(json, model->notes);
	json_end_object(json);
	json_end_object(json);
	TRY_ALLOC(!out->failed && !writer.text.failed);
	return NULL;
}
