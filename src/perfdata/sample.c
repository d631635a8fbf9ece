#include "perfdata/sample.h"

#define HEAD_FIELDS                                                                           \
	(SAMPLE_IDENTIFIER | SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR | SAMPLE_ID | \
	 SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_PERIOD)
#define TRAILER_FIELDS \
	(SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER)

enum { WORD = 8, BRANCH_SIZE = 3 * WORD };

static uint8_t count_bits(uint64_t bits)
{
	return (uint8_t)__builtin_popcountll(bits);
}

/* Returns the field's offset, and makes room for it if the samples have it. */
static uint8_t lay_out(struct sample_layout *layout, uint64_t field)
{
	uint8_t offset = layout->head_size;

	if (layout->type & field)
		layout->head_size += WORD;
	return offset;
}

void sample_layout_init(struct sample_layout *layout, const struct event_attr *attr)
{
	*layout = (struct sample_layout){
		.type = attr->sample_type,
		.read_format = attr->read_format,
		.fixed_period = attr->period,
		.user_reg_count = count_bits(attr->user_regs),
		.intr_reg_count = count_bits(attr->intr_regs),
		.has_tail = attr->sample_type & ~HEAD_FIELDS,
		.has_branch_index = attr->branch_sample_type & BRANCH_HW_INDEX,
		.has_branch_counters = attr->branch_sample_type & BRANCH_COUNTERS,
	};
	if (attr->flags & ATTR_SAMPLE_ID_ALL)
		layout->trailer_size = WORD * count_bits(attr->sample_type & TRAILER_FIELDS);
	lay_out(layout, SAMPLE_IDENTIFIER);
	layout->ip = lay_out(layout, SAMPLE_IP);
	layout->tid = lay_out(layout, SAMPLE_TID);
	layout->time = lay_out(layout, SAMPLE_TIME);
	layout->addr = lay_out(layout, SAMPLE_ADDR);
	layout->id = lay_out(layout, SAMPLE_ID);
	if (layout->type & SAMPLE_IDENTIFIER)
		layout->id = 0;
	lay_out(layout, SAMPLE_STREAM_ID);
	layout->cpu = lay_out(layout, SAMPLE_CPU);
	layout->period = lay_out(layout, SAMPLE_PERIOD);
}

static struct cursor split_counters(struct cursor *in, uint64_t format)
{
	struct cursor counters = *in;
	size_t times = count_bits(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
	size_t per_counter = 1 + (size_t)count_bits(format & (READ_ID | READ_LOST));
	uint64_t count = format & READ_GROUP ? cursor_u64(in) : 1;

	cursor_skip(in, times * WORD);
	cursor_split_array(in, count, per_counter * WORD);
	counters.end = in->at;
	return counters;
}

static struct cursor split_branches(struct cursor *in, const struct sample_layout *layout,
				    bool index_if_empty)
{
	uint64_t count = cursor_u64(in);

	if (layout->has_branch_index && (count || index_if_empty))
		cursor_skip(in, WORD);

	struct cursor branches = cursor_split_array(in, count, BRANCH_SIZE);
	if (layout->has_branch_counters)
		cursor_split_array(in, count, WORD);
	return branches;
}

static struct cursor split_registers(struct cursor *in, size_t count, enum regs_abi *abi)
{
	uint64_t stored = cursor_u64(in);

