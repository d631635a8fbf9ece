#include "view/export/model.h"

#include "base/text.h"
#include "view/format/wall_clock.h"
#include "view/format/wrap.h"

static const char *file_name(const char *path)
{
	return text_equal(path, "-") ? "standard input" : text_basename(path);
}

/* The name of the processes with the most samples. */
static void add_busiest_name(const struct stack_set *set, struct buffer *out)
{
	AUTO_FREE uint64_t *samples = calloc(set->texts.count, sizeof(*samples));
	uint32_t busiest = 0;

	for (size_t i = 0; samples && i < set->rows.count; i++) {
		const struct stack_row *row = &set->rows.items[i];
		uint32_t name = set->threads.items[row->thread].process_name;

		if (!set->events.items[row->event].is_base)
			samples[name] += row->weight.samples;
		if (samples[name] > samples[busiest])
			busiest = name;
	}
	out->failed |= !samples;
	buffer_text(out, stack_text(set, busiest));
}

void export_model_title(const struct export_model *model, struct buffer *out)
{
	const struct stack_set *set = &model->set;
	bool alone = true;

	vec_for_each(thread, &set->threads)
		alone &= thread->process_name == set->threads.items->process_name;
	add_busiest_name(set, out);
	buffer_text(out, alone || model->base_path ? "" : " and others");
	format_printable(out, " in %s", file_name(pipeline_recording(model->pipeline)->path));
	if (model->base_path)
		format_printable(out, ", compared with %s", file_name(model->base_path));
}

void export_model_note(const char *note, struct buffer *out)
{
	for (size_t length; note[length = strcspn(note, "\n")]; note += length + 1) {
		buffer_printable(out, note, length);
		buffer_char(out, '\n');
	}
	buffer_printable_text(out, note);
}

uint64_t export_model_date(const struct export_model *model, uint64_t time)
{
	const struct recording *recording = pipeline_recording(model->pipeline);
	uint64_t last = pipeline_counts(model->pipeline)->records.last_time;
	struct wall_clock clock;

	if (wall_clock_read(recording, &clock))
		return clock.wall_time + (time - clock.own_time);
	if (recording->modified.tv_sec <= 0)
		return 0;

	uint64_t finished = (uint64_t)recording->modified.tv_sec * NS_PER_SECOND +
			    (uint64_t)recording->modified.tv_nsec;
	return finished - MIN(last - time, finished);
}

bool export_model_shows_commands(const struct export_model *model)
{
	const struct stack_set *set = &model->set;

	/* Two builds may well have different names. */
	for (size_t i = 1; !model->base_path && i < set->threads.count; i++)
		if (set->threads.items[i].name != set->threads.items[0].name)
			return true;
	return false;
}
