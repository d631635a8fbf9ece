#include "view/script/sequence.h"

struct error *leave_gap(struct gapped_text *out, enum script_gap_kind kind, uint64_t value)
{
	TRY_ALLOC(vec_push(
		&out->gaps,
		(struct script_gap){ .at = out->text.size, .kind = kind, .value = value }));
	return NULL;
}

static struct buffer *output_of(struct sequence *sequence)
{
	return sequence->dump ? &sequence->dump->text : &sequence->filled;
}

/* Records that the recorder made up have time 0, and are no base for others. */
static void fill_time(struct sequence *sequence, uint64_t time)
{
	uint64_t base = sequence->base_time ? sequence->base_time : time;

	spell_time(&sequence->seconds, time - MIN(base, time), sequence->options->nanoseconds,
		   output_of(sequence));
	sequence->base_time = sequence->options->delta_time && time ? time : base;
}

static MUST_USE struct error *find_line(struct sequence *sequence, struct dso_offset code,
					const struct source_line **out)
{
	uint64_t key[] = { (uintptr_t)code.dso, code.offset };
	bool is_new;
	struct source_line *line = map_add(&sequence->lines, key, &is_new);

	TRY_ALLOC(*out = line);
	if (!is_new)
		return NULL;
	*line = annotator_locate(&sequence->annotator, code.dso, code.offset);
	return annotator_read_source(&sequence->annotator, code.dso, line);
}

static MUST_USE struct error *fill_source(struct sequence *sequence, const struct script_gap *gap)
{
	struct buffer *out = output_of(sequence);
	const char **last = map_add(&sequence->last_source, MAP_KEY(gap->value), NULL);
	const struct source_line *line;

	TRY_ALLOC(last);
	TRY(find_line(sequence, gap->code, &line));
	if (!line->text || line->text == *last)
		return NULL;
	*last = line->text;
	buffer_printf(out, "\n|%-8u ", line->number);
	buffer_printable_text(out, line->text);
	buffer_text(out, line->stale ? "  [source changed]" : "");
	return NULL;
}

static MUST_USE struct error *turn_to_event(struct sequence *sequence, uint64_t event)
{
	struct event_dump *dump = event == KEY_NONE ? NULL : sequence->options->dumps[event];

	sequence->dump = dump;
	if (!dump)
		return NULL;
	dump->samples++;
	return buffer_write_if_full(&dump->text, dump->fd, dump->name);
}

static MUST_USE struct error *fill(struct sequence *sequence, const struct script_gap *gap)
{
	switch (gap->kind) {
	case GAP_TIME:
		fill_time(sequence, gap->value);
		break;
	case GAP_PADDING:
		sequence->widest_source = MAX(sequence->widest_source, gap->value);
		buffer_repeat(output_of(sequence), ' ', sequence->widest_source - gap->value);
		break;
	case GAP_SOURCE:
		return fill_source(sequence, gap);
	case GAP_INSTRUCTION:
		sampled_instructions_spell(&sequence->instructions, gap->code, (uint32_t)gap->value,
					   output_of(sequence));
		break;
	case GAP_EVENT:
		return turn_to_event(sequence, gap->value);
	}
	return NULL;
}

struct error *sequence_write(struct sequence *sequence, struct gapped_text *slice, int fd)
{
	static const char name[] = "standard output";
	size_t copied = 0;

	if (!slice->gaps.count)
		return buffer_write(&slice->text, fd, name);
	TRY_ALLOC(!slice->text.failed);
	vec_for_each(gap, &slice->gaps)
		if (gap->kind == GAP_INSTRUCTION)
			TRY(sampled_instructions_ask(&sequence->instructions, gap->code));
	TRY(sampled_instructions_decode(&sequence->instructions));

	const char *text = buffer_as_text(&slice->text);
	vec_for_each(gap, &slice->gaps) {
		buffer_add(output_of(sequence), text + copied, gap->at - copied);
		copied = gap->at;
		TRY(fill(sequence, gap));
	}
	buffer_add(output_of(sequence), text + copied, slice->text.size - copied);
	slice->text.size = slice->gaps.count = 0;
	return buffer_write(&sequence->filled, fd, name);
}

void sequence_release(struct sequence *sequence)
{
	annotator_release(&sequence->annotator);
	map_release(&sequence->lines);
	map_release(&sequence->last_source);
	sampled_instructions_release(&sequence->instructions);
	buffer_release(&sequence->filled);
}
