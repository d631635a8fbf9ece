/*
 * Adds what the BPF program has read of a thread to its switch records: see abi/off_cpu.h. A
 * thread's run delay stands still while it has a CPU, so any sample between its switch in and its
 * switch out gives the figure for both. All three are in one ring.
 *
 * The struct lasts for one ring's part of a round, which one thread writes to one buffer. A zeroed
 * one is ready.
 */
#pragma once

#include "base/buffer.h"
#include "capture/bpf/messages.h"
#include "perfdata/sample.h"

struct switch_readings {
	int32_t tid; /* of the latest switch or sample */
	uint64_t reading; /* since the latest switch; or 0 */
	size_t blank; /* where its switch in awaits a reading in the buffer; or 0 */
};

/* Appends a switch record, whose event has this layout. */
void switch_readings_copy(struct switch_readings *readings, const struct sample_layout *layout,
			  const struct record *record, struct buffer *out);
/* Call it for each sample that the program has run for. */
void switch_readings_take(struct switch_readings *readings, int32_t tid,
			  const struct scheduler_reading *read, struct buffer *out);
