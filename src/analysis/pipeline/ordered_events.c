#include "analysis/pipeline/ordered_events.h"

#include <endian.h>
#include <sys/stat.h>

#include "analysis/pipeline/loss_lookout.h"
#include "analysis/pipeline/traced_samples.h"
#include "base/text.h"

struct ordered_slice {
	VEC(struct ordered_event) events;
	struct arena stacks;
} PER_WORKER;

void ordered_events_prepare(struct pipeline_options *options)
{
	options->stream.ordered = options->stream.all_records = true;
	options->stream.off_cpu = OFF_CPU_RAW;
}

/* False if the field is wanted, and missing. */
static bool find_field(const struct trace_format *format, const char *name,
		       const struct trace_field **out)
{
	return !name || (*out = trace_format_field(format, name));
}

static struct tracepoint_decoder decoder_for(const struct ordered_events *reader,
					     const struct trace_format *format)
{
	for (const struct tracepoint_use *use = reader->table; format && use->name; use++) {
		struct tracepoint_decoder decoder = { .use = use, .format = format };
		bool fits = text_equal(use->name, format->name) &&
			    (!use->variant || use->variant == reader->variant);

		for (size_t i = 0; i < TRACEPOINT_VALUES; i++)
			fits = fits && find_field(format, use->fields[i], &decoder.fields[i]);
		if (fits && find_field(format, use->tid, &decoder.tid))
			return decoder;
	}
	return (struct tracepoint_decoder){ 0 };
}

/* Most fields are signed or whole words, which one load and one shift can read. */
static void prepare_quick_fields(struct tracepoint_decoder *decoder)
{
	decoder->quick_size = sizeof(uint64_t);
	for (size_t i = 0; i < TRACEPOINT_VALUES; i++) {
		const struct trace_field *field = decoder->fields[i];
		size_t end = field ? (size_t)field->offset + field->size : 0;

		if (!field) {
			decoder->quick[i].absent = NO_TRACEPOINT_VALUE;
		} else if (field->is_array || field->swapped || end < sizeof(uint64_t) ||
			   BYTE_ORDER != LITTLE_ENDIAN ||
			   !(field->size == sizeof(uint64_t) ||
			     (field->size == sizeof(int32_t) && field->is_signed))) {
			decoder->quick_size = SIZE_MAX;
		} else {
			decoder->quick[i].word_offset = (uint32_t)(end - sizeof(uint64_t));
			decoder->quick[i].shift = 64 - 8 * field->size;
			decoder->quick_size = MAX(decoder->quick_size, end);
		}
	}
}

static MUST_USE struct error *add_decoder(struct ordered_events *reader,
					  const struct recording *recording, size_t number)
{
	const uint64_t needed = SAMPLE_RAW | SAMPLE_TIME | SAMPLE_TID;
	const struct event_attr *attr = &recording->events.items[number].attr;
	struct tracepoint_decoder *decoder = &reader->decoders[number];

	reader->has_switches |= !!(attr->flags & ATTR_CONTEXT_SWITCH);
	if (attr->type == EVENT_TYPE_TRACEPOINT && !recording->formats)
		return error_new(
			ERROR_DAMAGED,
			"%s has tracepoints, but not the formats that are needed to read them\n"
			"perf writes those at the end of a file, so one that is cut short lacks them.",
			recording->path);
	if (attr->type != EVENT_TYPE_TRACEPOINT || (attr->sample_type & needed) != needed)
		return NULL;

	/*
	 * An event whose format cannot be read is passed over, unless memory is what was lacking.
	 */
	const struct trace_format *format = NULL;
	AUTO(error) *unread = recording_find_format(recording, attr, &format);
	TRY_ALLOC(!unread || unread->kind != ERROR_NO_MEMORY);
	*decoder = decoder_for(reader, format);
	if (!decoder->use)
		return NULL;
	prepare_quick_fields(decoder);
	if (attr->flags & ATTR_FREQ || attr->period != 1)
		return error_new(ERROR_UNSUPPORTED,
				 "%s holds only some of the %s events, so %s cannot be timed\n"
				 "Record without -F and -c.",
				 recording->path, decoder->use->name, reader->timed);
	/* Of an event that is there twice, the first is the user's, and may have a filter. */
	for (size_t other = 0; other < number; other++)
		if (reader->decoders[other].use == decoder->use)
			reader->decoders[other].use = NULL;
	assert(decoder->use->action && decoder->use->action < 64);
	reader->actions |= BIT(decoder->use->action);
	return NULL;
}

struct error *ordered_events_open(struct ordered_events *reader, const struct pipeline *pipeline)
{
	const struct recording *recording = pipeline_recording(pipeline);
	const struct pool *pool = pipeline_pool(pipeline);

