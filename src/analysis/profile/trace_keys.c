#include "analysis/profile/trace_keys.h"

#include "analysis/pipeline/trace_symbols.h"
#include "base/text.h"

void trace_key_text(const struct sort_key *key, const struct sample_ctx *ctx, struct buffer *out)
{
	const struct trace_format *format = key->formats[ctx->event_index];
	struct bytes raw = { ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };
	struct trace_symbols symbols = trace_symbols_of(ctx->snapshot);
	const struct trace_field *field = key->fields ? key->fields[ctx->event_index] : NULL;

	if (!format || (key->fields && !field))
		buffer_text(out, "N/A");
	else if (field && key->raw)
		trace_format_print_raw_field(format, field, raw, &symbols, out);
	else if (field)
		trace_format_print_field(format, field, raw, &symbols, out);
	else if (key->raw)
		trace_format_print_raw(format, raw, &symbols, out);
	else
		trace_format_print(format, raw, &symbols, out);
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
	key->raw |= keys->raw_trace;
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

/* A key's name, "[EVENT.]FIELD[/raw]", taken apart. */
struct field_name {
	const char *event, *field;
	bool raw;
	bool by_part; /* no event has just that name */
};

static bool has_name(const struct recorded_event *event, const char *name)
{
	const char *colon = strchr(event->name, ':');

	return text_equal(event->name, name) || (colon && text_equal(colon + 1, name));
}

static MUST_USE struct error *read_name(const char *name, size_t length,
					const struct recording *recording, struct arena *arena,
					struct field_name *out)
{
	char *copy = arena_copy(arena, name, length);

	TRY_ALLOC(copy);
	*out = (struct field_name){ .event = "", .field = copy, .raw = text_ends(copy, "/raw") };
	if (out->raw)
		copy[length - strlen("/raw")] = '\0';

	char *dot = strrchr(copy, '.');
	if (dot) {
		*dot = '\0';
		out->event = copy;
		out->field = dot + 1;
	}
	out->by_part = true;
	vec_for_each(event, &recording->events)
		out->by_part &= !has_name(event, out->event);
	return NULL;
}

/* "%2" is the second event. */
static bool names_event(const struct field_name *name, const struct recording *recording,
			size_t index)
{
	const struct recorded_event *event = &recording->events.items[index];
	uint64_t number;

	if (*name->event == '%' && text_to_u64(name->event + 1, &number))
		return number == index + 1;
	return name->by_part ? strstr(event->name, name->event) != NULL
			     : has_name(event, name->event);
}

struct error *trace_key_of_field(struct sort_keys *keys, const char *name,
				 const struct recording *recording, struct notes *notes,
				 struct sort_key *out)
{
	const struct trace_field **fields = arena_array(&keys->arena, recording->events.count,
							sizeof(const struct trace_field *));
	struct field_name parts;

	TRY_ALLOC(fields);
	TRY(read_name(name, strlen(name), recording, &keys->arena, &parts));
	*out = (struct sort_key){ .name = name,
				  .header = parts.field,
				  .needs = SAMPLE_RAW,
				  .right_aligned = true,
				  .text = trace_key_text,
				  .spell = key_spell_text,
				  .rank = rank_of_field,
				  .raw = parts.raw };
	TRY(trace_key_prepare(out, keys, recording, notes));
	for (size_t i = 0; i < recording->events.count; i++) {
		if (keys->formats[i] && names_event(&parts, recording, i))
			fields[i] = trace_format_field(keys->formats[i], parts.field);
		if (fields[i])
			out->fields = fields;
	}
	return NULL;
}

/* A dot in front tells a field from the sort key of its name. */
static void list_fields(const struct trace_format *format, const struct field_name *name,
			struct buffer *out)
{
	for (size_t i = 0; i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];

		if (!field->is_common)
			buffer_printf(out, "%s%s%s%s,", name->event,
				      *name->event || sort_key_named(field->name) ? "." : "",
				      field->name, name->raw ? "/raw" : "");
	}
}

static MUST_USE struct error *list_all_fields(struct sort_keys *keys, const struct field_name *name,
					      const struct recording *recording,
					      struct notes *notes, struct buffer *out)
{
	size_t start = out->size;

	TRY(trace_key_prepare(&(struct sort_key){ 0 }, keys, recording, notes));
	for (size_t i = 0; i < recording->events.count; i++)
		if (keys->formats[i] && names_event(name, recording, i))
			list_fields(keys->formats[i], name, out);
	TRY_ALLOC(!out->failed);
	if (out->size > start)
		return NULL;
	return error_new(ERROR_NOT_FOUND,
			 "%s holds no fields of %s\n'tacho evlist' lists its events.",
			 recording->path, *name->event ? name->event : "tracepoints");
}

struct error *trace_keys_expand(struct sort_keys *keys, const char **list,
				const struct recording *recording, struct notes *notes)
{
	SCOPED(buffer) expanded = { 0 };

	if (!strchr(*list, '*') && !strstr(*list, "trace_fields"))
		return NULL;
	for (const char *at = *list; *(at += strspn(at, ", "));) {
		size_t length = strcspn(at, ", ");
		struct field_name name;

		TRY(read_name(at, length, recording, &keys->arena, &name));
		if (text_equal(name.field, "*") || text_equal(name.field, "trace_fields"))
			TRY(list_all_fields(keys, &name, recording, notes, &expanded));
		else
			buffer_printf(&expanded, "%.*s,", (int)length, at);
		at += length;
	}
	*list = arena_text(&keys->arena, buffer_as_text(&expanded));
	TRY_ALLOC(*list && !expanded.failed);
	return NULL;
}
