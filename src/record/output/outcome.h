/*
 * What a recording came to: its counts and sizes, and the notes that follow from them. It owns
 * nothing. The counts of losses are atomic, since libtacho's drain adds to them while another
 * thread reads.
 */
#pragma once

#include <stdatomic.h>

#include "abi/stack_end.h"
#include "base/notes.h"
#include "perfdata/record.h"
#include "record/python/tally.h"

struct outcome {
	const struct session *session; /* needed to explain lost records */
	const char *path; /* of the last file */
	uint64_t bytes, plain_bytes, files;
	uint64_t hurried_bytes; /* of plain_bytes: compressed at level 1, for lack of time */
	uint64_t samples;
	/* The kernel tells of the same losses in two ways, and each way may miss some. */
	_Atomic uint64_t lost_by_records;
	uint64_t lost_by_reading;
	_Atomic uint64_t dropped_by_hardware, throttles;
	uint64_t stack_ends[STACK_END_KINDS];
	struct python_tally python;
	bool ring_was_full;
};

/* Records that the kernel could not deliver. */
static inline uint64_t outcome_lost(const struct outcome *outcome)
{
	return MAX(outcome->lost_by_records, outcome->lost_by_reading);
}

/* Counts a record that tells of a loss or of throttling, and ignores others. Async-signal-safe. */
void outcome_count_loss(struct outcome *outcome, const struct record *record);
/* Notes on losses, throttling, cut stacks and hurried compression, each with its cure. */
void outcome_explain(const struct outcome *outcome, struct notes *notes);