	TRY_ALLOC(reader->slices = pool_worker_array(pool, sizeof(*reader->slices)));
	reader->workers = pool_workers(pool);
	TRY_ALLOC(reader->decoders = calloc(recording->events.count, sizeof(*reader->decoders)));
	if (recording_has(recording, FEATURE_TRACING_DATA))
		TRY(recording_read_formats(recording));
	for (size_t i = 0; i < recording->events.count; i++)
		TRY(add_decoder(reader, recording, i));
	return NULL;
}

static ALWAYS_INLINE uint64_t read_quickly(const struct quick_field *field, struct bytes raw)
{
	int64_t word = (int64_t)load_u64(raw.data + field->word_offset, false);

	return (uint64_t)(word >> field->shift) | field->absent;
}

static ALWAYS_INLINE void decode_tracepoint(const struct tracepoint_decoder *decoder,
					    struct bytes raw, struct ordered_event *out)
{
	out->action = (uint16_t)decoder->use->action;
	out->thread.kind = decoder->use->kind;
	out->decoder = decoder;
	out->raw = raw;
	if (LIKELY(raw.size >= decoder->quick_size)) {
#pragma GCC unroll 4
		for (size_t i = 0; i < TRACEPOINT_VALUES; i++)
			out->values[i] = read_quickly(&decoder->quick[i], raw);
	} else {
		for (size_t i = 0; i < TRACEPOINT_VALUES; i++)
			out->values[i] = decoder->fields[i]
						 ? trace_field_number(decoder->fields[i], raw)
						 : NO_TRACEPOINT_VALUE;
	}
	if (decoder->tid)
		out->thread.task.tid = (int32_t)trace_field_number(decoder->tid, raw);
}

static MUST_USE struct error *copy_stack(const struct sample_ctx *ctx, struct arena *arena,
					 const struct ordered_stack **out)
{
	struct stack_entry leaf = { .address = ctx->sample.ip, .mode = ctx->sample.mode };
	const struct stack alone = { .entries = { .items = &leaf, .count = 1 } }, *stack = &alone;

	if (event_has_stacks(&ctx->event->attr))
		TRY(sample_ctx_stack(ctx, &stack));

	struct ordered_stack *copy =
		arena_alloc(arena, sizeof(*copy) + stack->entries.count * sizeof(*copy->frames));
	TRY_ALLOC(copy);
	copy->is_cut = stack->end != STACK_WHOLE;
	vec_for_each(entry, &stack->entries) {
		const struct mapping *mapping =
			addr_space_find(snapshot_space(ctx->snapshot, entry->mode), entry->address);

		copy->frames[copy->count++] = (struct ordered_frame){
			.address = entry->address,
			.location = dso_offset_in(mapping, entry->address, ctx->time),
			.mode = entry->mode,
			.is_return = entry->is_return,
		};
	}
	*out = copy;
	return NULL;
}

static MUST_USE struct error *decode(void *context, const struct sample_ctx *ctx)
{
	struct ordered_events *reader = context;
	struct ordered_slice *slice = &reader->slices[ctx->worker];
	uint32_t type = ctx->record.type;
	bool is_task = type == RECORD_FORK || type == RECORD_EXIT;

	TRY_ALLOC(vec_reserve(&slice->events, 1));

	struct ordered_event *event = &slice->events.items[slice->events.count];
	/* A fork without a time is the recorder's listing of a thread that was there already. */
	if ((!thread_event_read(&ctx->record, &ctx->sample, &event->thread) ||
	     (is_task && !ctx->sample.time)) &&
	    !(reader->wants_listings && type == RECORD_FORK))
		return NULL;
	event->type = (uint16_t)type;
	event->source = type == RECORD_SAMPLE ? ctx->event_index : KEY_NONE;
	event->space = ctx->snapshot->user;
	event->stack = NULL;
	event->action = 0;
	event->switched_off = ctx->switched_off;
	event->comm = is_task ? NULL : ctx->snapshot->comm;
	if (type != RECORD_SAMPLE) {
		event->raw = (struct bytes){ ctx->record.body.at, cursor_left(&ctx->record.body) };
	} else if (reader->decoders[ctx->event_index].use) {
		decode_tracepoint(&reader->decoders[ctx->event_index], cursor_rest(&ctx->tail.raw),
				  event);
	} else {
		event->raw = cursor_rest(&ctx->tail.raw);
		event->values[0] = ctx->sample.addr;
	}
	if (reader->inspect && (event->action || reader->inspects_all))
		TRY(reader->inspect(reader->context, ctx, event));
	if (reader->wants_stacks && type == RECORD_SAMPLE &&
	    UNLIKELY(event_has_stacks(&ctx->event->attr) ||
		     ctx->event->attr.type != EVENT_TYPE_TRACEPOINT))
		TRY(copy_stack(ctx, &slice->stacks, &event->stack));
	slice->events.count++;
	return NULL;
}

