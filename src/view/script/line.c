#include "view/script/line.h"

#include "analysis/pipeline/trace_symbols.h"
#include "perfdata/branch.h"
#include "perfdata/data_source.h"
#include "view/format/color.h"
#include "view/records/hardware_fields.h"
#include "view/records/record_text.h"

enum { COMM_WIDTH = 16, ID_WIDTH = 7, NUMBER_WIDTH = 16 };

void line_writer_release(struct line_writer *writer)
{
	frame_texts_release(&writer->frames);
	for (size_t i = 0; i < CACHED_THREADS; i++)
		buffer_release(&writer->threads[i].text);
	buffer_release(&writer->out.text);
	vec_release(&writer->out.gaps);
}

static void spell_thread(const struct event_style *style, const char *comm, struct task_id task,
			 struct buffer *out)
{
	uint32_t ids = style->fields & (FIELD_PID | FIELD_TID);

	if (style->fields & FIELD_COMM) {
		size_t length = strlen(comm);

		if (!style->shows_stack)
			buffer_repeat(out, ' ', COMM_WIDTH - MIN(length, COMM_WIDTH));
		color_begin(out, style->colored, COLOR_BOLD);
		buffer_printable(out, comm, length);
		color_end(out, style->colored, COLOR_BOLD);
		buffer_char(out, ' ');
	}
	if (ids)
		buffer_signed(out, ids & FIELD_PID ? task.pid : task.tid, ID_WIDTH);
	if (ids == (FIELD_PID | FIELD_TID))
		buffer_printf(out, "/%-*d", ID_WIDTH, task.tid);
	if (ids)
		buffer_char(out, ' ');
}

static inline MUST_USE struct error *add_thread(struct line_writer *writer,
						const struct event_style *style,
						const struct sample_ctx *ctx)
{
	struct task_id task = { ctx->sample.pid, ctx->sample.tid };
	struct thread_text *cached = line_thread(writer, task.tid);
	uint32_t wanted = (style->fields & (FIELD_COMM | FIELD_PID | FIELD_TID)) |
			  (style->shows_stack ? FIELD_IP : FIELD_EVENT);

	if (UNLIKELY(cached->task.tid != task.tid || cached->task.pid != task.pid ||
		     cached->comm != ctx->snapshot->comm || cached->style != wanted)) {
		cached->task = task;
		cached->comm = ctx->snapshot->comm;
		cached->style = wanted;
		cached->text.size = 0;
		spell_thread(style, snapshot_comm(ctx->snapshot).text, task, &cached->text);
		TRY_ALLOC(!cached->text.failed);
	}
	buffer_add(&writer->out.text, cached->text.data, cached->text.size);
	return NULL;
}

static void add_misc(const struct record *record, struct buffer *out)
{
	enum { WIDTH = 6 };
	static const char *const modes[MISC_MODE_MASK + 1] = {
		"", "K", "U", "H", "G", "g", "", ""
	};
	size_t start = out->size;

	buffer_text(out, modes[record_mode(record)]);
	if (record->type == RECORD_MMAP || record->type == RECORD_MMAP2)
		buffer_text(out, record->misc & MISC_MMAP_DATA ? "M" : "");
	if (record->type == RECORD_COMM)
		buffer_text(out, record->misc & MISC_COMM_EXEC ? "E" : "");
	if ((record->type == RECORD_SWITCH || record->type == RECORD_SWITCH_CPU_WIDE) &&
	    record->misc & MISC_SWITCH_OUT)
		buffer_text(out, record->misc & MISC_SWITCH_PREEMPTED ? "Sp" : "S");
	buffer_repeat(out, ' ', WIDTH - (out->size - start));
}

/* What samples and other records have in common, after the thread. */
static inline MUST_USE struct error *add_snapshot(struct line_writer *writer, uint32_t fields,
						  const struct record *record,
						  const struct sample *sample)
{
	const struct script_options *options = writer->options;
	struct buffer *out = &writer->out.text;

	if (fields & FIELD_CPU)
		spell_cpu(sample->cpu, out);
	if (fields & FIELD_MISC)
		add_misc(record, out);
	if (fields & FIELD_TOD) {
		wall_clock_spell(&writer->clock, sample->time, options->nanoseconds, out);
		buffer_char(out, ' ');
	}
	if (fields & FIELD_TIME && (options->relative_time || options->delta_time))
		return leave_gap(&writer->out, GAP_TIME, sample->time, NULL);
	if (fields & FIELD_TIME)
		spell_time(&writer->seconds, sample->time, options->nanoseconds, out);
	return NULL;
}

