#include "view/samples/handler_feed.h"

#include <errno.h>

#include "perfdata/branch.h"
#include "perfdata/data_source.h"
#include "syscalls/selection.h"
#include "tracefmt/naming.h"
#include "view/records/hardware_fields.h"
#include "view/samples/places.h"
#include "view/samples/starter.h"

#define READER "the script"
/* What perf says of a sample that has no data source: each part is "not available". */
#define NO_DATA_SOURCE UINT64_C(0x1e05080021)

/* The answer to "begin" has one of these for each event, and one for the other records. */
enum { WANTS_NOTHING, WANTS_FIELDS, WANTS_ALL };

struct place_numbers {
	VEC(uint64_t) all;
};

struct handler_feed {
	struct sample_writers writers;
	/* By worker: the sample's places, which must be described before its message begins. */
	VEC(struct place_numbers) numbers;
	VEC(uint8_t) wants;
	int fd;
};

static void handler_feed_release(struct handler_feed *feed)
{
	sample_writers_release(&feed->writers);
	vec_for_each(numbers, &feed->numbers)
		vec_release(&numbers->all);
	vec_release(&feed->numbers);
	vec_release(&feed->wants);
}

void handler_feed_prepare(struct stream_options *stream)
{
	stream->ordered = stream->all_records = true;
}

static struct json *begin_message(struct sample_writer *writer, const char *method)
{
	if (!writer->json.depth)
		json_array(&writer->json, NULL);
	json_array(&writer->json, NULL);
	json_text(&writer->json, NULL, method);
	return &writer->json;
}

static MUST_USE struct error *send_line(void *context, unsigned worker)
{
	struct handler_feed *feed = context;
	struct sample_writer *writer = &feed->writers.all.items[worker];

	if (writer->json.depth)
		json_end_array(&writer->json);
	writer->json.needs_comma = false;
	return buffer_write(&writer->out, feed->fd, READER);
}

static void add_hex(struct sample_writer *writer, const char *key, struct bytes bytes)
{
	for (size_t i = 0; i < bytes.size; i++)
		buffer_hex(&writer->scratch, bytes.data[i], 2, '0');
	sample_writer_add_scratch(writer, key);
}

static void add_naming(struct json *json, const struct trace_node *naming,
		       const struct trace_field *field)
{
	struct trace_int type = { (uint8_t)field->size, field->is_signed };

	json_bytes(json, "delimiter", (const char *)naming->text.data ?: "", naming->text.size);
	json_array(json, naming->operation == OP_FLAGS ? "flags" : "symbols");
	for (const struct trace_named_value *named = naming->names;
	     named < naming->names + naming->name_count; named++) {
		json_array(json, NULL);
		if (field->is_signed && naming->operation == OP_SYMBOLIC)
			json_signed(json, NULL, (int64_t)trace_int_fit(type, named->value));
		else
			json_unsigned(json, NULL, named->value);
		json_bytes(json, NULL, (const char *)named->name.data, named->name.size);
		json_end_array(json);
	}
	json_end_array(json);
}

static void describe_event(struct sample_writer *writer, const struct recorded_event *event,
			   const struct trace_format *format)
{
	struct json *json = begin_message(writer, "event");

	json_text(json, NULL, event->name);
	add_hex(writer, NULL, (struct bytes){ (const uint8_t *)&event->attr, sizeof(event->attr) });
	if (format)
		spell_handler_name(format, &writer->scratch);
	sample_writer_add_scratch(writer, NULL);
	json_array(json, NULL);
	for (size_t i = 0; format && i < format->field_count; i++) {
		const struct trace_field *field = &format->fields[i];
		const struct trace_node *naming = trace_format_naming(format, field);

		json_object(json, NULL);
		json_text(json, "name", field->name);
		json_bool(json, "common", field->is_common);
		json_bool(json, "bytes", field->is_array && !field->is_text);
		if (naming)
			add_naming(json, naming, field);
		json_end_object(json);
	}
	json_end_array(json);
	json_end_array(json);
}

