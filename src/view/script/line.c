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

static inline struct error *add_thread(struct line_writer *writer, const struct event_style *style,
				       const struct visit *visit)
{
	struct task_id task = { visit->sample.pid, visit->sample.tid };
	struct thread_text *cached = line_thread(writer, task.tid);
	uint32_t wanted = (style->fields & (FIELD_COMM | FIELD_PID | FIELD_TID)) |
			  (style->shows_stack ? FIELD_IP : FIELD_EVENT);

	if (UNLIKELY(cached->task.tid != task.tid || cached->task.pid != task.pid ||
		     cached->comm != visit->moment->comm || cached->style != wanted)) {
		cached->task = task;
		cached->comm = visit->moment->comm;
		cached->style = wanted;
		cached->text.size = 0;
		spell_thread(style, moment_comm(visit->moment).text, task, &cached->text);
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
static inline struct error *add_moment(struct line_writer *writer, uint32_t fields,
				       const struct record *record, const struct sample *sample)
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

static void add_trace(const struct trace_format *format, const struct visit *visit,
		      struct buffer *out)
{
	struct trace_symbols symbols = trace_symbols_of(visit->moment);
	struct bytes raw = { visit->tail.raw.at, cursor_left(&visit->tail.raw) };

	trace_format_print(format, raw, &symbols, out);
}

static bool is_page_fault(const struct event_attr *attr)
{
	return attr->type == EVENT_TYPE_SOFTWARE &&
	       (attr->config == SOFTWARE_PAGE_FAULTS || attr->config == SOFTWARE_MINOR_FAULTS ||
		attr->config == SOFTWARE_MAJOR_FAULTS);
}

static struct error *add_access(struct line_writer *writer, uint32_t fields,
				const struct visit *visit)
{
	const struct event_attr *attr = &visit->event->attr;
	uint64_t weight = visit->tail.weight;
	struct buffer *out = &writer->out.text;

	if (fields & FIELD_ADDR)
		buffer_hex(out, visit->sample.addr, NUMBER_WIDTH, ' ');
	if (fields & FIELD_ADDR && is_page_fault(attr))
		TRY(frame_texts_add_name(
			&writer->frames, visit, visit->sample.addr,
			AS_SUFFIX | (fields & FIELDS_OF_PLACES & ~(uint32_t)FIELD_SRCLINE), out));
	if (fields & FIELD_DATA_SRC) {
		size_t start = out->size;

		buffer_hex(out, visit->tail.data_src, NUMBER_WIDTH, ' ');
		buffer_char(out, ' ');
		spell_data_source(visit->tail.data_src, out);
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
	return leave_gap(&writer->out, GAP_CGROUP, visit->tail.cgroup, NULL);
}

static uint64_t offset_in_file(const struct visit *visit, uint64_t address)
{
	enum cpu_mode mode = visit->sample.mode;
	const struct mapping *mapping = moment_find_anywhere(visit->moment, address, &mode);

	if (!mapping || mapping->generated)
		return address;
	return address - (mode == MODE_USER ? mapping->bias : mapping->start);
}

static struct error *add_branch_end(struct line_writer *writer, uint32_t fields,
				    const struct visit *visit, uint64_t address)
{
	uint32_t style = AS_BRANCH_END | (fields & (FIELD_DSO | FIELD_DSOFF));
	struct buffer *out = &writer->out.text;

	if ((fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM) {
		style |= FIELD_SYM | FIELD_SYMOFF;
	} else {
		buffer_text(out, "0x");
		buffer_hex(out, fields & FIELD_BRSTACK ? address : offset_in_file(visit, address),
			   0, ' ');
	}
	return style == AS_BRANCH_END
		       ? NULL
		       : frame_texts_add_name(&writer->frames, visit, address, style, out);
}

static struct error *add_branches(struct line_writer *writer, uint32_t fields,
				  const struct visit *visit)
{
	bool by_name = (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM;
	struct cursor in = visit->tail.branches;
	struct buffer *out = &writer->out.text;

	while (cursor_left(&in)) {
		struct branch branch = branch_read(&in);

		if (!by_name)
			buffer_char(out, ' ');
		TRY(add_branch_end(writer, fields, visit, branch.from));
		buffer_char(out, '/');
		TRY(add_branch_end(writer, fields, visit, branch.to));
		spell_branch_flags(branch.flags, out);
	}
	return NULL;
}

static struct error *add_machine_state(struct line_writer *writer, uint32_t fields,
				       const struct visit *visit)
{
	const struct event_attr *attr = &visit->event->attr;
	const struct sample_tail *tail = &visit->tail;
	struct buffer *out = &writer->out.text;

	if (fields & FIELD_IREGS)
		spell_registers(writer->arch, tail->intr_abi, attr->intr_regs, tail->intr_regs,
				out);
	if (fields & FIELD_UREGS)
		spell_registers(writer->arch, tail->user_abi, attr->user_regs, tail->user_regs,
				out);
	if (fields & FIELDS_OF_BRANCHES)
		TRY(add_branches(writer, fields, visit));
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
			      const struct visit *visit)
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
	TRY(add_thread(writer, style, visit));
	TRY(add_moment(writer, fields, &visit->record, &visit->sample));
	if (fields & FIELD_PERIOD)
		spell_steady(&writer->period, visit->sample.period, PERIOD_WIDTH, ' ', out);
	buffer_add(out, style->label.data, style->label.size);
	if (style->format)
		add_trace(style->format, visit, out);
	if (fields & FIELDS_OF_ACCESS)
		TRY(add_access(writer, fields, visit));
	if (style->shows_stack)
		TRY(frame_texts_add_stack(&writer->frames, visit, fields, out));
	else if (fields & FIELD_IP)
		TRY(frame_texts_add_leaf(&writer->frames, visit, fields, out));
	if (fields & FIELDS_OF_MACHINE)
		TRY(add_machine_state(writer, fields, visit));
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
			      const struct visit *visit)
{
	struct sample where = visit->sample;
	struct moment moment = *visit->moment;
	struct comm_record renamed;
	struct task_id subject;

	if (style) {
		if (read_subject(&visit->record, &subject))
			timeline_at(visit_timeline(visit), subject, visit->time, &moment);
		if (visit->record.type == RECORD_COMM && comm_record_read(&visit->record, &renamed))
			moment.comm = renamed.name;
		if (!(visit->event->attr.flags & ATTR_SAMPLE_ID_ALL))
			where = (struct sample){ .pid = moment.task.pid, .tid = moment.task.tid };
		spell_thread(style, moment_comm(&moment).text,
			     (struct task_id){ where.pid, where.tid }, &writer->out.text);
		TRY(add_moment(writer, style->fields, &visit->record, &where));
	}
	record_text(&visit->record, &writer->out.text);
	return NULL;
}
