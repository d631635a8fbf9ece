#include "view/samples/convert.h"

#include "analysis/pipeline/caveats.h"
#include "view/samples/places.h"

/* Of the document's object and the array of samples, each item has a line. */
enum { SAMPLES_DEPTH = 2 };

/* A sample's own members. Where a tracepoint has a field of that name, they keep the prefix. */
enum { KEY_TIME, KEY_PID, KEY_TID, KEY_CPU, KEY_COMM, KEY_EVENT, KEY_PERIOD, SAMPLE_KEYS };
#define PREFIX "common_"
static const char prefixed_keys[SAMPLE_KEYS][sizeof(PREFIX "timestamp")] = {
	PREFIX "timestamp", PREFIX "pid",   PREFIX "tid",   PREFIX "cpu",
	PREFIX "comm",	    PREFIX "event", PREFIX "period"
};

struct converter {
	struct sample_writers writers;
	VEC(const char *) keys; /* SAMPLE_KEYS for each event */
	int fd;
	const char *name;
	bool has_samples;
};

static void converter_release(struct converter *converter)
{
	sample_writers_release(&converter->writers);
	vec_release(&converter->keys);
}

static MUST_USE struct error *choose_keys(struct converter *converter)
{
	vec_for_each(format, &converter->writers.formats)
		for (size_t i = 0; i < SAMPLE_KEYS; i++) {
			const char *plain = prefixed_keys[i] + strlen(PREFIX);
			bool is_taken = *format && trace_format_field(*format, plain);

			TRY_ALLOC(vec_push(&converter->keys, is_taken ? prefixed_keys[i] : plain));
		}
	return NULL;
}

static void add_feature_text(struct json *json, const char *key, const struct recording *recording,
			     enum feature feature)
{
	json_text(json, key, recording_text(recording, feature));
}

static void add_headers(struct json *json, const struct recording *recording)
{
	struct cursor cpus = recording_feature(recording, FEATURE_NRCPUS);
	struct cursor words = recording_feature(recording, FEATURE_CMDLINE);
	uint32_t available = cursor_u32(&cpus), online = cursor_u32(&cpus);
	char date[sizeof("-2147483648-12-31T00:00:00Z")];
	struct tm parts;
	bool has_date = recording->modified.tv_sec &&
			gmtime_r(&recording->modified.tv_sec, &parts) &&
			strftime(date, sizeof(date), "%Y-%m-%dT%H:%M:%SZ", &parts);

	json_object(json, "headers");
	json_unsigned(json, "header-version", 1);
	json_text(json, "captured-on", has_date ? date : NULL);
	json_unsigned(json, "data-offset", recording->data_offset);
	json_unsigned(json, "data-size", recording->data_size);
	json_unsigned(json, "feat-offset", recording->data_offset + recording->data_size);
	add_feature_text(json, "hostname", recording, FEATURE_HOSTNAME);
	add_feature_text(json, "os-release", recording, FEATURE_OSRELEASE);
	add_feature_text(json, "arch", recording, FEATURE_ARCH);
	add_feature_text(json, "cpu-desc", recording, FEATURE_CPUDESC);
	add_feature_text(json, "cpuid", recording, FEATURE_CPUID);
	json_optional(json, "nrcpus-online", online, !cpus.overrun);
	json_optional(json, "nrcpus-avail", available, !cpus.overrun);
	add_feature_text(json, "perf-version", recording, FEATURE_VERSION);
	json_array(json, "cmdline");
	for (uint32_t count = cursor_u32(&words); count && cursor_left(&words); count--)
		json_text(json, NULL, feature_text(&words));
	json_end_array(json);
	json_end_object(json);
}

static MUST_USE struct error *add_frame(struct sample_writer *writer, const struct sample_ctx *ctx,
					struct stack_entry code, bool is_leaf)
{
	struct place *place = sample_writer_place(writer, ctx, code, NULL);
	struct json *json = &writer->json;

	TRY_ALLOC(place);
	place->samples += is_leaf;
	json_object(json, NULL);
	json_address(json, "ip", code.address);
	if (place->symbol)
		json_text(json, "symbol", place->symbol);
	if (place->location.dso)
		json_text(json, "dso", dso_short_name(place->location.dso));
	json_end_object(json);
	return NULL;
}