static void add_beginning(struct sample_writer *writer, enum arch arch)
{
	struct json *json = begin_message(writer, "begin");
	enum syscall_abi abi = syscall_abi_of(arch);

	json_object(json, NULL);
	for (size_t i = 0; abi != ABI_UNKNOWN && i < syscall_count; i++)
		if (syscall_table[i].numbers[abi] >= 0)
			json_signed(json, syscall_table[i].name, syscall_table[i].numbers[abi]);
	json_end_object(json);
	json_unsigned(json, NULL, NO_DATA_SOURCE);
	spell_data_source(NO_DATA_SOURCE, &writer->scratch);
	sample_writer_add_scratch(writer, NULL);
	json_end_array(json);
}

static void add_mapping(struct json *json, const struct mapping *mapping, struct dso *dso,
			enum cpu_mode mode)
{
	struct build_id_record id = { 0 };

	json_array(json, NULL);
	if (mapping && dso) {
		json_text(json, NULL, dso_path(dso));
		json_text(json, NULL,
			  dso_build_id(dso, &id) ? build_id_spell(&id.build_id).text : "");
		json_unsigned(json, NULL, mapping->start);
		json_unsigned(json, NULL, mapping->end);
		json_unsigned(json, NULL,
			      mode == MODE_USER && !mapping->generated
				      ? mapping->start - mapping->bias
				      : 0);
	}
	json_end_array(json);
}

/* After its number and address: its mapping, its symbol, and its calls from the innermost. */
static void describe_place(struct sample_writer *writer, const struct sample_ctx *ctx,
			   struct stack_entry code, const struct place *place, bool inlines)
{
	const struct mapping *mapping =
		addr_space_find(snapshot_space(ctx->snapshot, code.mode), code.address);
	struct json *json = &writer->json;
	struct symbolized found; /* too large to zero */

	symbolize(place->location, code.is_return, SYMBOLIZE_CALLS, &found);
	add_mapping(json, mapping, place->location.dso, code.mode);
	json_array(json, NULL);
	if (place->symbol) {
		uint64_t into = place->location.offset - found.symbol.start;

		json_unsigned(json, NULL,
			      code.mode == MODE_USER && !mapping->generated ? found.symbol.start
									    : code.address - into);
		json_unsigned(json, NULL, found.symbol.size);
		json_unsigned(json, NULL, into);
	}
	json_end_array(json);

	size_t count = inlines && place->symbol ? found.count : 1;
	for (size_t i = 0; i < count; i++) {
		json_array(json, NULL);
		json_text(json, NULL,
			  i + 1 < count
				  ? sample_writer_name(writer, found.frames[i].function ?: "??")
				  : place->symbol);
		json_text(json, NULL, found.frames[i].file);
		json_unsigned(json, NULL, found.frames[i].file ? found.frames[i].line : 0);
		json_end_array(json);
	}
}

static MUST_USE struct error *number_place(struct handler_feed *feed, const struct sample_ctx *ctx,
					   struct stack_entry code)
{
	struct sample_writer *writer = &feed->writers.all.items[ctx->worker];
	struct place_numbers *numbers = &feed->numbers.items[ctx->worker];
	bool is_new;
	struct place *place = sample_writer_place(writer, ctx, code, &is_new);

	TRY_ALLOC(place);
	place->samples += !numbers->all.count;
	TRY_ALLOC(vec_push(&numbers->all,
			   (uint64_t)(place - writer->places.items) * feed->numbers.count +
				   ctx->worker));
	if (!is_new)
		return NULL;

	struct json *json = begin_message(writer, "place");
	json_unsigned(json, NULL, vec_last(&numbers->all));
	json_unsigned(json, NULL, code.address);
	describe_place(writer, ctx, code, place,
		       !pipeline_options(feed->writers.pipeline)->no_inline);
	json_end_array(json);
	return NULL;
}