static void add_trace(const struct trace_format *format, const struct sample_ctx *ctx,
		      struct buffer *out)
{
	struct trace_symbols symbols = trace_symbols_of(ctx->snapshot);
	struct bytes raw = { ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };

	trace_format_print(format, raw, &symbols, out);
}

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_SOFTWARE &&
	       (attr->config == SOFTWARE_PAGE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS ||
		attr->config == SOFTWARE_MAJOR_FAULTS);
}

static MUST_USE struct error *add_access(struct line_writer *writer, uint32_t fields,
					 const struct sample_ctx *ctx)
{
	const struct event_attr *attr = &ctx->event->attr;
	uint64_t weight = ctx->tail.weight;
	struct buffer *out = &writer->out.text;

	if (fields & FIELD_ADDR)
		buffer_hex(out, ctx->sample.addr, NUMBER_WIDTH, ' ');
	if (fields & FIELD_ADDR && is_page_fault(attr))
		TRY(frame_texts_add_name(
			&writer->frames, ctx, ctx->sample.addr,
			AS_SUFFIX | (fields & FIELDS_OF_LOCATIONS & ~(uint32_t)FIELD_SRCLINE),
			out));
	if (fields & FIELD_DATA_SRC) {
		size_t start = out->size;

		buffer_hex(out, ctx->tail.data_src, NUMBER_WIDTH, ' ');
		buffer_char(out, ' ');
		spell_data_source(ctx->tail.data_src, out);
		TRY(leave_gap(&writer->out, GAP_PADDING, out->size - start, NULL));
	}
	if (fields & FIELD_WEIGHT)
		buffer_decimal(out, attr->sample_type & SAMPLE_WEIGHT ? weight : (uint32_t)weight,
			       NUMBER_WIDTH, ' ');
	if (fields & FIELD_INS_LAT)
		buffer_decimal(out, (uint16_t)(weight >> 32), NUMBER_WIDTH, ' ');
	if (fields & FIELD_RETIRE_LAT)
		buffer_decimal(out, (uint16_t)(weight >> 48), NUMBER_WIDTH, ' ');
	if (!(fields & FIELD_CGROUP))
		return NULL;
	buffer_char(out, ' ');
	return leave_gap(&writer->out, GAP_CGROUP, ctx->tail.cgroup, NULL);
}

static uint64_t offset_in_file(const struct sample_ctx *ctx, uint64_t address)
{
	enum cpu_mode mode = ctx->sample.mode;
	const struct mapping *mapping = snapshot_find_anywhere(ctx->snapshot, address, &mode);

	if (!mapping || mapping->generated)
		return address;
	return address - (mode == MODE_USER ? mapping->bias : mapping->start);
}