static MUST_USE struct error *add_stack(struct sample_writer *writer, const struct sample_ctx *ctx)
{
	const struct stack *stack = NULL;

	if (event_has_stacks(&ctx->event->attr))
		TRY(sample_ctx_stack(ctx, &stack));
	if (!stack || !stack->entries.count)
		return add_frame(
			writer, ctx,
			(struct stack_entry){ .address = ctx->sample.ip, .mode = ctx->sample.mode },
			true);
	vec_for_each(entry, &stack->entries)
		TRY(add_frame(writer, ctx, *entry, entry == stack->entries.items));
	return NULL;
}

static void add_fields(struct sample_writer *writer, const struct trace_format *format,
		       const struct sample_ctx *ctx)
{
	struct bytes raw = { ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };

	for (const struct trace_field *field = format->fields;
	     field < format->fields + format->field_count; field++) {
		if (field->is_common)
			continue;
		trace_field_print(field, raw, &writer->scratch);
		sample_writer_add_scratch(writer, field->name);
	}
}

static MUST_USE struct error *on_sample(void *context, const struct sample_ctx *ctx)
{
	struct converter *converter = context;
	struct sample_writer *writer = &converter->writers.all.items[ctx->worker];
	const struct trace_format *format = converter->writers.formats.items[ctx->event_index];
	const struct recording *recording = pipeline_recording(converter->writers.pipeline);
	const char **keys = converter->keys.items + (size_t)ctx->event_index * SAMPLE_KEYS;
	struct json *json = &writer->json;

	json->open_depth = json->depth = SAMPLES_DEPTH;
	json->needs_comma = true;
	json_object(json, NULL);
	json_unsigned(json, keys[KEY_TIME], ctx->sample.time);
	json_signed(json, keys[KEY_PID], ctx->sample.pid);
	json_signed(json, keys[KEY_TID], ctx->sample.tid);
	if (ctx->sample.cpu != CPU_UNKNOWN)
		json_unsigned(json, keys[KEY_CPU], ctx->sample.cpu);
	json_text(json, keys[KEY_COMM], snapshot_comm(ctx->snapshot).text);
	json_text(json, keys[KEY_EVENT], recording->events.items[ctx->event_index].name);
	json_unsigned(json, keys[KEY_PERIOD], ctx->sample.period);
	json_array(json, "callchain");
	TRY(add_stack(writer, ctx));
	json_end_array(json);
	if (format)
		add_fields(writer, format, ctx);
	json_end_object(json);
	writer->samples++;
	return NULL;
}

static MUST_USE struct error *on_slice_done(void *context, unsigned worker)
{
	struct converter *converter = context;
	struct buffer *out = &converter->writers.all.items[worker].out;

	/* Only now is it known which sample has no comma before it. */
	if (out->size && !converter->has_samples) {
		memmove(out->data, out->data + 1, --out->size);
		converter->has_samples = true;
	}
	return buffer_write(out, converter->fd, converter->name);
}

struct error *view_converted(struct pipeline *pipeline, struct notes *notes, int fd,
			     const char *name, uint64_t *samples)
{
	SCOPED(converter) converter = { .fd = fd, .name = name };
	SCOPED(buffer) out = { 0 };
	struct json json = { .out = &out, .open_depth = SAMPLES_DEPTH };

	TRY(sample_writers_init(&converter.writers, pipeline, notes));
	TRY(choose_keys(&converter));
	json_object(&json, NULL);
	json_unsigned(&json, "linux-perf-json-version", 1);
	add_headers(&json, pipeline_recording(pipeline));
	json_array(&json, "samples");
	TRY(buffer_write(&out, fd, name));
	TRY(pipeline_run(pipeline, &(struct visitor){ .context = &converter,
						      .sample = on_sample,
						      .slice_done = on_slice_done,
						      .wants_names = true }));
	*samples = sample_writers_finish(&converter.writers, notes);
	explain_caveats(pipeline, notes);
	json.needs_comma = converter.has_samples;
	json_end_array(&json);
	json_notes(&json, notes);
	json_end_object(&json);
	return buffer_write(&out, fd, name);
}