static MUST_USE struct error *number_anywhere(struct handler_feed *feed,
					      const struct sample_ctx *ctx, uint64_t address)
{
	struct stack_entry code = { .address = address, .mode = ctx->sample.mode };

	snapshot_find_anywhere(ctx->snapshot, address, &code.mode);
	return number_place(feed, ctx, code);
}

static bool names_data_address(const struct event_attr *attr)
{
	return attr->sample_type & SAMPLE_ADDR && event_is_page_fault(attr);
}

/* In this order: its own, its data address, both ends of each branch, and its stack. */
static MUST_USE struct error *number_places(struct handler_feed *feed, const struct sample_ctx *ctx)
{
	const struct stack *stack;

	feed->numbers.items[ctx->worker].all.count = 0;
	TRY(number_place(
		feed, ctx,
		(struct stack_entry){ .address = ctx->sample.ip, .mode = ctx->sample.mode }));
	if (names_data_address(&ctx->event->attr))
		TRY(number_anywhere(feed, ctx, ctx->sample.addr));
	for (struct cursor in = ctx->tail.branches; cursor_left(&in);) {
		struct branch_entry branch = branch_read(&in);

		TRY(number_anywhere(feed, ctx, branch.from));
		TRY(number_anywhere(feed, ctx, branch.to));
	}
	if (!event_has_stacks(&ctx->event->attr))
		return NULL;
	TRY(sample_ctx_stack(ctx, &stack));
	vec_for_each(entry, &stack->entries)
		TRY(number_place(feed, ctx, *entry));
	return NULL;
}

static void add_counters(struct json *json, uint64_t format, struct cursor in)
{
	uint64_t first = cursor_u64(&in);

	if (format & READ_TIME_ENABLED)
		json_unsigned(json, "time_enabled", cursor_u64(&in));
	if (format & READ_TIME_RUNNING)
		json_unsigned(json, "time_running", cursor_u64(&in));
	json_array(json, "values");
	for (uint64_t count = format & READ_GROUP ? first : 1; count && !in.overrun; count--) {
		uint64_t value = format & READ_GROUP ? cursor_u64(&in) : first;

		json_array(json, NULL);
		json_unsigned(json, NULL, format & READ_ID ? cursor_u64(&in) : 0);
		json_unsigned(json, NULL, value);
		if (format & READ_LOST)
			json_unsigned(json, NULL, cursor_u64(&in));
		json_end_array(json);
	}
	json_end_array(json);
}

/* The members of the dictionary "sample" that most samples lack, under their keys there. */
static void add_rare_values(struct sample_writer *writer, const struct sample_ctx *ctx)
{
	const struct sample_layout *layout = &ctx->event->layout;
	struct json *json = &writer->json;

	if (layout->type & (SAMPLE_ID | SAMPLE_IDENTIFIER))
		json_unsigned(json, "id", ctx->sample.id);
	if (layout->type & SAMPLE_STREAM_ID)
		json_unsigned(json, "stream_id",
			      load_u64(ctx->record.body.at + layout->cpu - sizeof(uint64_t),
				       ctx->record.body.swapped));
	if (layout->type & SAMPLE_ADDR)
		json_unsigned(json, "addr", ctx->sample.addr);
	if (layout->type & SAMPLE_PHYS_ADDR)
		json_unsigned(json, "phys_addr", ctx->tail.phys_addr);
	if (layout->type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT))
		json_unsigned(json, "weight", sample_ctx_weight(ctx));
	if (layout->type & SAMPLE_WEIGHT_STRUCT)
		json_unsigned(json, "ins_lat", (uint16_t)(ctx->tail.weight >> 32));
	if (layout->type & SAMPLE_TRANSACTION)
		json_unsigned(json, "transaction", ctx->tail.transaction);
	if (layout->type & SAMPLE_DATA_SRC) {
		json_unsigned(json, "datasrc", ctx->tail.data_src);
		spell_data_source(ctx->tail.data_src, &writer->scratch);
		sample_writer_add_scratch(writer, "datasrc_decode");
	}
	if (layout->type & SAMPLE_READ)
		add_counters(json, layout->read_format, ctx->tail.counters);
}

