#include "view/export/page_lanes.h"

#include "timing/thread_log.h"
#include "view/export/page_numbers.h"

/* Each comes to some 8 MB of page. */
enum { MOST_INTERVALS = 1000000, MOST_SAMPLES = 1500000 };
enum { MOST_SAMPLES_ALONE = 100000 };

enum { HAS_GAP = 1 << 3, HAS_ROW = 1 << 4, WAKER_KIND_BITS = 3 };

/* Whether the page can weigh any range of time. Else it goes by whole slots. */
static bool is_exact(const struct lanes *lanes)
{
	return !lanes->summed_grain && lanes->sample_count <= MOST_SAMPLES;
}

/* Its lane would repeat the timeline, at several times the page's size and cost. */
static bool is_one_much_sampled_thread(const struct export_model *model)
{
	const struct stack_set *set = &model->set;
	uint64_t samples = 0;

	vec_for_each(event, &set->events)
		samples += event->totals.selected.samples;
	vec_for_each(thread, &set->threads)
		if (thread->task.tid != set->threads.items->task.tid)
			return false;
	return samples > MOST_SAMPLES_ALONE && !pipeline_thread_log(model->pipeline)->has_switches;
}

struct error *page_lanes_make(const struct export_model *model, struct lanes *out)
{
	if (model->base || is_one_much_sampled_thread(model))
		return NULL;
	TRY(lanes_make(&model->set, model->pipeline, model->request->command_lines, model->notes,
		       out));
	lanes_sum_up(out, MOST_INTERVALS);
	return NULL;
}

void page_lanes_add_facts(const struct lanes *lanes, uint64_t origin, struct json *json)
{
	size_t intervals = 0;

	vec_for_each(lane, &lanes->list)
		intervals += lane->intervals.list.count;
	json_object(json, "lanes");
	json_unsigned(json, "basis", lanes->basis);
	json_signed(json, "start", (int64_t)(lanes->range.first - origin));
	json_unsigned(json, "estimatePeriod", lanes->estimate_period);
	json_unsigned(json, "summedGrain", lanes->summed_grain);
	json_bool(json, "isExact", is_exact(lanes));
	json_unsigned(json, "count", lanes->list.count);
	json_unsigned(json, "intervals", intervals);
	json_unsigned(json, "samples", is_exact(lanes) ? lanes->sample_count : 0);
	json_array(json, "texts");
	vec_for_each(text, &lanes->texts.texts)
		json_text(json, NULL, text->text);
	json_end_array(json);
	json_end_object(json);
}

static void add_intervals(const struct lane *lane, struct buffer *out)
{
	uint64_t time = lane->start;

	page_add_number(out, lane->intervals.list.count);
	vec_for_each(interval, &lane->intervals.list) {
		page_add_number(out, interval->state | (interval->start > time ? HAS_GAP : 0) |
					     (interval->row != KEY_NONE ? HAS_ROW : 0));
		if (interval->start > time)
			page_add_number(out, interval->start - time);
		page_add_number(out, interval->end - interval->start);
		time = interval->end;
		if (interval->row == KEY_NONE)
			continue;
		page_add_number(out, interval->row);
		/* KEY_NONE becomes 0. */
		page_add_number(out, (uint64_t)(interval->waker + 1) << WAKER_KIND_BITS |
					     interval->waker_kind);
		if (interval->waker_kind >= WAKER_THREAD)
			page_add_number(out, interval->waker_row + 1);
	}
}

/* Samples come nearly evenly, so each step is given by how it differs from the one before. */
static void add_samples(const struct lane *lane, uint64_t *period, struct buffer *out)
{
	uint64_t time = lane->start, former = 0;

	for (size_t i = 0; i < lane->sample_count; i++) {
		const struct lane_sample *sample = &lane->samples[i];
		uint64_t step = sample->time - time;
		uint64_t change = step < former ? (former - step) << 1 | 1 : (step - former) << 1;

		page_add_number(out, change << 1 | (sample->period != *period));
		if (sample->period != *period)
			page_add_number(out, sample->period);
		page_add_number(out, sample->row);
		time = sample->time;
		former = step;
		*period = sample->period;
	}
}

void page_lanes_add_numbers(const struct lanes *lanes, struct buffer *out)
{
	uint64_t period = 0;

	vec_for_each(lane, &lanes->list) {
		page_add_number(out, (uint32_t)lane->task.pid);
		page_add_number(out, (uint32_t)lane->task.tid);
		page_add_number(out, (uint64_t)lane->leader << 1 | lane->is_shown);
		page_add_number(out, lane->call_depth);
		if (lane->call_depth)
			page_add_number(out, lane->caller);
		page_add_number(out, lane->name);
		page_add_number(out, lane->command_line);
		page_add_number(out, lane->start - lanes->range.first);
		page_add_number(out, lane->end - lane->start);
		page_add_number(out, is_exact(lanes) ? lane->sample_count : 0);
		add_intervals(lane, out);
	}
	for (size_t i = 0; is_exact(lanes) && i < lanes->list.count; i++)
		add_samples(&lanes->list.items[i], &period, out);
}