static MUST_USE struct error *add_branch_end(struct line_writer *writer, uint32_t fields,
					     const struct sample_ctx *ctx, uint64_t address)
{
	uint32_t style = AS_BRANCH_END | (fields & (FIELD_DSO | FIELD_DSOFF));
	struct buffer *out = &writer->out.text;

	if ((fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM) {
		style |= FIELD_SYM | FIELD_SYMOFF;
	} else {
		buffer_text(out, "0x");
		buffer_hex(out, fields & FIELD_BRSTACK ? address : offset_in_file(ctx, address), 0,
			   ' ');
	}
	return style == AS_BRANCH_END
		       ? NULL
		       : frame_texts_add_name(&writer->frames, ctx, address, style, out);
}

static MUST_USE struct error *add_branches(struct line_writer *writer, uint32_t fields,
					   const struct sample_ctx *ctx)
{
	bool by_name = (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM;
	struct cursor in = ctx->tail.branches;
	struct buffer *out = &writer->out.text;

	while (cursor_left(&in)) {
		struct branch branch = branch_read(&in);

		if (!by_name)
			buffer_char(out, ' ');
		TRY(add_branch_end(writer, fields, ctx, branch.from));
		buffer_char(out, '/');
		TRY(add_branch_end(writer, fields, ctx, branch.to));
		spell_branch_flags(branch.flags, out);
	}
	return NULL;
}

static MUST_USE struct error *add_machine_state(struct line_writer *writer, uint32_t fields,
						const struct sample_ctx *ctx)
{
	const struct event_attr *attr = &ctx->event->attr;
	const struct sample_tail *tail = &ctx->tail;
	struct buffer *out = &writer->out.text;

	if (fields & FIELD_IREGS)
		spell_registers(writer->arch, tail->intr_abi, attr->intr_regs, tail->intr_regs,
				out);
	if (fields & FIELD_UREGS)
		spell_registers(writer->arch, tail->user_abi, attr->user_regs, tail->user_regs,
				out);
	if (fields & FIELDS_OF_BRANCHES)
		TRY(add_branches(writer, fields, ctx));
	if (fields & FIELD_PHYS_ADDR)
		buffer_hex(out, tail->phys_addr, NUMBER_WIDTH, ' ');
	if (fields & FIELD_DATA_PAGE_SIZE) {
		buffer_char(out, ' ');
		page_size_text(tail->data_page_size, out);
	}
	if (fields & FIELD_CODE_PAGE_SIZE) {
		buffer_char(out, ' ');
		page_size_text(tail->code_page_size, out);
	}
	return NULL;
}

struct error *line_add_sample(struct line_writer *writer, const struct event_style *style,
			      const struct sample_ctx *ctx)
{
	enum {
		FIELDS_OF_ACCESS = FIELD_ADDR | FIELD_DATA_SRC | FIELD_WEIGHT | FIELD_INS_LAT |
				   FIELD_RETIRE_LAT | FIELD_CGROUP,
		FIELDS_OF_MACHINE = FIELD_IREGS | FIELD_UREGS | FIELDS_OF_BRANCHES |
				    FIELD_PHYS_ADDR | FIELD_DATA_PAGE_SIZE | FIELD_CODE_PAGE_SIZE,
	};
	struct buffer *out = &writer->out.text;
	uint32_t fields = style->fields;

	writer->samples++;
	if (!fields)
		return NULL;
	TRY(add_thread(writer, style, ctx));
	TRY(add_snapshot(writer, fields, &ctx->record, &ctx->sample));
	if (fields & FIELD_PERIOD)
		spell_steady(&writer->period, ctx->sample.period, PERIOD_WIDTH, ' ', out);
	buffer_add(out, style->label.data, style->label.size);
	if (style->format)
		add_trace(style->format, ctx, out);
	if (fields & FIELDS_OF_ACCESS)
		TRY(add_access(writer, fields, ctx));
	if (style->shows_stack)
		TRY(frame_texts_add_stack(&writer->frames, ctx, fields, out));
	else if (fields & FIELD_IP)
		TRY(frame_texts_add_leaf(&writer->frames, ctx, fields, out));
	if (fields & FIELDS_OF_MACHINE)
		TRY(add_machine_state(writer, fields, ctx));
	buffer_char(out, '\n');
	return NULL;
}

/* A record about a thread names that one, whichever thread was running. */
static bool read_subject(const struct record *record, struct task_id *out)
{
	struct cursor in = record->body;
	bool has_parent = record->type == RECORD_FORK || record->type == RECORD_EXIT;

	if (!has_parent && record->type != RECORD_MMAP && record->type != RECORD_MMAP2 &&
	    record->type != RECORD_COMM && record->type != RECORD_NAMESPACES)
		return false;
	out->pid = (int32_t)cursor_u32(&in);
	cursor_skip(&in, has_parent ? sizeof(uint32_t) : 0);
	out->tid = (int32_t)cursor_u32(&in);
	return !in.overrun;
}

struct error *line_add_record(struct line_writer *writer, const struct event_style *style,
			      const struct sample_ctx *ctx)
{
	struct sample where = ctx->sample;
	struct thread_snapshot snapshot = *ctx->snapshot;
	struct comm_record renamed;
	struct task_id subject;

	if (style) {
		if (read_subject(&ctx->record, &subject))
			map_history_at(sample_ctx_maps(ctx), subject, ctx->time, &snapshot);
		if (ctx->record.type == RECORD_COMM && comm_record_read(&ctx->record, &renamed))
			snapshot.comm = renamed.name;
		if (!(ctx->event->attr.flags & ATTR_SAMPLE_ID_ALL))
			where = (struct sample){ .pid = snapshot.task.pid,
						 .tid = snapshot.task.tid };
		spell_thread(style, snapshot_comm(&snapshot).text,
			     (struct task_id){ where.pid, where.tid }, &writer->out.text);
		TRY(add_snapshot(writer, style->fields, &ctx->record, &where));
	}
	record_text(&ctx->record, &writer->out.text);
	return NULL;
}
