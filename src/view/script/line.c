#include "view/script/line.h"

#include "view/format/color.h"
#include "view/records/record_text.h"

enum { COMM_WIDTH = 16, NARROW_COMM_WIDTH = 8, ID_WIDTH = 7 };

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
		size_t length = style->narrow ? strnlen(comm, NARROW_COMM_WIDTH) : strlen(comm);

		if (style->narrow)
			buffer_repeat(out, ' ', NARROW_COMM_WIDTH - length);
		else if (!style->shows_stack)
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
static inline MUST_USE struct error *add_cpu_and_time(struct line_writer *writer, uint32_t fields,
						      const struct record *record,
						      const struct sample *sample)
{
	const struct script_options *options = writer->options;
	struct buffer *out = &writer->out.text;

	if (fields & FIELD_CPU && UNLIKELY(options->narrow))
		buffer_printf(out, "%3d ", (int32_t)sample->cpu);
	else if (fields & FIELD_CPU)
		spell_cpu(sample->cpu, out);
	if (fields & FIELD_MISC)
		add_misc(record, out);
	if (fields & FIELD_TOD) {
		wall_clock_spell(&writer->clock, sample->time, options->nanoseconds, out);
		buffer_char(out, ' ');
	}
	if (fields & FIELD_TIME && (options->relative_time || options->delta_time))
		return leave_gap(&writer->out, GAP_TIME, sample->time);
	if (fields & FIELD_TIME)
		spell_time(&writer->seconds, sample->time, options->nanoseconds, out);
	return NULL;
}

struct error *line_add_sample(struct line_writer *writer, const struct event_style *style,
			      const struct sample_ctx *ctx)
{

	struct buffer *out = &writer->out.text;
	uint32_t fields = style->fields;

	writer->samples++;
	if (!fields)
		return NULL;
	TRY(add_thread(writer, style, ctx));
	TRY(add_cpu_and_time(writer, fields, &ctx->record, &ctx->sample));
	if (fields & FIELD_PERIOD)
		spell_steady(&writer->period, ctx->sample.period, PERIOD_WIDTH, ' ', out);
	buffer_add(out, style->label.data, style->label.size);
	for (const struct script_field *const *field = style->after_head; *field; field++)
		if ((*field)->print)
			TRY((*field)->print(writer, style, ctx));
		else
			(*field)->spell((*field)->value(ctx), out);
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
		TRY(add_cpu_and_time(writer, style->fields, &ctx->record, &where));
	}
	record_text(&ctx->record, &writer->out.text);
	return NULL;
}
