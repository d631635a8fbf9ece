#include "view/script/runs.h"

enum { SHORT_TEXT = 48 };

/* Copied whole, which is quicker than by its size. */
struct short_text {
	size_t size;
	char bytes[SHORT_TEXT];
};

static bool shorten(const struct buffer *text, struct short_text *out)
{
	out->size = text->size;
	if (text->size && text->size <= SHORT_TEXT)
		memcpy(out->bytes, text->data, text->size);
	return text->size <= SHORT_TEXT;
}

static inline void add_short(struct buffer *out, const struct short_text *text)
{
	char *room = buffer_room(out, SHORT_TEXT);

	if (LIKELY(room)) {
		memcpy(room, text->bytes, SHORT_TEXT);
		out->size += text->size;
	}
}

bool style_suits_runs(const struct event_style *style, const struct script_options *options)
{
	const uint32_t needed = FIELD_TIME | FIELD_IP;
	const uint32_t allowed = needed | FIELD_COMM | FIELD_PID | FIELD_TID | FIELD_PERIOD |
				 FIELD_EVENT | FIELD_SYM | FIELD_SYMOFF | FIELD_DSO;

	return (style->fields & needed) == needed && !(style->fields & ~allowed) &&
	       !style->shows_stack && !options->relative_time && !options->delta_time;
}

static MUST_USE struct error *add_one_by_one(struct line_writer *writer,
					     const struct event_style *style, struct sample_ctx ctx,
					     const struct alike_sample *samples, size_t count)
{
	for (const struct alike_sample *sample = samples; sample < samples + count; sample++) {
		ctx.sample.ip = sample->ip;
		ctx.sample.time = ctx.time = sample->time;
		ctx.sample.period = sample->period;
		TRY(line_add_sample(writer, style, &ctx));
	}
	return NULL;
}

struct error *line_add_run(struct line_writer *writer, const struct event_style *style,
			   const struct sample_ctx *ctx, const struct alike_sample *samples,
			   size_t count)
{
	struct buffer *out = &writer->out.text;
	struct short_text thread = { 0 }, label = { 0 };
	struct dso_offset locations[MOST_ALIKE];

	if (ctx->sample.mode != MODE_USER || !shorten(&style->label, &label) ||
	    !shorten(&line_thread(writer, ctx->sample.tid)->text, &thread))
		return add_one_by_one(writer, style, *ctx, samples, count);
	frame_texts_expect(&writer->frames, ctx->snapshot->user, samples, count, locations);
	writer->samples += count;
	for (size_t i = 0; i < count; i++) {
		add_short(out, &thread);
		spell_time(&writer->seconds, samples[i].time, writer->options->nanoseconds, out);
		if (style->fields & FIELD_PERIOD)
			spell_steady(&writer->period, samples[i].period, PERIOD_WIDTH, ' ', out);
		add_short(out, &label);
		TRY(frame_texts_add_expected(&writer->frames, samples[i].ip, locations[i],
					     style->fields, out));
		buffer_char(out, '\n');
	}
	return NULL;
}
