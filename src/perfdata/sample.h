/*
 * Decodes sample records, and the trailer (sample_id) that says when and where any other kernel
 * record arose. Nothing is allocated: results are values, or point into the record. Any thread may
 * decode.
 */
#pragma once

#include "abi/attr.h"
#include "perfdata/record.h"

#define CPU_UNKNOWN UINT32_MAX

/* Where an event's samples keep their fields, worked out once. */
struct sample_layout {
	uint64_t type, read_format, fixed_period;
	/* Offsets into the body of the fields that come before any of varying size. */
	uint8_t ip, tid, time, addr, id, cpu, period, head_size;
	uint8_t trailer_size;
	uint8_t user_reg_count, intr_reg_count;
	bool has_tail, has_branch_index, has_branch_counters;
};

void sample_layout_init(struct sample_layout *layout, const struct event_attr *attr);

/* The fields at fixed offsets. One that was not recorded is 0; pid, tid and cpu are all ones. */
struct sample {
	uint64_t ip, time, addr, id, period;
	int32_t pid, tid;
	uint32_t cpu;
	enum cpu_mode mode;
};

/* The rest. The cursors point into the record, and are empty for what was not recorded. */
struct sample_tail {
	struct cursor counters; /* in the event's read_format */
	struct cursor callchain; /* u64 entries, leaf first */
	struct cursor raw;
	struct cursor branches; /* u64 from, to and flags, newest first */
	struct cursor user_regs; /* one u64 per bit of the attribute's mask */
	struct cursor user_stack; /* only the valid bytes */
	struct cursor intr_regs;
	enum regs_abi user_abi, intr_abi;
	bool user_stack_filled; /* the copy used all its room, so the stack may go on */
	uint64_t weight, data_src, transaction, phys_addr, cgroup, data_page_size, code_page_size;
};

/* Both return false for a record that is too short for its fields. */
static inline bool sample_read(const struct sample_layout *layout, const struct record *record,
			       struct sample *out)
{
	const uint8_t *body = record->body.at;
	bool swapped = record->body.swapped;
	uint64_t type = layout->type;

	if (UNLIKELY(cursor_left(&record->body) < layout->head_size))
		return false;
	out->ip = type & SAMPLE_IP ? load_u64(body + layout->ip, swapped) : 0;
	/* In one store, since the two are read back in one load, which would wait for two. */
	if (LIKELY(type & SAMPLE_TID && !swapped)) {
		memcpy((char *)out + offsetof(struct sample, pid), body + layout->tid,
		       2 * sizeof(int32_t));
	} else {
		out->pid = type & SAMPLE_TID ? (int32_t)load_u32(body + layout->tid, swapped) : -1;
		out->tid =
			type & SAMPLE_TID ? (int32_t)load_u32(body + layout->tid + 4, swapped) : -1;
	}
	out->time = type & SAMPLE_TIME ? load_u64(body + layout->time, swapped) : 0;
	out->addr = type & SAMPLE_ADDR ? load_u64(body + layout->addr, swapped) : 0;
	out->id = type & (SAMPLE_ID | SAMPLE_IDENTIFIER) ? load_u64(body + layout->id, swapped) : 0;
	out->cpu = type & SAMPLE_CPU ? load_u32(body + layout->cpu, swapped) : CPU_UNKNOWN;
	out->period = type & SAMPLE_PERIOD ? load_u64(body + layout->period, swapped)
					   : layout->fixed_period;
	out->mode = record_mode(record);
	return true;
}

MUST_USE bool sample_read_tail(const struct sample_layout *layout, const struct record *record,
			       struct sample_tail *out);

/* Fills pid, tid, time, id and cpu from the end of a kernel record that is not a sample. */
MUST_USE bool sample_read_trailer(const struct sample_layout *layout, const struct record *record,
				  struct sample *out);
