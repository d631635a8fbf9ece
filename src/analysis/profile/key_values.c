/* What the keys of a sample or a branch are worth, and how that reads. */
#include <inttypes.h>

#include "analysis/profile/keys.h"
#include "base/text.h"
#include "perfdata/data_source.h"

enum {
	BRANCH_MISPREDICTED = 1,
	BRANCH_PREDICTED = 2,
	BRANCH_IN_TRANSACTION = 4,
	BRANCH_ABORTED = 8,
	BRANCH_CYCLES_SHIFT = 4
};

uint64_t key_value(const struct sort_key *key, const struct sample_ctx *ctx, uint64_t branch_flags)
{
	const struct thread_snapshot *snapshot = ctx->snapshot;
	const struct sample_tail *tail = &ctx->tail;
	bool three_weights = ctx->event->attr.sample_type & SAMPLE_WEIGHT_STRUCT;

	switch (key->aspect) {
	case KEY_COMM:
		/* Names are aligned, so an odd number can stand for a thread without one. */
		return snapshot->comm ? (uintptr_t)snapshot->comm
				      : (uint64_t)(uint32_t)snapshot->task.tid << 1 | 1;
	case KEY_THREAD:
		return (uint32_t)snapshot->task.tid;
	case KEY_PROCESS:
		return (uint32_t)snapshot->task.pid;
	case KEY_PARENT:
		return 0;
	case KEY_TIME:
		return ctx->sample.time - ctx->sample.time % key->quantum;
	case KEY_CPU:
		return ctx->sample.cpu;
	case KEY_RUN:
		return run_at(key->runs, ctx->sample.time);
	case KEY_WEIGHT:
		return sample_ctx_weight(ctx);
	case KEY_INSTRUCTION_LATENCY:
		return three_weights ? (uint16_t)(tail->weight >> 32) : 0;
	case KEY_RETIRE_LATENCY:
		return three_weights ? (uint16_t)(tail->weight >> 48) : 0;
	case KEY_PHYSICAL_ADDRESS:
		return tail->phys_addr;
	case KEY_DATA_PAGE_SIZE:
		return tail->data_page_size;
	case KEY_CODE_PAGE_SIZE:
		return tail->code_page_size;
	case KEY_MISPREDICTED:
		return branch_flags & (BRANCH_MISPREDICTED | BRANCH_PREDICTED);
	case KEY_IN_TRANSACTION:
		return branch_flags & BRANCH_IN_TRANSACTION;
	case KEY_ABORTED:
		return branch_flags & BRANCH_ABORTED;
	case KEY_CYCLES:
		return (uint16_t)(branch_flags >> BRANCH_CYCLES_SHIFT);
	default:
		return tail->data_src;
	}
}

/* Negative numbers, then the others, then what is no number. */
static uint64_t rank_of_field(const char *text)
{
	bool negative = *text == '-';
	uint64_t size;

	if (!text_to_u64(text + negative, &size) || size >= BIT(63))
		return UINT64_MAX;
	return negative ? BIT(63) - size : BIT(63) + size;
}

uint64_t key_rank(const struct sort_key *key, uint64_t value)
{
	switch (key->aspect) {
	case KEY_THREAD:
	case KEY_PROCESS:
	case KEY_CPU:
	case KEY_RUN:
	case KEY_TIME:
	case KEY_DATA_PAGE_SIZE:
	case KEY_CODE_PAGE_SIZE:
		return value;
	case KEY_WEIGHT:
	case KEY_INSTRUCTION_LATENCY:
	case KEY_RETIRE_LATENCY:
	case KEY_CYCLES:
		return ~value;
	case KEY_TRACE_FIELD:
		return rank_of_field(pointer_from_key(value));
	default:
		return 0;
	}
}

static void spell_task(int32_t id, const struct pipeline *pipeline, struct buffer *out)
{
	struct thread_snapshot last;

	map_history_at(pipeline_maps(pipeline), (struct task_id){ id, id }, UINT64_MAX, &last);
	buffer_printf(out, "%7d:%s", id, snapshot_comm(&last).text);
}

void key_spell(const struct sort_key *key, uint64_t value, const struct pipeline *pipeline,
	       struct buffer *out)
{
	switch (key->aspect) {
	case KEY_COMM:
		if (value & 1)
			buffer_printf(out, ":%d", (int32_t)(value >> 1));
		else
			buffer_text(out, pointer_from_key(value));
		break;
	case KEY_THREAD:
	case KEY_PROCESS:
		spell_task((int32_t)value, pipeline, out);
		break;
	case KEY_PARENT:
		buffer_text(out, NO_PARENT);
		break;
	case KEY_TIME:
		buffer_printf(out, "%" PRIu64 ".%0*" PRIu64, value / NS_PER_SECOND,
			      key->nanoseconds ? 9 : 6,
			      value % NS_PER_SECOND / (key->nanoseconds ? 1 : NS_PER_US));
		break;
	case KEY_CPU:
		buffer_printf(out, "%.3d", (int32_t)value);
		break;
	case KEY_TRACE:
	case KEY_TRACE_FIELD:
		buffer_text(out, pointer_from_key(value));
		break;
	case KEY_MEMORY_LEVEL:
		data_source_level(value, out);
		break;
	case KEY_SNOOP:
		data_source_snoop(value, out);
		break;
	case KEY_TLB:
		data_source_tlb(value, out);
		break;
	case KEY_LOCKED:
		data_source_lock(value, out);
		break;
	case KEY_BLOCKED:
		data_source_blocked(value, out);
		break;
	case KEY_PHYSICAL_ADDRESS:
		buffer_printf(out, "[.] %#.16" PRIx64, value);
		break;
	case KEY_DATA_PAGE_SIZE:
	case KEY_CODE_PAGE_SIZE:
		page_size_text(value, out);
		break;
	case KEY_MISPREDICTED:
		buffer_text(out, value & BRANCH_PREDICTED ? "N" : value ? "Y" : "N/A");
		break;
	case KEY_IN_TRANSACTION:
	case KEY_ABORTED:
		buffer_text(out, !value ? "." : key->aspect == KEY_ABORTED ? "A" : "T");
		break;
	default:
		if (value || (key->aspect != KEY_CYCLES && key->aspect != KEY_RUN))
			buffer_decimal(out, value, 0, ' ');
		else
			buffer_char(out, '-');
	}
}
