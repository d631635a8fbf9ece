/*
 * Puts records in time order. Those of equal time keep their order. These keep no state, and the
 * lists stay their callers', though two lists may exchange their memory.
 */
#pragma once

#include "stream/stream.h"

/* Merges the runs that are in order already. `spare` is scratch space. False without memory. */
MUST_USE bool order_by_time(struct record_refs *refs, struct record_refs *spare);
/* Moves the records up to `time` from `held` to `out`, which loses what it had. */
MUST_USE bool order_take_until(struct record_refs *held, uint64_t time, struct record_refs *out);
/* The same, where `held` is in order already. */
MUST_USE bool order_cut_at(struct record_refs *held, uint64_t time, struct record_refs *out);
void order_exchange(struct record_refs *a, struct record_refs *b);
