#include "record/inject/sample_edit.h"

enum { WORD = sizeof(uint64_t), BRANCH_WORDS = 3 };

struct error *split_sample_read(const struct recorded_event *event, const struct record *record,
				struct split_sample *out)
{
	*out = (struct split_sample){ .record = record, .layout = &event->layout };
	if (!sample_read(out->layout, record, &out->head) ||
	    !sample_read_tail(out->layout, record, &out->tail))
		return error_new(ERROR_DAMAGED, "a sample is too short for its fields");
	return NULL;
}

/* Where the user's registers begin, or would. */
static const uint8_t *find_registers(const struct split_sample *sample)
{
	const struct sample_tail *tail = &sample->tail;
	uint64_t type = sample->layout->type;

	if (type & SAMPLE_BRANCH_STACK)
		return tail->branches.end + (sample->layout->has_branch_counters
						     ? cursor_left(&tail->branches) / BRANCH_WORDS
						     : 0);
	return type & SAMPLE_RAW	 ? tail->raw.end
	       : type & SAMPLE_CALLCHAIN ? tail->callchain.end
	       : type & SAMPLE_READ	 ? tail->counters.end
					 : sample->record->body.at + sample->layout->head_size;
}

/* `in` stands at the field. */
static size_t size_of(const struct split_sample *sample, uint64_t field, struct cursor in)
{
	uint64_t first = cursor_u64(&in);

	if (field == SAMPLE_STACK_USER)
		return first ? WORD + first + WORD : WORD;
	if (field == SAMPLE_REGS_USER)
		return WORD + cursor_left(&sample->tail.user_regs);
	return field == SAMPLE_REGS_INTR ? WORD + cursor_left(&sample->tail.intr_regs) : WORD;
}

void split_sample_copy(const struct split_sample *sample, const uint8_t *from, uint64_t dropped,
		       struct buffer *out)
{
	static const uint64_t order[] = {
		SAMPLE_REGS_USER, SAMPLE_STACK_USER,  SAMPLE_WEIGHT | SAMPLE_WEIGHT_STRUCT,
		SAMPLE_DATA_SRC,  SAMPLE_TRANSACTION, SAMPLE_REGS_INTR,
		SAMPLE_PHYS_ADDR,
	};
	struct cursor in = { .at = find_registers(sample), .end = sample->record->body.end };

	buffer_add(out, from, (size_t)(in.at - from));
	for (size_t i = 0; i < COUNT_OF(order); i++) {
		if (!(sample->layout->type & order[i]))
			continue;

		struct cursor field = cursor_split(&in, size_of(sample, order[i], in));
		if (!(dropped & order[i]))
			buffer_add(out, field.at, cursor_left(&field));
	}
	buffer_add(out, in.at, cursor_left(&in));
}

void attr_drop_fields(struct event_attr *attr, uint64_t dropped)
{
	attr->sample_type &= ~dropped;
	if (dropped & SAMPLE_REGS_USER)
		attr->user_regs = 0;
	if (dropped & SAMPLE_STACK_USER)
		attr->user_stack_size = 0;
	if (dropped & SAMPLE_REGS_INTR)
		attr->intr_regs = 0;
}

void record_set_word(struct buffer *out, size_t start, size_t offset, uint64_t value)
{
	if (!out->failed)
		memcpy(out->data + start + RECORD_HEADER_SIZE + offset, &value, sizeof(value));
}
