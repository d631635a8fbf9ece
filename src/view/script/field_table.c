/*
 * Every field of `script`, as a row with its small functions above the table. To add one, add its
 * row where it is to be printed: -F and the help read it. fields.h explains the members.
 */
#include "analysis/pipeline/process_arguments.h"
#include "analysis/pipeline/recorded_cgroups.h"
#include "analysis/pipeline/trace_symbols.h"
#include "analysis/profile/sample_values.h"
#include "perfdata/branch.h"
#include "perfdata/data_source.h"
#include "view/records/hardware_fields.h"
#include "view/script/line.h"

enum { NUMBER_WIDTH = 16 };

static void spell_decimal(uint64_t value, struct buffer *out)
{
	buffer_decimal(out, value, NUMBER_WIDTH, ' ');
}

static void spell_hex(uint64_t value, struct buffer *out)
{
	buffer_hex(out, value, NUMBER_WIDTH, ' ');
}

static void spell_page_size(uint64_t size, struct buffer *out)
{
	buffer_char(out, ' ');
	page_size_text(size, out);
}

static void spell_marker(struct line_writer *writer, const struct marker_points *points,
			 const struct sample_ctx *ctx)
{
	enum cpu_mode mode = MODE_USER;
	const struct mapping *mapping =
		snapshot_find_anywhere(ctx->snapshot, ctx->sample.ip, &mode);

	vec_for_each(point, &points->all) {
		if (points->all.count == 1 ||
		    (mapping && ctx->sample.ip - mapping->bias == point->offset)) {
			marker_point_spell(point, writer->arch, ctx->event->attr.user_regs,
					   &ctx->tail, &writer->out.text);
			return;
		}
	}
	buffer_text(&writer->out.text, "[arguments unknown]");
}

static MUST_USE struct error *print_trace(struct line_writer *writer,
					  const struct event_style *style,
					  const struct sample_ctx *ctx)
{
	struct trace_symbols symbols = trace_symbols_of(ctx->snapshot);
	struct bytes raw = { ctx->tail.raw.at, cursor_left(&ctx->tail.raw) };

	if (style->format)
		trace_format_print(style->format, raw, &symbols, &writer->out.text);
	else if (style->markers.all.count)
		spell_marker(writer, &style->markers, ctx);
	return NULL;
}

static MUST_USE struct error *print_address(struct line_writer *writer,
					    const struct event_style *style,
					    const struct sample_ctx *ctx)
{
	uint32_t names = style->fields & FIELDS_OF_LOCATIONS & ~(uint32_t)FIELD_SRCLINE;

	spell_hex(ctx->sample.addr, &writer->out.text);
	if (!event_is_page_fault(&ctx->event->attr))
		return NULL;
	return frame_texts_add_name(&writer->frames, ctx, ctx->sample.addr, AS_SUFFIX | names,
				    &writer->out.text);
}

static MUST_USE struct error *print_data_source(struct line_writer *writer,
						const struct event_style *style,
						const struct sample_ctx *ctx)
{
	struct buffer *out = &writer->out.text;
	size_t start = out->size;

	(void)style;
	spell_hex(ctx->tail.data_src, out);
	buffer_char(out, ' ');
	spell_data_source(ctx->tail.data_src, out);
	return leave_gap(&writer->out, GAP_PADDING, out->size - start);
}

static MUST_USE struct error *print_cgroup(struct line_writer *writer,
					   const struct event_style *style,
					   const struct sample_ctx *ctx)
{
	(void)style;
	buffer_char(&writer->out.text, ' ');
	buffer_printable_text(&writer->out.text, sample_ctx_cgroup(ctx) ?: "unknown");
	return NULL;
}