static void add_fields(struct sample_writer *writer, const struct trace_format *format,
		       struct bytes raw)
{
	struct json *json = &writer->json;

	json_array(json, "fields");
	for (const struct trace_field *field = format->fields;
	     field < format->fields + format->field_count; field++)
		if (field->is_text) {
			struct bytes text = trace_field_text(field, raw);

			json_bytes(json, NULL, (const char *)text.data ?: "", text.size);
		} else if (field->is_array) {
			add_hex(writer, NULL, trace_field_bytes(field, raw));
		} else if (field->is_signed) {
			json_signed(json, NULL, (int64_t)trace_field_number(field, raw));
		} else {
			json_unsigned(json, NULL, trace_field_number(field, raw));
		}
	json_end_array(json);
}

static void add_attachments(struct handler_feed *feed, const struct sample_ctx *ctx)
{
	struct sample_writer *writer = &feed->writers.all.items[ctx->worker];
	const struct trace_format *format = feed->writers.formats.items[ctx->event_index];
	const struct event_attr *attr = &ctx->event->attr;
	struct bytes raw = { ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };
	enum arch arch = pipeline_arch(feed->writers.pipeline);
	struct json *json = &writer->json;

	if (raw.size && feed->wants.items[ctx->event_index] == WANTS_ALL)
		add_hex(writer, "raw", raw);
	if (format)
		add_fields(writer, format, raw);
	if (names_data_address(attr))
		json_bool(json, "names_addr", true);
	if (attr->sample_type & SAMPLE_REGS_INTR) {
		spell_registers(arch, ctx->tail.intr_abi, attr->intr_regs, ctx->tail.intr_regs,
				&writer->scratch);
		sample_writer_add_scratch(writer, "iregs");
	}
	if (attr->sample_type & SAMPLE_REGS_USER) {
		spell_registers(arch, ctx->tail.user_abi, attr->user_regs, ctx->tail.user_regs,
				&writer->scratch);
		sample_writer_add_scratch(writer, "uregs");
	}
	if (!cursor_left(&ctx->tail.branches))
		return;
	json_array(json, "branch_flags");
	for (struct cursor in = ctx->tail.branches; cursor_left(&in);)
		json_unsigned(json, NULL, branch_read(&in).flags);
	json_end_array(json);
}

static MUST_USE struct error *on_sample(void *context, const struct sample_ctx *ctx)
{
	struct handler_feed *feed = context;
	struct sample_writer *writer = &feed->writers.all.items[ctx->worker];

	writer->samples++;
	if (feed->wants.items[ctx->event_index] == WANTS_NOTHING)
		return NULL;
	TRY(number_places(feed, ctx));

	struct json *json = begin_message(writer, "sample");
	json_unsigned(json, NULL, ctx->event_index);
	json_signed(json, NULL, ctx->sample.pid);
	json_signed(json, NULL, ctx->sample.tid);
	json_unsigned(json, NULL, ctx->sample.cpu);
	json_unsigned(json, NULL, ctx->sample.time);
	json_unsigned(json, NULL, ctx->sample.period);
	json_unsigned(json, NULL, ctx->sample.mode);
	json_text(json, NULL, snapshot_comm(ctx->snapshot).text);
	json_array(json, NULL);
	vec_for_each(number, &feed->numbers.items[ctx->worker].all)
		json_unsigned(json, NULL, *number);
	json_end_array(json);
	json_object(json, NULL);
	if (feed->wants.items[ctx->event_index] == WANTS_ALL)
		add_rare_values(writer, ctx);
	json_end_object(json);
	json_object(json, NULL);
	add_attachments(feed, ctx);
	json_end_object(json);
	json_end_array(json);
	return NULL;
}

static void add_whereabouts(struct json *json, const struct sample *where)
{
	json_signed(json, NULL, (int32_t)where->cpu);
	json_signed(json, NULL, where->pid);
	json_signed(json, NULL, where->tid);
}

