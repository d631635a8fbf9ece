/*
 * For copying a sample with some of it changed. The record is valid, and in this machine's byte
 * order. The functions keep no state, so any thread may call them.
 */
#pragma once

#include "perfdata/compose.h"
#include "perfdata/recording.h"

struct split_sample {
	const struct record *record;
	const struct sample_layout *layout;
	struct sample head;
	struct sample_tail tail;
};

MUST_USE struct error *split_sample_read(const struct recorded_event *event,
					 const struct record *record, struct split_sample *out);
/*
 * Appends its body from `from` on, which lies before any registers. `dropped` may hold
 * SAMPLE_REGS_USER, SAMPLE_STACK_USER, SAMPLE_REGS_INTR and SAMPLE_PHYS_ADDR.
 */
void split_sample_copy(const struct split_sample *sample, const uint8_t *from, uint64_t dropped,
		       struct buffer *out);
/* The same change to the event. */
void attr_drop_fields(struct event_attr *attr, uint64_t dropped);
/* Overwrites a word in the body of the record that begins at `start`. */
void record_set_word(struct buffer *out, size_t start, size_t offset, uint64_t value);