static MUST_USE struct error *print_command_line(struct line_writer *writer,
						 const struct event_style *style,
						 const struct sample_ctx *ctx)
{
	const char *line = sample_ctx_command_line(ctx);
	struct buffer *out = &writer->out.text;

	(void)style;
	buffer_char(out, ' ');
	buffer_printable_text(out, line ?: snapshot_comm(ctx->snapshot).text);
	buffer_text(out, line ? "" : ARGUMENTS_NOT_READ);
	return NULL;
}

static MUST_USE struct error *print_code(struct line_writer *writer,
					 const struct event_style *style,
					 const struct sample_ctx *ctx)
{
	if (style->shows_stack)
		return frame_texts_add_stack(&writer->frames, ctx, style->fields,
					     &writer->out.text);
	return frame_texts_add_leaf(&writer->frames, ctx, style->fields, &writer->out.text);
}

static MUST_USE struct error *print_interrupt_registers(struct line_writer *writer,
							const struct event_style *style,
							const struct sample_ctx *ctx)
{
	(void)style;
	spell_registers(writer->arch, ctx->tail.intr_abi, ctx->event->attr.intr_regs,
			ctx->tail.intr_regs, &writer->out.text);
	return NULL;
}

static MUST_USE struct error *print_user_registers(struct line_writer *writer,
						   const struct event_style *style,
						   const struct sample_ctx *ctx)
{
	(void)style;
	spell_registers(writer->arch, ctx->tail.user_abi, ctx->event->attr.user_regs,
			ctx->tail.user_regs, &writer->out.text);
	return NULL;
}

static uint64_t offset_in_file(const struct sample_ctx *ctx, uint64_t address)
{
	enum cpu_mode mode = ctx->sample.mode;
	const struct mapping *mapping = snapshot_find_anywhere(ctx->snapshot, address, &mode);

	if (!mapping || mapping->generated)
		return address;
	return address - (mode == MODE_USER ? mapping->bias : mapping->start);
}

static bool branches_by_name(uint32_t fields)
{
	return (fields & (FIELD_BRSTACK | FIELD_BRSTACKSYM)) == FIELD_BRSTACKSYM;
}