static MUST_USE struct error *decode_traced(void *context, unsigned worker,
					    struct traced_reader *samples)
{
	const struct ordered_events *reader = context;
	const struct tracepoint_decoder *decoders = reader->decoders;
	struct ordered_slice *slice = &reader->slices[worker];
	/* A copy, which no store to an event can change. */
	struct traced_reader in = *samples;

	TRY_ALLOC(vec_reserve(&slice->events, traced_reader_left(&in)));

	struct ordered_event *event = &slice->events.items[slice->events.count];
	for (struct traced_sample sample; traced_reader_next(&in, &sample); event++) {
		const struct tracepoint_decoder *decoder = &decoders[sample.event_index];

		event->thread.time = sample.time;
		event->thread.task = sample.task;
		event->thread.cpu = sample.cpu;
		event->comm = sample.snapshot->comm;
		event->space = sample.snapshot->user;
		event->stack = NULL;
		event->source = sample.event_index;
		event->type = RECORD_SAMPLE;
		event->switched_off = false;
		if (LIKELY(decoder->use)) {
			decode_tracepoint(decoder, sample.raw, event);
		} else {
			event->thread.kind = THREAD_RUNS;
			event->action = 0;
			event->raw = sample.raw;
			event->values[0] = 0;
		}
	}
	slice->events.count = (size_t)(event - slice->events.items);
	samples->next = in.next;
	return NULL;
}

static MUST_USE struct error *hand_over(void *context, unsigned worker)
{
	struct ordered_events *reader = context;

	if (UNLIKELY(reader->lookout))
		TRY(loss_lookout_finish(TAKE(reader->lookout), &reader->losses_ahead));
	reader->worker_in_turn = worker;
	if (reader->take_many)
		TRY(reader->take_many(reader->context, reader->slices[worker].events.items,
				      reader->slices[worker].events.count));
	else
		vec_for_each(event, &reader->slices[worker].events)
			TRY(reader->take(reader->context, event));
	reader->slices[worker].events.count = 0;
	arena_release(&reader->slices[worker].stacks);
	return NULL;
}

static bool can_be_read_again(const char *path)
{
	struct stat status;

	return !text_equal(path, "-") && !stat(path, &status) &&
	       (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
}

struct error *ordered_events_read(struct ordered_events *reader, struct pipeline *pipeline)
{
	struct visitor visitor = { .context = reader,
				   .sample = decode,
				   .other = decode,
				   .traced = reader->inspect ? NULL : decode_traced,
				   .slice_done = hand_over,
				   .output = reader->output,
				   .wants_switched_off = true };
	const char *path = pipeline_options(pipeline)->path;

	if (reader->looks_ahead && can_be_read_again(path)) {
		struct scanned_part scanned = pipeline_scan_ahead(pipeline);

		reader->losses_ahead = scanned.tells_of_loss;
		if (!scanned.tells_of_loss)
			TRY_ALLOC(reader->lookout = loss_lookout_start(path, scanned.bytes));
	}
	return pipeline_run(pipeline, &visitor);
}

void ordered_events_release(struct ordered_events *reader)
{
	for (unsigned i = 0; i < reader->workers; i++) {
		vec_release(&reader->slices[i].events);
		arena_release(&reader->slices[i].stacks);
	}
	if (reader->lookout)
		error_free(loss_lookout_finish(reader->lookout, &reader->losses_ahead));
	free(reader->slices);
	free(reader->decoders);
}

bool ordered_events_need_second_pass(const struct pipeline *pipeline)
{
	return stream_lost(&pipeline_counts(pipeline)->records) &&
	       can_be_read_again(pipeline_options(pipeline)->path);
}

struct error *ordered_events_keep_losses(const struct pipeline *pipeline, struct losses *first,
					 struct losses *second)
{
	const struct stream_counts *counts = &pipeline_counts(pipeline)->records;

	*second = *first;
	*first = (struct losses){ 0 };
	return losses_complete(second, counts->lost_at_close > counts->lost_in_rings);
}

struct error *ordered_events_foresee_losses(const char *path, bool *out)
{
	*out = false;
	if (!can_be_read_again(path))
		return NULL;

	struct loss_lookout *lookout = loss_lookout_start(path, 0);
	TRY_ALLOC(lookout);
	return loss_lookout_finish(lookout, out);
}