	*abi = !stored ? REGS_ABI_NONE : stored == REGS_ABI_32 ? REGS_ABI_32 : REGS_ABI_64;
	return cursor_split(in, stored ? count * WORD : 0);
}

static void split_stack(struct cursor *in, struct sample_tail *out)
{
	uint64_t room = cursor_u64(in);
	struct cursor stack = cursor_split(in, room);
	uint64_t valid = room ? cursor_u64(in) : 0;

	out->user_stack = cursor_split(&stack, MIN(valid, room));
	out->user_stack_filled = room && valid >= room;
}

static uint64_t word_if(struct cursor *in, uint64_t selected)
{
	return selected ? cursor_u64(in) : 0;
}

static inline bool read_tail(const struct sample_layout *layout, const struct record *record,
			     bool index_if_empty, struct sample_tail *out)
{
	struct cursor in = record->body;
	const struct cursor none = { .at = in.at, .end = in.at, .swapped = in.swapped };
	uint64_t type = layout->type;

	cursor_skip(&in, layout->head_size);
	out->counters = type & SAMPLE_READ ? split_counters(&in, layout->read_format) : none;
	out->callchain =
		type & SAMPLE_CALLCHAIN ? cursor_split_array(&in, cursor_u64(&in), WORD) : none;
	out->raw = type & SAMPLE_RAW ? cursor_split(&in, cursor_u32(&in)) : none;
	out->branches =
		type & SAMPLE_BRANCH_STACK ? split_branches(&in, layout, index_if_empty) : none;
	out->user_abi = out->intr_abi = REGS_ABI_NONE;
	out->user_regs = type & SAMPLE_REGS_USER
				 ? split_registers(&in, layout->user_reg_count, &out->user_abi)
				 : none;
	out->user_stack = none;
	out->user_stack_filled = false;
	if (type & SAMPLE_STACK_USER)
		split_stack(&in, out);
	out->weight = word_if(&in, type & (SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT));
	out->data_src = word_if(&in, type & SAMPLE_DATA_SRC);
	out->transaction = word_if(&in, type & SAMPLE_TRANSACTION);
	out->intr_regs = type & SAMPLE_REGS_INTR
				 ? split_registers(&in, layout->intr_reg_count, &out->intr_abi)
				 : none;
	out->phys_addr = word_if(&in, type & SAMPLE_PHYS_ADDR);
	out->cgroup = word_if(&in, type & SAMPLE_CGROUP);
	out->data_page_size = word_if(&in, type & SAMPLE_DATA_PAGE_SIZE);
	out->code_page_size = word_if(&in, type & SAMPLE_CODE_PAGE_SIZE);
	return !in.overrun;
}

/* Most tracepoints have nothing else, and come by the million. */
static bool read_raw_tail(const struct sample_layout *layout, const struct record *record,
			  struct sample_tail *out)
{
	static const struct sample_tail empty;
	const uint8_t *body = record->body.at;
	size_t left = cursor_left(&record->body), start = layout->head_size + sizeof(uint32_t);

	if (UNLIKELY(left < start))
		return false;

	uint32_t size = load_u32(body + layout->head_size, record->body.swapped);
	if (UNLIKELY(size > left - start))
		return false;
	*out = empty;
	out->raw.at = body + start;
	out->raw.end = body + start + size;
	out->raw.swapped = record->body.swapped;
	return true;
}

static __attribute__((noinline)) bool read_any_tail(const struct sample_layout *layout,
						    const struct record *record,
						    struct sample_tail *out)
{
	/* An empty branch stack may or may not have its index: only the record's size tells. */
	for (bool index_if_empty = true; !read_tail(layout, record, index_if_empty, out);
	     index_if_empty = false)
		if (!index_if_empty || !layout->has_branch_index)
			return false;
	return true;
}

bool sample_read_tail(const struct sample_layout *layout, const struct record *record,
		      struct sample_tail *out)
{
	return ((layout->type & ~HEAD_FIELDS) == SAMPLE_RAW &&
		read_raw_tail(layout, record, out)) ||
	       read_any_tail(layout, record, out);
}

bool sample_read_trailer(const struct sample_layout *layout, const struct record *record,
			 struct sample *out)
{
	struct cursor in = record->body;
	uint64_t type = layout->trailer_size ? layout->type : 0;

	*out = (struct sample){
		.pid = -1, .tid = -1, .cpu = CPU_UNKNOWN, .mode = record_mode(record)
	};
	if (cursor_left(&in) < layout->trailer_size)
		return false;
	cursor_skip(&in, cursor_left(&in) - layout->trailer_size);
	if (type & SAMPLE_TID) {
		out->pid = (int32_t)cursor_u32(&in);
		out->tid = (int32_t)cursor_u32(&in);
	}
	out->time = word_if(&in, type & SAMPLE_TIME);
	out->id = word_if(&in, type & SAMPLE_ID);
	word_if(&in, type & SAMPLE_STREAM_ID);
	if (type & SAMPLE_CPU) {
		out->cpu = cursor_u32(&in);
		cursor_u32(&in);
	}
	if (type & SAMPLE_IDENTIFIER)
		out->id = cursor_u64(&in);
	return true;
}
