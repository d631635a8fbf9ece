/*
 * These list the fields of one sample for `report -D`. They keep no state, so any thread may call
 * them.
 */
#pragma once

#include "arch/arch.h"
#include "base/buffer.h"
#include "perfdata/recording.h"

/* Adds what follows "PERF_RECORD_SAMPLE", in whole lines. */
void dump_sample(const struct recorded_event *event, enum arch arch, const struct record *record,
		 struct buffer *out);
/* Adds a numbered line for each entry of a call chain. */
void dump_call_chain(struct cursor chain, struct buffer *out);