static void add_switch(struct json *json, const struct sample_ctx *ctx)
{
	struct cursor in = ctx->record.body;
	bool has_other = ctx->record.type == RECORD_SWITCH_CPU_WIDE;
	bool is_out = ctx->record.misc & MISC_SWITCH_OUT;

	json_text(json, NULL, "context_switch");
	json_unsigned(json, NULL, ctx->sample.time);
	add_whereabouts(json, &ctx->sample);
	json_signed(json, NULL, has_other ? (int32_t)cursor_u32(&in) : -1);
	json_signed(json, NULL, has_other ? (int32_t)cursor_u32(&in) : -1);
	json_signed(json, NULL, -1); /* the machine: the host */
	json_bool(json, NULL, is_out);
	json_bool(json, NULL, is_out && ctx->record.misc & MISC_SWITCH_PREEMPTED);
	json_signed(json, NULL, 0); /* a guest's VMM, and its vCPU */
	json_signed(json, NULL, -1);
}

static void add_throttle(struct json *json, const struct sample_ctx *ctx)
{
	enum { TIME_ID_AND_STREAM = 3 };
	struct cursor in = ctx->record.body;

	json_text(json, NULL, ctx->record.type == RECORD_THROTTLE ? "throttle" : "unthrottle");
	for (size_t i = 0; i < TIME_ID_AND_STREAM; i++)
		json_unsigned(json, NULL, cursor_u64(&in));
	add_whereabouts(json, &ctx->sample);
}

static MUST_USE struct error *on_other(void *context, const struct sample_ctx *ctx)
{
	struct handler_feed *feed = context;
	const struct filter *filter = &pipeline_options(feed->writers.pipeline)->filter;
	uint32_t type = ctx->record.type;
	bool is_switch = type == RECORD_SWITCH || type == RECORD_SWITCH_CPU_WIDE;

	if ((!is_switch && type != RECORD_THROTTLE && type != RECORD_UNTHROTTLE) ||
	    vec_last(&feed->wants) == WANTS_NOTHING ||
	    !filter_takes_number(&filter->cpus, ctx->sample.cpu))
		return NULL;

	struct json *json = begin_message(&feed->writers.all.items[ctx->worker], "call");
	(is_switch ? add_switch : add_throttle)(json, ctx);
	json_end_array(json);
	return NULL;
}

static MUST_USE struct error *read_wants(struct handler_feed *feed)
{
	size_t count = feed->writers.formats.count + 1;

	TRY_ALLOC(vec_reserve(&feed->wants, count));
	while (feed->wants.count < count) {
		ssize_t got =
			TEMP_FAILURE_RETRY(read(feed->fd, feed->wants.items + feed->wants.count,
						count - feed->wants.count));

		if (got <= 0)
			return error_system(got ? errno : EPIPE, "cannot hear from " READER);
		feed->wants.count += (size_t)got;
	}
	return NULL;
}

struct error *view_handler_feed(struct pipeline *pipeline, struct notes *notes, int fd)
{
	SCOPED(handler_feed) feed = { .fd = fd };

	TRY(sample_writers_init(&feed.writers, pipeline, notes));
	while (feed.numbers.count < feed.writers.all.count)
		TRY_ALLOC(vec_add(&feed.numbers));

	struct sample_writer *first = feed.writers.all.items;
	for (size_t i = 0; i < feed.writers.formats.count; i++)
		describe_event(first, &pipeline_recording(pipeline)->events.items[i],
			       feed.writers.formats.items[i]);
	add_beginning(first, pipeline_arch(pipeline));
	TRY(send_line(&feed, 0));
	TRY(read_wants(&feed));
	TRY(pipeline_run(pipeline, &(struct visitor){ .context = &feed,
						      .sample = on_sample,
						      .other = on_other,
						      .slice_done = send_line,
						      .wants_names = true }));
	sample_writers_finish(&feed.writers, notes);
	json_end_array(begin_message(first, "end"));
	return send_line(&feed, 0);
}