static MUST_USE struct error *add_branch_end(struct line_writer *writer, uint32_t fields,
					     const struct sample_ctx *ctx, uint64_t address)
{
	uint32_t style = AS_BRANCH_END | (fields & (FIELD_DSO | FIELD_DSOFF));
	struct buffer *out = &writer->out.text;

	if (branches_by_name(fields)) {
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

static MUST_USE struct error *print_branches(struct line_writer *writer,
					     const struct event_style *style,
					     const struct sample_ctx *ctx)
{
	struct buffer *out = &writer->out.text;

	for (struct cursor in = ctx->tail.branches; cursor_left(&in);) {
		struct branch_entry branch = branch_read(&in);

		if (!branches_by_name(style->fields))
			buffer_char(out, ' ');
		TRY(add_branch_end(writer, style->fields, ctx, branch.from));
		buffer_char(out, '/');
		TRY(add_branch_end(writer, style->fields, ctx, branch.to));
		spell_branch_flags(branch.flags, out);
	}
	return NULL;
}

static struct script_gap gap_for_code(const struct line_writer *writer,
				      const struct sample_ctx *ctx, enum script_gap_kind kind,
				      uint64_t value)
{
	uint64_t ip = ctx->sample.ip;

	return (struct script_gap){
		.at = writer->out.text.size,
		.kind = kind,
		.value = value,
		.code = dso_offset_in(
			addr_space_find(snapshot_space(ctx->snapshot, ctx->sample.mode), ip), ip,
			ctx->time)
	};
}

static MUST_USE struct error *print_instruction(struct line_writer *writer,
						const struct event_style *style,
						const struct sample_ctx *ctx)
{
	TRY_ALLOC(vec_push(&writer->out.gaps,
			   gap_for_code(writer, ctx, GAP_INSTRUCTION, style->fields)));
	return NULL;
}

static MUST_USE struct error *print_source(struct line_writer *writer,
					   const struct event_style *style,
					   const struct sample_ctx *ctx)
{
	struct script_gap gap = gap_for_code(writer, ctx, GAP_SOURCE, (uint32_t)ctx->sample.tid);

	(void)style;
	TRY_ALLOC(!gap.code.dso || vec_push(&writer->out.gaps, gap));
	return NULL;
}

const struct script_field script_field_table[MAX_SCRIPT_FIELDS + 1] = {
	/*
	 * The head of a line, which line.c prints itself: other records have it too, and it is hot.
	 */
	{ "comm", FIELD_COMM },
	{ "pid", FIELD_PID, SAMPLE_TID },
	{ "tid", FIELD_TID, SAMPLE_TID },
	{ "cpu", FIELD_CPU, SAMPLE_CPU },
	{ "misc", FIELD_MISC },
	{ "tod", FIELD_TOD, SAMPLE_TIME },
	{ "time", FIELD_TIME, SAMPLE_TIME },
	{ "period", FIELD_PERIOD },
	{ "event", FIELD_EVENT },

	{ "trace", FIELD_TRACE, SAMPLE_RAW, .print = print_trace },
	{ "addr", FIELD_OF_MEMORY, SAMPLE_ADDR, .print = print_address },
	{ "data_src", FIELD_OF_MEMORY | FIELD_WITH_GAP, SAMPLE_DATA_SRC,
	  .print = print_data_source },
	{ "weight", FIELD_OF_MEMORY, SAMPLE_ANY_WEIGHT, sample_ctx_weight, spell_decimal },
	{ "ins_lat", FIELD_OF_MEMORY, SAMPLE_WEIGHT_STRUCT, sample_ctx_instruction_latency,
	  spell_decimal },
	{ "retire_lat", FIELD_OF_MEMORY, SAMPLE_WEIGHT_STRUCT, sample_ctx_retire_latency,
	  spell_decimal },
	{ "cgroup", 0, SAMPLE_CGROUP, .print = print_cgroup },
	{ "cmdline", FIELD_COMMAND_LINE, SAMPLE_TID, .print = print_command_line },
	{ "ip", FIELD_IP, SAMPLE_IP, .print = print_code },
	/* These five say how addresses are named. */
	{ "sym", FIELD_SYM },
	{ "symoff", FIELD_SYMOFF },
	{ "dso", FIELD_DSO },
	{ "dsoff", FIELD_DSOFF },
	{ "srcline", FIELD_SRCLINE },
	{ "iregs", 0, SAMPLE_REGS_INTR, .print = print_interrupt_registers },
	{ "uregs", 0, SAMPLE_REGS_USER, .print = print_user_registers },
	/* As in perf, an event without branches has an empty list of them. */
	{ "brstack", FIELD_BRSTACK, .print = print_branches },
	{ "brstacksym", FIELD_BRSTACKSYM, .print = print_branches },
	{ "brstackoff", .print = print_branches },
	{ "insnlen", FIELD_INSNLEN | FIELD_WITH_GAP, SAMPLE_IP, .print = print_instruction },
	{ "insn", FIELD_INSN | FIELD_WITH_GAP, SAMPLE_IP, .print = print_instruction },
	{ "disasm", FIELD_DISASM | FIELD_WITH_GAP, SAMPLE_IP, .print = print_instruction },
	{ "phys_addr", FIELD_OF_MEMORY, SAMPLE_PHYS_ADDR, sample_ctx_physical_address, spell_hex },
	{ "data_page_size", FIELD_OF_MEMORY, SAMPLE_DATA_PAGE_SIZE, sample_ctx_data_page_size,
	  spell_page_size },
	{ "code_page_size", FIELD_OF_MEMORY, SAMPLE_CODE_PAGE_SIZE, sample_ctx_code_page_size,
	  spell_page_size },
	{ "srccode", FIELD_WITH_GAP, SAMPLE_IP, .print = print_source },
};
