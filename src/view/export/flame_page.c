/* Fills the page in view/export/page with a profile. page/data.js reads what this writes. */
#include "analysis/export/stack_times.h"
#include "view/export/flame.h"
#include "view/export/page_lanes.h"
#include "view/export/page_numbers.h"
#include "view/format/json.h"
#include "view/format/markup.h"

/* Made by tools/embed-page: the page around its three slots. */
extern const char page_before_title[], page_before_facts[], page_before_numbers[], page_end[];

static void add_stacks(const struct stack_set *set, struct buffer *out)
{
	vec_for_each(frame, &set->frames) {
		page_add_number(out, frame->name);
		page_add_number(out, frame->dso);
		page_add_number(out, frame->kind << 1 | frame->inline_depth);
		page_add_number(out, frame->line);
		if (frame->line) {
			page_add_number(out, frame->file);
			page_add_number(out, frame->source_text);
		}
	}
	for (uint32_t node = 1; node < set->nodes.count; node++) {
		page_add_number(out, node - set->nodes.items[node].caller);
		page_add_number(out, set->nodes.items[node].frame);
	}
	vec_for_each(thread, &set->threads) {
		page_add_number(out, (uint32_t)thread->task.pid);
		page_add_number(out, (uint32_t)thread->task.tid);
		page_add_number(out, thread->name);
		page_add_number(out, thread->process_name);
	}
}

/* Most sums are of samples with the same period as those before, which then is not repeated. */
static void add_sum(const struct slot_sum *sum, bool last_of_row, uint64_t *period,
		    struct buffer *out)
{
	bool usual = sum->weight.period == sum->weight.samples * *period;

	page_add_number(out, sum->key % MAX_SLOTS << 1 | last_of_row);
	page_add_number(out, sum->weight.samples << 1 | usual);
	if (usual)
		return;
	page_add_number(out, sum->weight.period);
	if (sum->weight.samples == 1)
		*period = sum->weight.period;
}

/* The page keeps the sums by event and slot, and so makes room for them before it reads them. */
static void add_sum_counts(const struct stack_set *set, const struct time_slots *slots,
			   struct buffer *out)
{
	size_t cells = set->events.count * slots->count;
	AUTO_FREE uint32_t *counts = calloc(cells, sizeof(*counts));

	out->failed |= !counts;
	if (!counts)
		return;
	vec_for_each(sum, &slots->sums)
		counts[(size_t)set->rows.items[sum->key >> SLOT_BITS].event * slots->count +
		       sum->key % MAX_SLOTS]++;
	for (size_t i = 0; i < cells; i++)
		page_add_number(out, counts[i]);
}

static void add_rows(const struct stack_set *set, const struct time_slots *slots,
		     struct buffer *out)
{
	const struct slot_sum *sums = slots->sums.items;
	struct stack_row former = { 0 };
	uint64_t period = 0;

	for (size_t i = 0, count = slots->sums.count; i < count; i++) {
		uint64_t number = sums[i].key >> SLOT_BITS;
		const struct stack_row *row = &set->rows.items[number];

		if (!i || sums[i - 1].key >> SLOT_BITS != number) {
			bool new_event = row->event != former.event;
			uint64_t onward = row->stack.outer - (new_event ? 0 : former.stack.outer);

			page_add_number(out, onward << 1 | new_event);
			if (new_event)
				page_add_number(out, row->event);
			page_add_number(out, row->stack.inner);
			page_add_number(out, row->thread);
			former = *row;
		}
		add_sum(&sums[i], i + 1 == count || sums[i + 1].key >> SLOT_BITS != number, &period,
			out);
	}
}

static void add_notes(struct json *json, const struct notes *notes)
{
	SCOPED(buffer) text = { 0 };

	json_array(json, "notes");
	vec_for_each(note, &notes->texts) {
		text.size = 0;
		export_model_note(*note, &text);
		json_text(json, NULL, buffer_as_text(&text));
	}
	json_end_array(json);
	json->out->failed |= text.failed;
}

static void add_events(const struct export_model *model, struct json *json)
{
	json_array(json, "events");
	vec_for_each(event, &model->set.events) {
		json_object(json, NULL);
		json_text(json, "name", event->name);
		json_bool(json, "isTime", event->is_time);
		json_bool(json, "isBase", event->is_base);
		json_real(json, "scale", event->is_base ? model->base_scale : 1, 9);
		json_unsigned(json, "grain", event->grain);
		json_end_object(json);
	}
	json_end_array(json);
}

static void add_facts(const struct export_model *model, const struct time_slots *slots,
		      const struct lanes *lanes, bool inverted, struct buffer *out)
{
	const struct stack_set *set = &model->set;
	struct json json = { .out = out };

	json_object(&json, NULL);
	json_bool(&json, "inverted", inverted);
	json_bool(&json, "showsCommands", export_model_shows_commands(model));
	json_bytes(&json, "overview", model->overview.data, model->overview.size);
	add_notes(&json, model->notes);
	add_events(model, &json);
	json_bool(&json, "hasSource", set->sources);
	json_unsigned(&json, "start", slots->start - MIN(set->start, slots->start));
	json_unsigned(&json, "slotWidth", slots->width);
	json_unsigned(&json, "slots", slots->count);
	json_unsigned(&json, "sites", set->frames.count);
	json_unsigned(&json, "nodes", set->nodes.count);
	json_unsigned(&json, "threads", set->threads.count);
	json_unsigned(&json, "rows", set->rows.count);
	json_unsigned(&json, "sums", slots->sums.count);
	page_lanes_add_facts(lanes, slots->start, &json);
	json_array(&json, "texts");
	vec_for_each(text, &set->texts)
		json_text(&json, NULL, *text);
	json_end_array(&json);
	json_end_object(&json);
}

/* Without a '<', nothing can end the element that holds the JSON, or open a comment in it. */
static void add_inert(const char *json, struct buffer *out)
{
	for (size_t length; json[length = strcspn(json, "<")]; json += length + 1) {
		buffer_add(out, json, length);
		buffer_text(out, "\\u003c");
	}
	buffer_text(out, json);
}

struct error *flame_page(const struct export_model *model, bool inverted, struct buffer *out)
{
	SCOPED(time_slots) slots = { 0 };
	SCOPED(lanes) lanes = { 0 };
	SCOPED(buffer) title = { 0 };
	SCOPED(buffer) facts = { 0 };

	TRY(time_slots_make(&model->set, &slots));
	TRY(page_lanes_make(model, &lanes));
	export_model_title(model, &title);
	add_facts(model, &slots, &lanes, inverted, &facts);

	buffer_text(out, page_before_title);
	markup_text(title.data, title.size, out);
	buffer_text(out, page_before_facts);
	add_inert(buffer_as_text(&facts), out);
	buffer_text(out, page_before_numbers);
	add_stacks(&model->set, out);
	add_sum_counts(&model->set, &slots, out);
	add_rows(&model->set, &slots, out);
	page_lanes_add_numbers(&lanes, out);
	buffer_text(out, page_end);
	TRY_ALLOC(!title.failed && !facts.failed && !out->failed);
	return NULL;
}
