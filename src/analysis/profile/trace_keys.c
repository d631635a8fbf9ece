#include "analysis/profile/trace_keys.h"

#include "analysis/pipeline/trace_symbols.h"
#include "base/text.h"

void trace_key_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out)
{
	const struct trace_format *format = key->formats[ctx->event_index];
	struct bytes raw = { ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };
	struct trace_symbols symbols = trace_symbols_of(ctx->snapshot);

	if (format && !key->fields)
		trace_format_print(format, raw, &symbols, out);
	else if (format && key->fields[ctx->event_index])
		trace_format_print_field(format, key->fields[ctx->event_index], raw, &symbols, out);
	else
		buffer_text(out, "N/A");
}

/* Negative numbers, then the others, then what is no number. */
static uint64_t rank_of_field(uint64_t value)
{
	const char *text = pointer_from_key(value);
	bool negative = *text == '-';
	uint64_t size;

	if (!text_to_u64(text + negative, &size) || size >= BIT(63))
		return UINT64_MAX;
	return negative ? BIT(63) - size : BIT(63) + size;
}

struct error *trace_key_prepare(struct sort_key *key, struct sort_keys *keys,
				const struct recording *recording, struct notes *notes)
{
	key->formats = keys->formats;
	if (key->formats)
		return NULL;
	key->formats = keys->formats = arena_array(&keys->arena, recording->events.count,
						   sizeof(const struct trace_format *));
	TRY_ALLOC(keys->formats);
	for (size_t i = 0; i < recording->events.count; i++) {
		const struct recorded_event *event = &recording->events.items[i];
		AUTO(error) *error =
			event->attr.type == EVENT_TYPE_TRACEPOINT
				? recording_find_format(recording, &event->attr, &keys->formats[i])
				: NULL;

		if (error)
			notes_add(notes, "the fields of %s cannot be shown: %s", event->name,
				  error->text);
		if (error && !recording->formats)
			break;
	}
	return NULL;
}

static bool names_event(const char *event, const char *text, size_t length)
{
	const char *colon = strchr(event, ':');

	return !length || (strlen(event) == length && strncmp(event, text, length) == 0) ||
	       (colon && strlen(colon + 1) == length && strncmp(colon + 1, text, length) == 0);
}

struct error *trace_key_of_field(struct sort_keys *keys, const char *name,
				 const struct recording *recording, struct notes *notes,
				 struct sort_key *out)
{
	const struct trace_field **fields = arena_array(&keys->arena, recording->events.count,
							sizeof(const struct trace_field *));
	const char *dot = strrchr(name, '.'), *field = dot ? dot + 1 : name;

	TRY_ALLOC(fields);
	*out = (struct sort_key){ .name = name,
				  .header = field,
				  .needs = SAMPLE_RAW,
				  .right_aligned = true,
				  .text = trace_key_text,
				  .spell = key_spell_text,
				  .rank = rank_of_field };
	TRY(trace_key_prepare(out, keys, recording, notes));
	for (size_t i = 0; i < recording->events.count; i++) {
		if (keys->formats[i] && names_event(recording->events.items[i].name, name,
						    dot ? (size_t)(dot - name) : 0))
			fields[i] = trace_format_field(keys->formats[i], field);
		if (fields[i])
			out->fields = fields;
	}
	return NULL;
}
